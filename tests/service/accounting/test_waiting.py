import pytest

from spanform.service.accounting.waiting import WaitingCounts
from spanform.settings import CoreSettings
from tests.support.ledger import SDK, Run, call
from tests.support.spans import Sent

RESOURCE = {"service.name": "shop", "team": "of the resource"}
CALL, STEP, ROOT = (
    call("app", "r1", id=1, parent=2, resource=RESOURCE),
    Sent({}, id=2, parent=3),
    Sent({"team": "a"}, id=3),
)


class Counting(Run):
    def __init__(self):
        super().__init__(settings=CoreSettings(dimensions=("team",)))
        self.now, self.teams = 0, []
        self.waiting = WaitingCounts(
            self.ledger.lineage, 10, lambda _, values: self.teams.append(values.get("team")), lambda: self.now
        )

    def enter(self, calls, others):
        entries = super().enter(calls, others)
        groups = self.ledger.settle(b"", entries)
        self.waiting.arrived(b"", [*calls, *others], groups)
        for entry, group in zip(entries, groups, strict=True):
            self.waiting.add(b"", entry, group, 1)
        return entries

    def at(self, now, *spans):
        self.now = now
        for span in spans:
            self.begin(span)
        self.waiting.expire()
        return self.teams


@pytest.mark.parametrize("spans", [(CALL, STEP, ROOT), (CALL, ROOT, STEP), (ROOT, STEP, CALL)])
def test_a_count_waits_until_its_line_to_the_root_is_whole(spans):
    counting = Counting()
    assert counting.at(0, *spans[:2]) == []
    assert counting.at(1, spans[2]) == ["a"]
    assert (counting.at(99), counting.waiting.size) == (["a"], 0)


def test_it_does_not_wait_for_what_cannot_change():
    assert Counting().at(0, CALL, Sent({"team": "b"}, id=2, parent=3)) == ["b"]


def test_without_a_root_it_has_the_resources_value_once_the_trace_is_quiet():
    counting = Counting()
    assert counting.at(0, CALL) == counting.at(9, STEP) == counting.at(18) == []
    assert counting.at(19) == ["of the resource"]


def test_a_trace_that_never_ends_does_not_hold_it_for_ever():
    counting = Counting()
    counting.at(0, CALL)
    assert next(now for now in range(5, 1000, 5) if counting.at(now, STEP)) <= 200


def test_the_span_of_a_providers_sdk_waits_for_its_twin():
    counting = Counting()
    assert counting.at(0, call(SDK, "r1", id=9, resource=RESOURCE), CALL, STEP) == []
    assert counting.at(1, ROOT) == ["a", "a"]


def test_closing_releases_all_and_holds_no_more():
    counting = Counting()
    counting.at(0, CALL)
    counting.waiting.close()
    assert counting.at(0, call("app", id=5, parent=2)) == ["of the resource", None]
