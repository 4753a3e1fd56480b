"""An application's span that looks like a model call, around the real one."""

import pytest

from spanform.otlp.json import to_json
from tests.support.calls import chat, report_rows, saved
from tests.support.ledger import Run
from tests.support.spans import Sent, answering, asking, enrich, forward, request_of

MODEL = {"app.model": "gpt-4o"}
IN_USERS_WORDS = MODEL | {"app.question": "Tide?", "app.answer": "Noon"}
LIKE_A_CALL = MODEL | {"app.prompt": "Tide?", "app.response": "Noon"}
WITH_COUNTS = LIKE_A_CALL | {"app.input_tokens": 1000, "app.output_tokens": 100}
SAID = {"gen_ai.input.messages": asking("Use the tables. Tide?"), "gen_ai.output.messages": answering("At noon.")}


def spans_around(handler, calls):
    inner = [chat(attributes=SAID, scope="sdk", id=n + 2, parent=1, start=n + 1, end=n + 2) for n in range(calls)]
    return [*inner, Sent(handler, id=1, end=9)]


@pytest.mark.parametrize("handler", [IN_USERS_WORDS, LIKE_A_CALL, WITH_COUNTS])
@pytest.mark.parametrize("calls", [1, 2])
@pytest.mark.parametrize("order", ["together", "children first", "handler first"])
def test_it_adds_no_call(handler, calls, order):
    spans, run = spans_around(handler, calls), Run()
    batches = [spans] if order == "together" else [[span] for span in spans[:: 1 if order == "children first" else -1]]
    for batch in batches:
        run.send(*batch)
    spend = run.spend
    assert (spend.calls, spend.input, spend.cost) == (calls, 1000 * calls, pytest.approx(0.0035 * calls))
    assert spend.without_usage == (handler is LIKE_A_CALL and order == "handler first")


def test_nor_when_the_forwarded_spans_are_read_again(tmp_path):
    request = request_of(*spans_around(LIKE_A_CALL, 2))
    request.ParseFromString(enrich(request.SerializeToString())[0])
    (tmp_path / "after").write_bytes(to_json(request))
    assert report_rows(tmp_path / "after") == report_rows(saved(tmp_path / "before", *spans_around({}, 2)))


def test_alone_it_is_a_call_only_in_a_models_words():
    assert forward(IN_USERS_WORDS) == IN_USERS_WORDS
    assert forward(LIKE_A_CALL)["spanform.warnings"] == ["usage.missing"]
