"""The stored spans through the ledger, and out again as calls."""

from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Final, TypeVar

from spanform.calls.model_call import ModelCall
from spanform.calls.span_store import SpanStore
from spanform.ledger.bills import price_entries
from spanform.ledger.entries import Entry
from spanform.ledger.ledger import Ledger
from spanform.ledger.spend import Spend, total
from spanform.model import Usage
from spanform.settings import CoreSettings, price_book_for

_BATCH: Final = 1000
_REMEMBERED: Final = 10_000  # calls. In the order of time, twins lie close together
_EPOCH: Final = datetime.fromtimestamp(0, UTC)

_Spans = list[tuple[int, Entry]]  # those of one call, with their numbers in the store
_Value = TypeVar("_Value")


def model_calls(store: SpanStore, settings: CoreSettings, with_conversations: bool) -> Iterator[ModelCall]:
    """In the order in which they ended."""
    names = [name for name in settings.dimensions if name not in ("user", "session")]
    for spans in _spans_by_call(store, settings):
        entries = sorted((entry for _, entry in spans), key=_rank, reverse=True)
        spend = total(map(Spend.of, entries))
        if not (spend.calls or spend.tokens or spend.cost):
            continue  # a roll-up, or a twin that was normalized
        call = _call(entries, spend, spans[-1][1].dimensions, names)
        if with_conversations:
            conversations = [store.conversation(number) for number, _ in sorted(spans, key=_fullness, reverse=True)]
            call.messages = next((messages for messages, _ in conversations if messages), [])
            call.tool_definitions = next((tools for _, tools in conversations if tools), [])
        yield call


def _spans_by_call(store: SpanStore, settings: CoreSettings) -> Iterator[_Spans]:
    """A call is held for as long as the ledger could still find it a twin."""
    ledger, prices = Ledger(_REMEMBERED), price_book_for(settings.prices)
    held: OrderedDict[object, _Spans] = OrderedDict()
    stored = store.by_end()
    while batch := list(islice(stored, _BATCH)):
        calls = [call for _, call in batch]
        entries = ledger.open(b"", calls, store.ancestors(calls))
        groups = ledger.settle(b"", entries)
        price_entries(entries, prices)
        for (number, _), entry, group in zip(batch, entries, groups, strict=True):
            if entry.is_call:
                held.setdefault(group or entry, []).append((number, entry))
        while len(held) > _REMEMBERED:
            yield held.popitem(last=False)[1]
    yield from held.values()


def _rank(entry: Entry) -> tuple[bool, bool]:
    return entry.verdict == "counted", entry.usage is not None and not entry.usage.is_empty


def _fullness(span: tuple[int, Entry]) -> tuple[bool, int]:
    return span[1].call.has_answer, span[1].call.fullness


def _call(entries: list[Entry], spend: Spend, values: dict[str, str], names: list[str]) -> ModelCall:
    """The first entry has the tokens. What its span does not say, a twin may."""
    keeper, span = entries[0], entries[0].call
    spans = [entry.call for entry in entries]
    facts = [each.facts for each in spans]
    first_chunk = _first([each.first_chunk_seconds for each in facts])
    is_priced = spend.cost or (keeper.verdict == "counted" and keeper.cost is not None)
    return ModelCall(
        span.trace_id.hex(),
        span.span_id.hex(),
        span.parent_id.hex() or None,
        _first([each.response_id for each in facts]),
        _EPOCH + timedelta(microseconds=span.start // 1000),
        round((span.end - span.start) / 1e6, 3) if 0 < span.start <= span.end else None,
        first_chunk and round(first_chunk * 1000, 3),
        span.service or None,
        _first([each.provider for each in facts]),
        _first([each.response_model for each in facts] + [each.request_model for each in facts]),
        _first([each.request_model for each in facts] + [each.response_model for each in facts]),
        _first([each.operation for each in facts]),
        "error" if spend.errors else "ok",
        _first([each.error_type for each in facts]),
        _first([reason for each in spans for reason in each.finish_reasons]),
        _usage(keeper, spend),
        spend.cost if is_priced else None,
        keeper.price_rule,
        values.get("user"),
        values.get("session"),
        {name: values.get(name) for name in names},
        spend,
    )


def _usage(keeper: Entry, spend: Spend) -> Usage | None:
    usage = keeper.usage if keeper.verdict == "counted" else None
    if not spend.tokens and (usage is None or usage.is_empty):
        return None
    if usage and (usage.input_tokens, usage.output_tokens) == (spend.input, spend.output):
        return usage
    return replace(usage or Usage(0, 0), input_tokens=spend.input, output_tokens=spend.output)


def _first(values: list[_Value | None]) -> _Value | None:
    for value in values:
        if value:
            return value
    return None
