"""Deciding whose tokens count, and pricing them."""

from spanform.ledger.calls import CallSummary
from spanform.ledger.entries import Entry
from spanform.ledger.twins import mark_repeats


class Ledger:
    """Keep one for all the requests of a run."""

    def enter(self, calls: list[CallSummary]) -> list[Entry]:
        """An entry for each of a request's spans, in order. Its cost is the stated one, until `add_prices`."""
        entries = [_alone(call) for call in calls]
        by_resource: dict[bytes, list[Entry]] = {}
        for entry in entries:
            by_resource.setdefault(entry.call.resource, []).append(entry)
        for together in by_resource.values():
            mark_repeats(together)
        return entries


def _alone(call: CallSummary) -> Entry:
    entry = Entry(call, "counted", call.usage, call.stated_cost, call.signs.duplicate_of)
    if call.signs.earlier_verdict not in (None, "counted"):
        entry.verdict = call.signs.earlier_verdict or "counted"
    elif call.signs.is_unbilled:
        entry.verdict = "unbilled"
    elif call.is_discounted:
        entry.verdict = "discounted"
    elif call.signs.duplicate_of:
        entry.verdict = "duplicate"
    elif call.signs.is_wrapper or (call.kind in ("agent", "chain") and not call.is_remote):
        entry.verdict = "rollup"
    return entry
