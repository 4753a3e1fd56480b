import re
from http import HTTPStatus

from spanform.policy import Policy
from spanform.settings import CoreSettings
from spanform.view.held import Inbox, Received
from spanform.view.recent import PageQuestion, PageRules, RecentTraces
from tests.support.content import traces_of
from tests.support.view import chat, say, span

HI = chat([say("user", "Hi")])


def received(*spans):
    return Received(traces_of(*spans).SerializeToString(), {})


class Recent:
    def __init__(self, max_traces=10, max_size=10**6, policy=None):
        self.rules = PageRules(0, CoreSettings(), policy or Policy())
        self._traces = RecentTraces(max_traces, max_size)

    def listed(self, *news, query=""):
        """Each listed trace's number, and how many spans it has."""
        html = self._traces.respond(self.rules, news, PageQuestion("traces", query)).decode()
        numbers = [int(trace_id, 16) for trace_id in re.findall(r'data-id="(\w+)"', html)]
        return [(number, self.trace(number).count(b'role="treeitem"')) for number in numbers]

    def trace(self, number):
        return self._traces.respond(self.rules, [], PageQuestion(f"traces/{number:032x}"))


def test_the_inbox_drops_the_oldest_but_never_the_newest():
    inbox = Inbox(10)
    for payload in (b"aaaa", b"bbbb", b"cc"):
        inbox.add(Received(payload, {}))
    inbox.add(Received(b"d", {b"span": [b"log"]}))
    assert [request.payload for request in inbox.take()] == [b"bbbb", b"cc", b"d"]
    inbox.add(Received(b"e" * 11, {}))
    assert ([request.payload for request in inbox.take()], inbox.take(), inbox.skipped) == ([b"e" * 11], [], 1)


def test_the_inbox_is_bounded_in_count_too():
    inbox = Inbox(10**9)
    for _ in range(10_005):
        inbox.add(Received(b"x", {}))
    assert len(inbox.take()) == 10_000


def test_a_trace_grows_as_its_requests_arrive_and_a_retry_adds_nothing():
    recent, child = Recent(), received(span(2, parent=1))
    assert recent.listed(child) == [(1, 1)]
    assert recent.listed(received(span(1, trace=2)), received(span(1)), child) == [(2, 1), (1, 2)]


def test_only_the_latest_traces_are_listed():
    recent = Recent(max_traces=2)
    assert recent.listed(*(received(span(1, trace=number)) for number in (1, 2, 3))) == [(3, 1), (2, 1)]
    assert (recent.trace(1), recent.trace(4)) == (HTTPStatus.GONE, HTTPStatus.NOT_FOUND)
    assert recent.listed(received(span(2, trace=1))) == [(3, 1), (1, 2)]


def test_traces_leave_with_their_requests_and_one_that_lost_a_part_says_so():
    requests = [received(span(number, trace=trace)) for number, trace in ((1, 1), (1, 2), (2, 2), (1, 3))]
    recent = Recent(max_size=2 * requests[0].size)
    assert recent.listed(*requests) == [(3, 1), (2, 1)]
    assert recent.trace(1) == HTTPStatus.GONE
    assert b"let go to make room: 1 span." in recent.trace(2)
    assert b"let go to make room" not in recent.trace(3)


def test_health_checks_push_out_no_genai_trace_nor_its_ordinary_spans():
    agent = [received(span(3, parent=1)), received(span(2, HI, parent=1)), received(span(1))]
    checks = [received(span(1, trace=number)) for number in range(2, 207)]
    recent = Recent(max_traces=3, max_size=20 * checks[0].size)
    assert recent.listed(*agent, *checks) == [(206, 1), (205, 1), (1, 3)]


def test_a_buffer_full_of_genai_traces_has_room_for_the_ordinary_start_of_the_next():
    earlier = [received(span(1, HI, trace=number)) for number in range(1, 30)]
    agent = [received(span(number, HI if number == 5 else {}, trace=30)) for number in (2, 3, 4, 5)]
    assert Recent(max_traces=1, max_size=10 * earlier[0].size).listed(*earlier, *agent) == [(30, 4)]


def test_traces_that_the_policy_leaves_out_take_no_place():
    recent = Recent(policy=Policy(genai_only=True))
    assert recent.listed(received(span(1, HI)), received(span(1, trace=2))) == [(1, 1)]


def test_new_rules_apply_to_what_is_kept():
    recent = Recent()
    assert recent.listed(received(span(1, chat([say("user", "Quokka")]))), query="quokka") == [(1, 1)]
    recent.rules = PageRules(1, CoreSettings(), Policy(no_content=True))
    assert (recent.listed(query="quokka"), recent.listed()) == ([], [(1, 1)])


def test_a_search_wants_all_its_words_in_any_case():
    asked = [
        span(1, chat([say("user", text)]), trace=n) for n, text in enumerate(("Snow in Zürich", "Snow in Oslo"), 1)
    ]
    assert Recent().listed(received(*asked), query="ZÜRICH snow") == [(1, 1)]
