"""The last stage: what each exporter may see."""

from dataclasses import dataclass

from spanform.otlp.signals import Signal


@dataclass(frozen=True, slots=True)
class Policy:
    keep: tuple[str, ...] = ()  # globs of the originals that stay; `originals: keep` is ("*",)

    @property
    def restricts_content(self) -> bool:
        """Whether a request must not leave without having passed this policy."""
        return False


def apply_policy(signal: Signal, payload: bytes, items: int, policy: Policy) -> tuple[bytes, int]:
    """The request as the exporter may see it (`payload` itself if nothing changed), and how many items it has."""
    return payload, items
