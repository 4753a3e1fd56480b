"""Token counts under any names that say what they are."""

from typing import Final

from spanform.dialects.core.loose import revived
from spanform.emitters.by_shape.names import count_named, name_of
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import Counts, count
from spanform.jsontext import Json, JsonObject

_MAX_FIELDS: Final = 64
_FIELDS: Final = ("input", "output", "total", "cache_read", "cache_write", "reasoning")


def counts_at(keys: list[str], objects: list[str], context: SpanContext) -> Counts | None:
    """From attributes that each hold a count, or else from one that holds an object of them."""
    counts = _named_counts({key: context.json(key) for key in keys})
    for key in objects:
        if (counts is None or counts.input is None) and (whole := _of_object(revived(context.json(key)))):
            counts = whole
            counts.keys = [key]
    return counts


def counts_in(holder: Json) -> Counts | None:
    """From a field such as `usage` or `tokenUsage`, of a response or of a message's details."""
    if not isinstance(holder, dict):
        return None
    if "eval_count" in holder:  # Ollama
        return Counts(count(holder.get("prompt_eval_count")), count(holder["eval_count"]))
    for field, value in holder.items():
        is_usage = isinstance(value, dict) and (name := name_of(field)) is not None and name.meaning == "usage"
        if is_usage and (counts := _of_object(value)):
            return counts
    return None


def _of_object(usage: Json) -> Counts | None:
    if not isinstance(usage, dict) or len(usage) > _MAX_FIELDS:
        return None
    if isinstance(billed := usage.get("billed_units"), dict):  # Cohere's `tokens` include a preamble that is free
        usage = billed
    flat: JsonObject = {}
    for name, value in usage.items():
        inner = value if isinstance(value, dict) and len(value) <= _MAX_FIELDS else {"": value}
        flat |= {f"usage.{name}.{field}".rstrip("."): figure for field, figure in inner.items()}
    counts = _named_counts(flat)
    if counts is None or (counts.input is None and counts.output is None):
        return None
    counts.keys = []
    # Anthropic's own object, whose input leaves out the cache, has no total. Libraries that correct it add one.
    counts.lacks_cache = "cache_read_input_tokens" in usage and "input_tokens" in usage and counts.total is None
    return counts


def _named_counts(values: JsonObject) -> Counts | None:
    figures: dict[str, int] = {}
    for key in sorted(values, key=len):  # `input_tokens` before `input_tokens.total`
        if (figure := count(values[key])) is not None and (field := count_named(key)):
            figures.setdefault(field, figure)
    input, output, total, read, write, reasoning = map(figures.get, _FIELDS)
    return Counts(input, output, total, read, write, reasoning, keys=list(values)) if figures else None
