"""Each call of an output beside its own result, wherever in the trace that is."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.view import awkward, call, chat, result, say, span, tool_run, traces

GO = say("user", "Go")


def calls_of(trace):
    return [each for transcript in trace.transcripts.values() for each in transcript.output_calls]


def results(*spans):
    (trace,) = traces(*spans)
    return [each.result and each.result.value for each in calls_of(trace)]


def asking(number, *calls, history=(GO,), **place):
    return span(number, chat(list(history), say("assistant", *calls)), **place)


def running(number, call_id, name, output, arguments=None, **place):
    return span(number, tool_run(call_id, name, arguments or {}, output), **place)


@pytest.mark.parametrize(
    ("file", "number", "expected"),
    [
        (1, 2, ["rolled 2", "rolled 5"]),
        (1, 3, ["Flight SK123, 99 EUR", "Hotel Bristol, 180 EUR"]),
        (1, 11, ["page body"]),
        (1, 14, ["deleted", "a.txt b.txt"]),
        (2, 1, ["rolled 2", "rolled 5"]),
        (2, 3, ["r1", "r2"]),
    ],
)
def test_the_awkward_traces(file, number, expected):
    assert [each.result.value for each in calls_of(awkward(file, number))] == expected


@pytest.mark.parametrize(("number", "message"), [(4, "PaymentError: Card issuer declined the refund"), (11, "Timeout")])
def test_a_failed_run_stands_beside_its_call(number, message):
    (only,) = calls_of(awkward(1, number))
    assert only.failed_runs == [(f"{3:016x}", message)]


def test_what_the_model_was_sent_comes_before_what_the_tool_gave():
    get = call("a", "get")
    following = span(3, chat([GO, say("assistant", get), result("a", "shortened")]))
    assert results(asking(1, get), running(2, "a", "get", "whole"), following) == ["shortened"]


def test_a_request_that_holds_only_the_result_is_enough():
    assert results(asking(1, call("a", "get")), span(2, chat([result("a", "got")]))) == ["got"]


def test_runs_without_ids_go_by_their_arguments():
    runs = running(2, None, "get", "second", {"n": 2, "default": 0}), running(3, None, "get", "first", {"n": 1})
    assert results(asking(1, call("a", "get", n=1), call("b", "get", n=2)), *runs) == ["first", "second"]


def test_a_retry_without_ids_is_not_the_next_call():
    runs = running(2, None, "roll", None, error="no"), running(3, None, "roll", "two"), running(4, None, "roll", "six")
    assert results(asking(1, call("a", "roll"), call("b", "roll")), *runs) == ["two", "six"]


def test_a_run_with_other_arguments_or_another_call_s_id_is_not_shown():
    assert results(asking(1, call("a", "get", n=1)), running(2, None, "get", "other", {"n": 2})) == [None]
    assert results(asking(1, call("a", "get"), call("b", "get")), running(2, "b", "get", "b")) == [None, "b"]


@pytest.mark.parametrize(("given", "expected"), [({"n": 2}, None), ({"n": "1"}, "got"), ({"n": 1, "page": 0}, "got")])
def test_a_run_with_the_call_s_id_needs_its_arguments_too(given, expected):
    assert results(asking(1, call("a", "get", n=1)), running(2, "a", "get", "got", given)) == [expected]


@pytest.mark.parametrize("with_history", [True, False])
@pytest.mark.parametrize("call_id", [None, "call_0"])
@pytest.mark.parametrize(("sent", "expected"), [(["one"], [None, None]), (["one", "two"], ["one", "two"])])
def test_order_tells_different_calls_apart_only_if_each_has_a_result(with_history, call_id, sent, expected):
    calls = call(call_id, "get", n=1), call(call_id, "get", n=2)
    history = [GO, say("assistant", *calls)] if with_history else []
    following = span(2, chat([*history, *(result(call_id, text, name="get") for text in sent)]))
    assert results(asking(1, *calls), following) == expected


def test_a_call_that_was_never_run_does_not_take_the_next_turn_s_result():
    again = asking(2, call("call_0", "roll"), history=[GO, say("user", "Again")])
    assert results(asking(1, call("call_0", "roll")), again, running(3, "call_0", "roll", "six")) == [None, "six"]


@pytest.mark.parametrize(("parents", "expected"), [((7, 8), ["one", "two"]), ((7, 7), [None, None])])
def test_equal_calls_at_the_same_time_go_by_branch_even_before_it_ends_or_else_get_nothing(parents, expected):
    one, two = parents
    asked = asking(1, call("call_0", "roll"), parent=one), asking(2, call("call_0", "roll"), parent=two, start=1.1)
    runs = running(3, "call_0", "roll", "two", parent=two), running(4, "call_0", "roll", "one", parent=one)
    assert results(*asked, *runs) == expected


def test_a_span_around_the_call_shows_the_same_result():
    wrapper = asking(1, call("a", "get"), millis=5000)
    assert (
        results(wrapper, asking(2, call("a", "get"), parent=1), running(3, "a", "get", "got", parent=1)) == ["got"] * 2
    )


@given(
    turns=st.lists(st.lists(st.sampled_from(["roll", "toss"]), min_size=1, max_size=3), min_size=1, max_size=4),
    ids=st.sampled_from(["unique", "call_0", "none"]),
    evidence=st.sampled_from(["runs", "history", "last turn", "runs and history"]),
)
def test_two_agents_that_do_the_same_each_get_their_own_results(turns, ids, evidence):
    spans, expected = [], {}
    for agent in (1, 2):
        history, number = [GO], agent * 100
        for names in [*turns, []]:
            number += 5
            call_ids = [{"unique": f"{number}-{n}", "call_0": "call_0", "none": None}[ids] for n in range(len(names))]
            calls = [call(call_id, name, n=n) for n, (call_id, name) in enumerate(zip(call_ids, names, strict=True))]
            spans.append(asking(number, *calls or ["Done"], history=history, parent=agent, start=number % 100))
            outputs = expected[f"span {number}"] = [f"result {number}-{n}" for n in range(len(names))]
            sent_back = [result(each["id"], text, name=each["name"]) for each, text in zip(calls, outputs, strict=True)]
            kept = [GO] if evidence == "last turn" else history
            history = [GO] if evidence == "runs" else [*kept, say("assistant", *calls), *sent_back]
            for n, each in enumerate(calls if "runs" in evidence else (), 1):
                place = {"parent": agent, "start": number % 100 + n}
                spans.append(running(number + n, each["id"], each["name"], outputs[n - 1], each["arguments"], **place))
    (trace,) = traces(*spans)
    found = {
        span.name: [each.result and each.result.value for each in transcript.output_calls]
        for span, transcript in trace.transcripts.items()
        if span.kind == "generation"
    }
    assert found == expected
