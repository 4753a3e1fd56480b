import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanform.otlp.values import key_values
from spanform.view.changes import attribute_changes
from spanform.view.totals import spend_by
from spanform.view.words import matches
from tests.support.view import awkward, call, chat, result, say, span, tool_run, traces

HELLO = [say("user", "Hello")], say("assistant", "Hi")


def outline(trace):
    return [(row.span.name.removeprefix("span "), row.depth) for row in trace.rows]


def test_the_tree_is_depth_first_and_by_time():
    (trace,) = traces(span(4, parent=2), span(3, parent=1), span(2, parent=1), span(1), span(5, parent=99))
    assert outline(trace) == [("1", 0), ("2", 1), ("4", 2), ("3", 1), ("5", 0)]


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 6)), min_size=1, max_size=12))
def test_every_span_gets_one_row_whatever_its_ids_say(ids):
    (trace,) = traces(*(span(own, parent=parent, start=place) for place, (own, parent) in enumerate(ids)))
    assert len({row.address for row in trace.rows}) == len(trace.rows) == len(ids)


def test_a_deep_trace_needs_no_recursion():
    (trace,) = traces(*(span(number, parent=number - 1) for number in range(1, 2001)))
    assert trace.rows[-1].depth == 1999


def test_spans_that_come_again_count_once():
    once = span(1, chat(*HELLO, tokens=(10, 2)))
    (trace,) = traces(once, once)
    assert (len(trace.spans), trace.spend.input) == (1, 10)


def test_totals_leave_roll_ups_out_and_say_what_has_no_price():
    agent = {"gen_ai.operation.name": "invoke_agent", "gen_ai.usage.input_tokens": 30, "gen_ai.usage.output_tokens": 5}
    (trace,) = traces(
        span(1, agent, millis=5000),
        span(2, chat(*HELLO, tokens=(10, 2)) | {"gen_ai.usage.cost": 0.5}, parent=1),
        span(3, chat(*HELLO, model="our-own", tokens=(20, 3)), parent=1),
    )
    assert [each.repeats for each in trace.spans] == ["roll-up", None, None]
    totals = {model: (spend.input, spend.cost, spend.priced) for model, spend in spend_by([trace], "model").items()}
    assert totals == {"gpt-5-mini": (10, 0.5, True), "our-own": (20, 0, False)}
    assert (trace.spend.tokens, trace.spend.unpriced) == (35, 1)


def test_the_preview_is_the_question():
    opening = [say("system", "Be brief"), say("user", "Where is\n  Oslo?")]
    asking = say("assistant", call("a", "atlas", city="Oslo"))
    later = chat([*opening, asking, result("a", "In NORWAY")], say("assistant", "Up north"))
    (trace,) = traces(span(1), span(2, chat(opening, asking), parent=1), span(3, later, parent=1))
    assert trace.preview == "Where is Oslo?"


@pytest.mark.parametrize(
    ("number", "opens_on", "message"),
    [
        (4, 3, "PaymentError: Card issuer declined the refund"),
        (5, 130, "RateLimitError: 429 Too many requests"),
        (9, 14, "boom"),
        (12, 1, "ValueError: the end"),
        (10, 3, ""),
    ],
)
def test_a_trace_opens_on_its_failure_or_else_on_its_final_answer(number, opens_on, message):
    trace = awkward(1, number)
    assert (int(trace.opening.address, 16), trace.error_summary) == (opens_on, message)


def test_the_failure_that_ended_the_trace_comes_before_one_that_was_caught():
    caught, step = span(2, parent=1, error="retried"), span(3, parent=1)
    (trace,) = traces(span(1), caught, step, span(4, parent=3, error="passed on"), span(5, parent=4, error=""))
    assert (trace.opening.span.name, trace.errors) == ("span 2", 3)
    (trace,) = traces(span(1, error="fatal"), step, span(4, parent=3, error="caught"), span(5, parent=1, error=""))
    assert (trace.opening.span.name, trace.error_summary) == ("span 5", "fatal")


def test_a_call_after_the_answer_that_the_root_gives_is_not_the_final_answer():
    agent = chat(*HELLO) | {"gen_ai.operation.name": "invoke_agent"}
    naming = chat([say("user", "Name this chat")], say("assistant", "A greeting"))
    (trace,) = traces(span(1, agent, millis=9000), span(2, chat(*HELLO), parent=1), span(3, naming, parent=1))
    assert trace.opening.span.name == "span 2"


@pytest.mark.parametrize(
    ("status", "raised", "summary"),
    [
        ("", {"exception.type": "KeyError"}, "KeyError"),
        ("KeyError", {"exception.type": "KeyError", "exception.message": "city"}, "KeyError: city"),
        ("Tool failed", {"exception.message": "disk full"}, "Tool failed: disk full"),
        ("OSError: disk full", {"exception.type": "OSError", "exception.message": "disk full"}, "OSError: disk full"),
        ("", {"exception.stacktrace": "TypeError: x is null\n    at run (a.js:1)"}, "TypeError: x is null"),
        (" ", {}, "No message was recorded."),
    ],
)
def test_the_message_is_found_in_the_status_or_the_exception(status, raised, summary):
    failed = span(1, error=status)
    failed.events.add(name="exception", attributes=key_values(raised))
    assert traces(failed)[0].error_summary == summary


@pytest.mark.parametrize("query", ["GPT-5-MINI-LATEST", "zürich", "東京", "🙂", 'say"hi"', "c:\\new", "atlas nested"])
def test_search_finds_the_requested_model_and_escaped_text(query):
    nested = json.dumps({"body": json.dumps({"text": 'Zürich 東京 🙂 say"hi" C:\\new\nnested'})})
    asked = chat(*HELLO, model="gpt-5-mini-latest") | {"gen_ai.response.model": "gpt-5-mini-2025-08-07"}
    (trace,) = traces(span(1, asked), span(2, tool_run("a", "atlas", {}, f"Got {nested}"), name="atlas"))
    assert matches(query, trace.search_text)
    assert not matches(f"{query} elsewhere", trace.search_text)


@pytest.mark.parametrize(
    ("key", "fates"),
    [
        ("input.value", ["removed"]),
        ("gen_ai.input.messages", ["written"]),
        ("acme.tenant", ["kept"]),
        ("gen_ai.usage.input_tokens", ["removed", "written"]),
    ],
)
def test_each_attribute_has_a_fate(key, fates):
    sent = {
        "openinference.span.kind": "LLM",
        "input.value": json.dumps({"messages": [{"role": "user", "content": "Hello"}]}),
        "gen_ai.usage.input_tokens": "7",
        "acme.tenant": 1,
    }
    changes = [change for change in attribute_changes(traces(span(1, sent))[0].root) if change.key == key]
    assert [(change.fate, change.rewritten) for change in changes] == [(fate, len(fates) == 2) for fate in fates]
