"""Writing a span's tokens and cost so that they add up once, and counting them for the metrics."""

from typing import Final

from spanform.jsontext import JsonObject
from spanform.ledger.calls import Call
from spanform.ledger.tally import CallKey, CallTotals, Tally
from spanform.model import Usage
from spanform.reading.parameters import double
from spanform.settings import CoreSettings, price_book_for

_USAGE: Final = "gen_ai.usage."
_AGGREGATED: Final = "gen_ai.aggregated_usage."
_COST: Final = f"{_USAGE}cost"
_NOTHING: Final[JsonObject] = {f"{_USAGE}input_tokens": 0, f"{_USAGE}output_tokens": 0, _COST: 0.0}
_CACHE_WRITES: Final = (f"{_USAGE}cache_creation.input_tokens", f"{_USAGE}cache_write.input_tokens")


def write_usage(call: Call, settings: CoreSettings) -> None:
    rewrite, usage = call.rewrite, call.usage
    figures = _figures(usage, settings) if usage else {}
    # Langfuse adds up the two names for cache writes, so the other one never stays.
    rewrite.renamed |= rewrite.copies.intersection(_CACHE_WRITES)
    if (stated := double(rewrite.original.get(_COST))) is not None and stated in (0, call.cost):
        rewrite.renamed.add(_COST)
        rewrite.written.pop(_COST, None)

    if call.standing == "counted":
        if call.cost is None and usage is not None:
            call.cost = price_book_for(settings.prices).cost(usage, call.span.start)
        for name, figure in figures.items():
            rewrite.write(_USAGE + name, figure)
        if call.cost is not None:
            rewrite.write(_COST, call.cost)
        return

    if stated is not None and stated == call.cost:
        figures["cost"] = stated
    for name, figure in figures.items():
        rewrite.written.pop(_USAGE + name, None)
        rewrite.renamed.add(_USAGE + name)
        if _AGGREGATED + name not in rewrite.original:
            rewrite.written[_AGGREGATED + name] = figure
    if call.standing != "rollup":  # Langfuse would estimate the tokens of a model call that has none
        for key, zero in _NOTHING.items():
            rewrite.write(key, zero)
    if call.duplicate_of:
        rewrite.written["spanform.duplicate_of"] = call.duplicate_of.hex()
    if figures or call.standing != "rollup":
        rewrite.warn(f"usage.{call.standing}")


def _figures(usage: Usage, settings: CoreSettings) -> JsonObject:
    figures = {"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens}
    if usage.cache_read_tokens is not None:
        figures["cache_read.input_tokens"] = usage.cache_read_tokens
    if usage.cache_write_tokens is not None:
        figures[f"{settings.cache_write_name}.input_tokens"] = usage.cache_write_tokens
    if usage.reasoning_tokens is not None:
        figures["reasoning.output_tokens"] = usage.reasoning_tokens
    return figures


def count_call(tally: Tally, call: Call, service: str) -> None:
    facts, span, usage = call.facts, call.span, call.usage
    if facts.operation is None or call.standing in ("duplicate", "discounted"):
        return
    key = CallKey(service, _label(facts.provider), _label(facts.model), _label(facts.operation))
    totals = tally.calls.get(key)
    if totals is None:
        totals = tally.calls[key] = CallTotals()
    totals.durations.append(max(span.end - span.start, 0) / 1e9)
    totals.errors += span.failed or "error.type" in span.attributes
    if call.standing == "rollup":
        return
    totals.tool_calls += call.tool_calls
    totals.finish_reasons += call.rewrite.finish_reasons
    totals.cost += call.cost or 0.0
    if usage is not None:
        totals.input_tokens += usage.input_tokens
        totals.output_tokens += usage.output_tokens
        totals.cache_read_tokens += usage.cache_read_tokens or 0
        totals.cache_write_tokens += usage.cache_write_tokens or 0
        totals.reasoning_tokens += usage.reasoning_tokens or 0
        totals.unpriced += call.cost is None


def _label(name: str | None) -> str:
    """JSON text may hold half of a surrogate pair, which no metrics page could be encoded with."""
    return name.encode(errors="backslashreplace").decode() if name and not name.isascii() else name or ""
