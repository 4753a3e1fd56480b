import re
from pathlib import Path

import pytest

from tests.support.calls import SUPPORT, TRACED_TWICE, chat, data_set, report_rows, saved
from tests.support.spans import CLIENT, Sent

PAGE = (Path(__file__).parents[2] / "docs" / "reports.md").read_text()


def test_a_line_is_flat_and_whole(tmp_path):
    details = {"gen_ai.response.id": "r1", "gen_ai.response.finish_reasons": ["stop"], "model": "iPhone"}
    root = Sent({"customer.id": 7, "user.id": "ann", "session.id": "s1"})
    path = saved(tmp_path / "f", root, chat(attributes=details, parent=1, start=0.25))
    (tmp_path / "c.yaml").write_text("dimensions: [customer.id, team, user]")
    [line] = data_set("calls", path, "-c", tmp_path / "c.yaml")
    assert line == {
        "trace_id": "07" * 16,
        "span_id": "0000000000000002",
        "parent_span_id": "0000000000000001",
        "response_id": "r1",
        "start_time": "2026-09-21T14:13:20.250000Z",
        "service": "shop",
        "provider": "openai",
        "model": "gpt-4o",
        "request_model": "gpt-4o",
        "operation": "chat",
        "status": "ok",
        "error_type": None,
        "finish_reason": "stop",
        "input_tokens": 1000,
        "cache_read_tokens": None,
        "cache_write_tokens": None,
        "output_tokens": 100,
        "reasoning_tokens": None,
        "cost_usd": 0.0035,
        "latency_ms": 1750.0,
        "first_chunk_ms": None,
        "user": "ann",
        "session": "s1",
        "customer.id": "7",
        "team": None,
    }
    section = PAGE.split("## A line for each call")[1].split("\n## ")[0]
    documented = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)))
    assert set(documented) == set(line) - {"customer.id", "team"}


@pytest.mark.parametrize("path", [SUPPORT, TRACED_TWICE], ids=["once", "twice"])
def test_the_lines_add_up_to_the_report(path):
    lines, [row] = data_set("calls", path), report_rows(path, "--by", "service")
    assert [line["status"] for line in lines].count("error") == 1
    assert len({line["span_id"] for line in lines}) == row["calls"] == 16
    for name in ("input_tokens", "cache_read_tokens", "output_tokens", "cost_usd"):
        assert sum(line[name] or 0 for line in lines) == pytest.approx(row[name])


def test_an_agent_is_a_call_only_if_no_other_span_has_its_tokens(tmp_path):
    agent = {"gen_ai.operation.name": "invoke_agent"}
    spans = chat(attributes=agent), chat(parent=1, end=1), chat(7, attributes=agent, kind=CLIENT, start=5, end=6)
    lines = data_set("calls", saved(tmp_path / "f", *spans))
    assert [(line["operation"], line["input_tokens"]) for line in lines] == [("chat", 1000), ("invoke_agent", 7)]


@pytest.mark.parametrize(
    ("policy", "user", "contact"),
    [
        ("redaction: {detectors: [email]}", "[EMAIL]", "write to [EMAIL]"),
        ("attributes: {drop: [user.*]}", None, "write to bo@example.com"),
        ("content: none", None, None),
    ],
)
def test_values_from_ancestors_pass_the_policy(tmp_path, policy, user, contact):
    root = Sent({"user.id": "ann@example.com", "note": "write to bo@example.com"})
    (tmp_path / "c.yaml").write_text(f"dimensions: [note]\n{policy}")
    [line] = data_set("calls", saved(tmp_path / "f", root, chat(parent=1)), "-c", tmp_path / "c.yaml")
    assert (line["user"], line["note"], line["model"], line["cost_usd"]) == (user, contact, "gpt-4o", 0.0035)
