"""What a user can change about normalization."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class EnrichSettings:
    include: tuple[str, ...] = ()  # globs over service names; none means all
    exclude: tuple[str, ...] = ()
    observe: bool = False  # count everything, change nothing
