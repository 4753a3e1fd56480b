"""Writing a span's tokens and cost so that they add up once."""

from typing import Final

from spanform import names
from spanform.dialects.core.fields import double
from spanform.jsontext import JsonObject
from spanform.ledger.entries import Entry
from spanform.model import Usage
from spanform.usage.billing import to_words
from spanform.write.rewrite import Rewrite

_COST: Final = names.USAGE + names.COST
_CACHE_WRITES: Final = [names.USAGE + name for name in names.CACHE_WRITE_TOKENS.values()]


def write_usage(rewrite: Rewrite, entry: Entry, cache_write_name: str) -> None:
    figures = _figures(entry.usage, cache_write_name) if entry.usage and entry.usage.has_tokens else {}
    for key in _CACHE_WRITES:  # Langfuse adds up the two names, so the other one never stays
        if key in rewrite.reading.consumed.keys:
            rewrite.remove(key)
    if (stated := double(rewrite.original(_COST))) is not None and stated in (0, entry.call.stated_cost):
        rewrite.remove(_COST)

    if entry.verdict == "counted":
        for name, figure in figures.items():
            rewrite.write(names.USAGE + name, figure)
        if entry.cost is not None:
            rewrite.write(_COST, entry.cost)
            rewrite.written[names.COST_SOURCE] = entry.cost_source
        if entry.usage and entry.usage.billing and (words := to_words(entry.usage.billing)):
            rewrite.written[names.BILLING] = words
        if entry.lacks_usage:
            rewrite.warn("usage.missing")
        return

    if stated is not None and stated == entry.call.stated_cost:
        figures[names.COST] = stated
    for name, figure in figures.items():
        rewrite.remove(names.USAGE + name)
        if rewrite.original(names.AGGREGATED_USAGE + name) is None:
            rewrite.written[names.AGGREGATED_USAGE + name] = figure
    is_empty_guess = entry.call.signs.is_guess and not figures
    if entry.verdict != "rollup" or is_empty_guess:  # Langfuse would estimate the tokens of a model call that has none
        asked, answered, cost = entry.remainder
        remainder: JsonObject = {names.INPUT_TOKENS: asked, names.OUTPUT_TOKENS: answered, names.COST: cost}
        for name, own in remainder.items():
            if name != names.COST or entry.verdict != "unbilled":
                rewrite.write(names.USAGE + name, own)
    if entry.duplicate_of:
        rewrite.written[names.DUPLICATE_OF] = entry.duplicate_of.hex()
    if figures or entry.verdict != "rollup" or is_empty_guess:
        rewrite.warn(f"usage.{entry.verdict}")


def _figures(usage: Usage, cache_write_name: str) -> JsonObject:
    figures = {names.INPUT_TOKENS: usage.input_tokens, names.OUTPUT_TOKENS: usage.output_tokens}
    if usage.cache_read_tokens is not None:
        figures[names.CACHE_READ_TOKENS] = usage.cache_read_tokens
    if usage.cache_write_tokens is not None:
        figures[names.CACHE_WRITE_TOKENS[cache_write_name]] = usage.cache_write_tokens
    if usage.reasoning_tokens is not None:
        figures[names.REASONING_TOKENS] = usage.reasoning_tokens
    return figures
