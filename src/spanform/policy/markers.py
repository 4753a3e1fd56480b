"""What the policy leaves in place of content, and how it knows its own marks again."""

from typing import Final

TRUNCATED: Final = "…[truncated]"

# Codes for `spanform.warnings`.
SHORTENED: Final = "content.truncated"
MEDIA_REPLACED: Final = "content.media_replaced"
REMOVED: Final = "content.removed"
SAMPLED_OUT: Final = "content.sampled_out"
WITHHELD: Final = "content.withheld"


def omitted(messages: int) -> str:
    return f"[earlier messages truncated: {messages}]"


def media(mime_type: str, size: int, sha256: str) -> str:
    return f"[{mime_type}, {size} bytes, sha256:{sha256}]"


def label(name: str, digest: str | None) -> str:
    return f"[{name}:{digest}]" if digest else f"[{name}]"


def pattern(label_names: str) -> str:
    """An expression for all of the above, given one for the labels' names."""
    return (
        rf"…\[truncated\]|\[(?:(?:{label_names})(?::[0-9a-f]{{16}})?"
        r"|earlier messages truncated: \d{1,9}|[\w.+/-]{1,100}, \d{1,10} bytes, sha256:[0-9a-f]{64})\]"
    )
