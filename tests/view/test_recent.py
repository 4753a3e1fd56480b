import re

from spanform.policy import Policy
from spanform.settings import CoreSettings
from spanform.view.recent import Latest, Received, RecentTraces
from tests.support.content import traces_of
from tests.support.view import chat, say, span


def received(*spans):
    return Received(traces_of(*spans).SerializeToString(), {})


def recent(max_traces=10, max_size=10**6, policy=None):
    return RecentTraces(CoreSettings(), policy or Policy(), max_traces, max_size)


def listed(traces, *news, query=""):
    """Each listed trace's number, and how many spans it has."""
    rows = re.findall(r'data-id="(\w+)" data-spans="(\d+)"', traces.respond(news, "traces", query).decode())
    return [(int(trace_id, 16), int(spans)) for trace_id, spans in rows]


def test_the_buffer_drops_the_oldest_but_never_the_newest():
    buffer = Latest(10)
    for payload in (b"aaaa", b"bbbb", b"cc"):
        buffer.add(Received(payload, {}))
    buffer.add(Received(b"d", {b"span": [b"log"]}))
    assert [request.payload for request in buffer] == [b"bbbb", b"cc", b"d"]
    buffer.add(Received(b"e" * 11, {}))
    assert [request.payload for request in buffer.take()] == [b"e" * 11]
    assert buffer.take() == []


def test_the_buffer_is_bounded_in_count_too():
    buffer = Latest(10**9)
    for _ in range(10_005):
        buffer.add(Received(b"x", {}))
    assert len(buffer.take()) == 10_000


def test_a_trace_grows_as_its_requests_arrive_and_a_retry_adds_nothing():
    traces, child = recent(), received(span(2, parent=1))
    assert listed(traces, child) == [(1, 1)]
    assert listed(traces, received(span(1, trace=2)), received(span(1)), child) == [(2, 1), (1, 2)]


def test_only_the_latest_traces_are_listed():
    traces = recent(max_traces=2)
    assert listed(traces, *(received(span(1, trace=number)) for number in (1, 2, 3))) == [(3, 1), (2, 1)]
    assert traces.respond([], f"traces/{1:032x}", "") is None
    assert listed(traces, received(span(2, trace=1))) == [(3, 1), (1, 2)]


def test_traces_leave_with_their_requests():
    requests = [received(span(1, trace=number)) for number in (1, 2, 3)]
    assert listed(recent(max_size=2 * requests[0].size), *requests) == [(3, 1), (2, 1)]


def test_traces_that_the_policy_leaves_out_take_no_place():
    traces = recent(max_traces=1, policy=Policy(genai_only=True))
    assert listed(traces, received(span(1, chat([say("user", "Hi")]))), received(span(1, trace=2))) == [(1, 1)]


def test_a_search_wants_all_its_words_in_any_case():
    asked = [
        span(1, chat([say("user", text)]), trace=n) for n, text in enumerate(("Snow in Zürich", "Snow in Oslo"), 1)
    ]
    assert listed(recent(), received(*asked), query="ZÜRICH snow") == [(1, 1)]
