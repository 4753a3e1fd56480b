"""What a user can say about an exporter's content. Plain values, so that they can be sent to a worker."""

from dataclasses import dataclass, field
from typing import Literal

from spanform.names import STANDARD_ONLY, Convention

DetectorName = Literal["email", "phone", "payment_card", "iban", "api_key", "bearer_token"]


@dataclass(frozen=True, slots=True)
class Redaction:
    detectors: tuple[DetectorName, ...] = ()
    patterns: tuple[tuple[str, str], ...] = ()  # a name for the label, and an RE2 expression
    keys: tuple[str, ...] = ()  # names of JSON keys whose whole value is replaced
    hash_key: bytes | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True)
class Limits:
    part: int | None = None  # bytes
    attribute: int | None = None
    digest_media: bool = False


@dataclass(frozen=True, slots=True)
class Sampling:
    share: float  # of the traces or sessions that keep their content
    by: Literal["trace", "session"] = "trace"


@dataclass(frozen=True, slots=True)
class Policy:
    conventions: tuple[Convention, ...] = STANDARD_ONLY
    names_conventions: bool = False  # if not, `genai` is only the default, and adds to those of an earlier instance
    keep: tuple[str, ...] = ()  # globs of the originals that stay; `originals: keep` is ("*",)
    redaction: Redaction | None = None
    no_content: bool = False
    genai_only: bool = False
    with_ancestors: bool = False  # under `genai_only`, the spans above a GenAI span stay too
    drop: tuple[str, ...] = ()  # globs of attributes that are removed from GenAI spans
    spare: tuple[str, ...] = ()  # the user's own keep list, which unlike `originals: keep` wins over `drop`
    dimensions: tuple[str, ...] = ()  # attributes by which spend is split. They are names, so they stay without content
    limits: Limits | None = None
    sampling: Sampling | None = None

    @property
    def restricts_content(self) -> bool:
        """Whether a request must not leave without having passed this policy."""
        return bool(self.redaction or self.no_content or self.genai_only or self.drop or self.limits or self.sampling)

    @property
    def removes_content(self) -> bool:
        """Whether some spans, or all, leave without their content."""
        return self.no_content or self.sampling is not None
