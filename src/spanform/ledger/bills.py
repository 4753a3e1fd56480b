"""Which span of a call has its tokens, and what the call came to by all its spans together."""

from dataclasses import replace
from typing import Final

from spanform.ledger.calls import CallSummary
from spanform.ledger.entries import Entry, Remainder
from spanform.ledger.groups import CallGroup
from spanform.ledger.prices.book import PriceBook
from spanform.ledger.prices.entries import add_prices
from spanform.ledger.twins import is_stream_request

_BREAK_OUTS: Final = ("cache_read_tokens", "cache_write_tokens", "reasoning_tokens")
_ROUNDING: Final = 1e-4  # emitters round the costs that they state


def always_yields(call: CallSummary) -> bool:
    return bool(call.signs.duplicate_of) or is_stream_request(call)


def share_out(group: CallGroup, entries: list[Entry]) -> None:
    """Decide on the spans that one request has added to a group, which are its last. The others have left."""
    if len(group.calls) == 1 and not always_yields(entries[0].call):
        group.keeper = entries[0].call
        return
    able = [entry for entry in entries if not always_yields(entry.call)]
    best = max(able, key=lambda entry: rank(entry.call), default=None)
    if best is not None:
        known, earlier = bill_of(group.calls), group.calls[: -len(entries)]
        if group.keeper is None or (any(best.call.counts) and not any(group.keeper.counts)):
            group.keeper, best.usage, best.cost = best.call, known.usage, known.cost
        elif any(call is group.keeper for call in earlier):
            owe(best, bill_of(earlier), known)
    for entry in entries:
        if entry.call is not group.keeper:
            entry.verdict = "duplicate"
            entry.duplicate_of = entry.duplicate_of or (group.keeper.span_id if group.keeper else b"")


def bill_of(calls: list[CallSummary]) -> Entry:
    """The same whichever of them came first: the largest counts, under the names that the fullest span gives."""
    ranked = sorted([call for call in calls if not always_yields(call)], key=rank, reverse=True)
    usages = [call.usage for call in ranked if call.usage is not None]
    bill = Entry(ranked[0], "counted", None, next((call.stated_cost for call in ranked if call.stated_cost), None))
    if usages:
        usage = replace(max(usages, key=lambda usage: usage.input_tokens + usage.output_tokens))
        usage.model = ranked[0].facts.model or next((each.model for each in usages if each.model), None)
        usage.provider = ranked[0].facts.provider or next((each.provider for each in usages if each.provider), None)
        for other in usages:
            usage = usage.with_billing_of(other)
            for name in _BREAK_OUTS if other.input_tokens == usage.input_tokens else ():
                if not getattr(usage, name) and getattr(other, name) is not None:
                    setattr(usage, name, getattr(other, name))
        bill.usage = usage
    return bill


def owe(entry: Entry, paid: Entry, known: Entry) -> None:
    """A span that has left cannot be changed, so a later twin makes up for what it lacked."""
    if paid.usage is None or known.usage is None:
        return
    if (paid.usage, paid.usage.billing, paid.cost) != (known.usage, known.usage.billing, known.cost):
        more = (
            known.usage.input_tokens - paid.usage.input_tokens,
            known.usage.output_tokens - paid.usage.output_tokens,
        )
        entry.remainder, entry.bills = Remainder(max(more[0], 0), max(more[1], 0)), (paid, known)


def price_entries(entries: list[Entry], prices: PriceBook) -> None:
    add_prices(entries, prices)
    for entry in entries:
        if entry.bills is not None:
            bills, entry.bills = [replace(bill) for bill in entry.bills], None
            add_prices(bills, prices)
            paid, known = (bill.cost or 0.0 for bill in bills)
            if known > paid * (1 + _ROUNDING):
                entry.remainder = entry.remainder._replace(cost=known - paid)


def rank(call: CallSummary) -> tuple[bool, bool, int]:
    """The application's own span, with the fuller content, is where people look for a call."""
    return not call.signs.traces_the_client, not call.signs.serves_the_call, call.fullness
