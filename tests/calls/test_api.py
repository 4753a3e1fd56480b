from datetime import UTC, datetime
from pathlib import Path

import pytest

import spanform
from tests.support.calls import SUPPORT, TRACED_TWICE, chat, data_set, saved
from tests.support.spans import asking

WITH_LOGS = Path(__file__).parents[2] / "examples" / "gemini-content-in-logs.jsonl"


def test_read_gives_the_lines_of_the_command_and_their_conversations():
    calls = list(spanform.read(str(TRACED_TWICE)))
    assert [call.to_dict() for call in calls] == data_set("calls", TRACED_TWICE)
    assert [message.role for message in calls[0].messages] == ["system", "user", "assistant"]
    assert len(calls[0].tool_definitions) == 1


def test_read_takes_several_files_and_joins_logs():
    calls = [call for call in spanform.read([SUPPORT, WITH_LOGS], dimensions=["team"]) if not call.dimensions["team"]]
    assert [call.messages[-1].source for call in calls] == ["output", "output"]


def test_spans_with_the_same_ids_and_start_are_two_calls_if_they_end_apart(tmp_path):
    spans = [chat(attributes={"gen_ai.input.messages": asking(f"Wait {end}")}, id=1, end=end) for end in (1, 2, 2)]
    calls = spanform.read(saved(tmp_path / "f", *spans))
    assert [call.messages[0].parts[0].text for call in calls] == ["Wait 1", "Wait 2"]


def test_a_configuration_gives_prices_and_a_policy(tmp_path):
    config = tmp_path / "c.yaml"
    config.write_text("content: none\nprices: [{model: '*', input: 1, output: 1}]")
    first = next(spanform.read(SUPPORT, config=config))
    assert (first.messages, first.tool_definitions) == ([], [])
    assert first.cost_usd == spanform.price(first.usage, config=config)
    assert first.cost_usd == pytest.approx((first.usage.input_tokens + first.usage.output_tokens) / 1e6)


def test_a_bad_line_is_a_warning_and_no_span_an_error(tmp_path):
    path = saved(tmp_path / "f", chat())
    path.write_text(path.read_text() + "{oops\n")
    with pytest.warns(UserWarning, match="f:2: not JSON"):
        assert len(list(spanform.read(path))) == 1
    path.write_text("a,b\n")
    with pytest.raises(ValueError, match="a CSV table"), pytest.warns(UserWarning):
        list(spanform.read(path))


def test_price_follows_the_date_and_knows_what_it_does_not_know():
    usage = spanform.Usage(1000, 100, provider="openai", model="o3")  # it became 80% cheaper in June 2025
    assert (spanform.price(usage, at=datetime(2025, 5, 1, tzinfo=UTC)), spanform.price(usage)) == (0.014, 0.0028)
    assert spanform.price(spanform.Usage(1, 1, model="ours")) is spanform.price(None) is None
    with pytest.raises(TypeError, match="normalize_usage"):
        spanform.price({"usage": {}})
