import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanform.view.changes import attribute_changes
from spanform.view.traces import spend_by_model
from tests.support.view import call, chat, result, say, span, traces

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
    totals = {model: (spend.input, spend.cost, spend.priced) for model, spend in spend_by_model([trace]).items()}
    assert totals == {"gpt-5-mini": (10, 0.5, True), "our-own": (20, 0, False)}
    assert (trace.spend.tokens, trace.spend.unpriced) == (35, 1)


def test_the_preview_is_the_question_and_the_longest_conversation_opens_first():
    opening = [say("system", "Be brief"), say("user", "Where is\n  Oslo?")]
    asking = say("assistant", call("a", "atlas", city="Oslo"))
    later = chat([*opening, asking, result("a", "In NORWAY")], say("assistant", "Up north"))
    (trace,) = traces(span(1), span(2, chat(opening, asking), parent=1), span(3, later, parent=1))
    assert trace.preview == "Where is Oslo?"
    assert trace.fullest.span.name == "span 3"
    assert trace.search_text.count("be brief") == 1
    assert all(word in trace.search_text for word in ("atlas", "in norway", "gpt-5-mini", trace.id))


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
