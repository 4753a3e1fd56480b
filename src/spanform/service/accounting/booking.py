"""One request's dealings with the ledger. A worker asks, the front process decides, and the worker then writes."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from spanform.gists import Gist, GistMemory, Sighting
from spanform.ledger.calls import CallSummary, OrdinarySpan
from spanform.ledger.entries import Entry
from spanform.ledger.groups import CallGroup
from spanform.ledger.ledger import Ledger
from spanform.service.failure import Failure

Answer = TypeVar("Answer")

# An entry's fields, without the span that the worker has already. None if the span counts just as it is.
_Decision = tuple[Any, ...] | None


class FrontLedger:
    """The ledger and the memory of gists, as a job sees them."""

    def __init__(self, put: Callable[..., Any]) -> None:
        """`put` takes a question to `Booking.answer`, wherever that is."""
        self._put = put

    def enter(self, calls: list[CallSummary], others: Sequence[OrdinarySpan]) -> list[Entry]:
        decisions: list[_Decision] = self._ask(Booking.enter, calls, others)
        return [
            Entry(call, *decision) if decision else Entry(call, "counted", call.usage, call.stated_cost)
            for call, decision in zip(calls, decisions, strict=True)
        ]

    def known(self, trace_ids: set[bytes]) -> set[bytes]:
        return self._ask(Booking.known, trace_ids)

    def below(self, spans: Sequence[Sighting]) -> dict[bytes, Gist]:
        return self._ask(Booking.below, spans)

    def _ask(self, question: Callable[..., Answer], *arguments: object) -> Answer:
        answer: Answer | None = self._put(question, *arguments)
        if answer is None:
            raise Failure("unavailable", "the sender no longer waits for this request")
        return answer


class Booking:
    def __init__(self, ledger: Ledger, gists: GistMemory, tenant: bytes) -> None:
        self.tenant = tenant
        self.entries: list[Entry] = []
        self.others: Sequence[OrdinarySpan] = ()
        self._ledger = ledger
        self._gists = gists
        self._is_open = False

    def answer(self, question: Callable[..., Answer], *arguments: object) -> Answer:
        """`question` is one of the next three methods."""
        return question(self, *arguments)

    def known(self, trace_ids: set[bytes]) -> set[bytes]:
        return self._gists.known(trace_ids, self.tenant)

    def below(self, spans: Sequence[Sighting]) -> dict[bytes, Gist]:
        return self._gists.below(spans, self.tenant)

    def enter(self, calls: list[CallSummary], others: Sequence[OrdinarySpan]) -> list[_Decision]:
        """A job that is run again, because its worker was lost, asks again."""
        self.withdraw()
        self.entries, self.others, self._is_open = self._ledger.open(self.tenant, calls, others), others, True
        return [_decision(entry) for entry in self.entries]

    def settle(self, costs: list[tuple[float | None, float]]) -> list[CallGroup | None]:
        """`costs` are the worker's, for each entry. A request that went on unenriched has none, and counts nothing."""
        if len(costs) != len(self.entries):
            self.withdraw()
        self._is_open = False
        groups = self._ledger.settle(self.tenant, self.entries)
        for entry, (cost, remainder) in zip(self.entries, costs, strict=False):
            entry.cost = cost
            if entry.bills:
                entry.bills, entry.remainder = None, entry.remainder._replace(cost=remainder)
        return groups

    def withdraw(self) -> None:
        if self._is_open:
            self._ledger.withdraw(self.tenant, self.entries)
            self.entries, self._is_open = [], False


def _decision(entry: Entry) -> _Decision:
    call = entry.call
    if (
        entry.verdict == "counted"
        and entry.usage is call.usage
        and entry.cost == call.stated_cost
        and not entry.dimensions
    ):
        return None
    return entry.verdict, entry.usage, entry.cost, entry.duplicate_of, entry.remainder, entry.bills, entry.dimensions
