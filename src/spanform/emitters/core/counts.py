"""Token counts as one source on a span states them."""

from dataclasses import dataclass, field
from typing import Final

from spanform.dialects.core.fields import dig
from spanform.jsontext import Json
from spanform.model import Usage

_LARGEST: Final = 2**53


@dataclass(slots=True)
class Counts:
    input: int | None = None
    output: int | None = None
    total: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    reasoning: int | None = None
    # What is known of the two totals. With neither, only evidence on the span corrects them.
    lacks_cache: bool = False
    lacks_reasoning: bool = False
    is_inclusive: bool = False
    keys: list[str] = field(default_factory=list)  # each goes if it holds no figure that is not written
    warnings: list[str] = field(default_factory=list)


def count(*values: Json) -> int | None:
    """The first value that is a count: an int, a whole double or a string of digits."""
    for value in values:
        if value is None:
            continue
        if isinstance(value, str):
            value = int(value) if value.isascii() and value.isdigit() and len(value) < 17 else None
        elif isinstance(value, float) and value.is_integer():
            value = int(value)
        if isinstance(value, int) and not isinstance(value, bool) and 0 <= value <= _LARGEST:
            return value
    return None


def of_usage(usage: Usage, keys: list[str]) -> Counts:
    return Counts(
        usage.input_tokens,
        usage.output_tokens,
        None,
        usage.cache_read_tokens,
        usage.cache_write_tokens,
        usage.reasoning_tokens,
        is_inclusive=True,
        keys=keys,
    )


def of_langchain(usage: Json) -> Counts | None:
    """LangChain's `usage_metadata`, which several emitters pass on."""
    if not isinstance(usage, dict) or "input_tokens" not in usage:
        return None
    return Counts(
        count(usage.get("input_tokens")),
        count(usage.get("output_tokens")),
        count(usage.get("total_tokens")),
        count(dig(usage, "input_token_details", "cache_read")),
        count(dig(usage, "input_token_details", "cache_creation")),
        count(dig(usage, "output_token_details", "reasoning")),
        is_inclusive=True,
    )
