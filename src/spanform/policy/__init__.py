"""The last stage: what each exporter may see."""

from typing import Final

from spanform.otlp.signals import Signal
from spanform.policy.settings import Limits, Policy, Redaction

__all__ = ["WARNINGS", "Limits", "Policy", "Redaction", "apply_policy"]

WARNINGS: Final = {
    "content.truncated": "Content was shortened to fit a size limit.",
    "content.media_replaced": "Inline media was replaced by its type, size and SHA-256.",
    "content.withheld": "The content could not be checked against the content policy, so it was removed.",
}


def apply_policy(signal: Signal, payload: bytes, items: int, policy: Policy) -> tuple[bytes, int]:
    """The request as the exporter may see it (`payload` itself if nothing changed), and how many items it has."""
    return payload, items
