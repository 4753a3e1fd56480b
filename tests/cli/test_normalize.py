import gzip
import json
import os
import pty
import select
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from spanform.cli import app

ROOT = Path(__file__).parents[2]
SPANFORM = [Path(sys.executable).with_name("spanform"), "normalize"]
SPANS = ROOT / "examples" / "openinference-openai.jsonl"
WITH_LOGS = [path for path in (ROOT / "tests/corpus/captures").glob("*.jsonl") if b"resourceLogs" in path.read_bytes()]
METRICS = (
    b'{"resourceMetrics":[{"scopeMetrics":[{"metrics":[{"name":"up","gauge":{"dataPoints":[{"asInt":"1"}]}}]}]}]}\n'
)


def normalize(*arguments):
    return CliRunner().invoke(app, ["normalize", *map(str, arguments)])


def piped(data, *arguments):
    return subprocess.run([*SPANFORM, *arguments], input=data, capture_output=True, check=True).stdout


def span_lines(output):
    return [line for line in output.splitlines() if line.startswith(b'{"resourceSpans"')]


@pytest.fixture
def apart(tmp_path):
    """The captures that have log records, as a file of spans and a file of logs."""
    lines = [line for path in WITH_LOGS for line in path.read_bytes().splitlines(keepends=True)]
    spans, logs = tmp_path / "spans.jsonl", tmp_path / "logs.jsonl"
    spans.write_bytes(b"".join(line for line in lines if b"resourceSpans" in line))
    logs.write_bytes(b"".join(line for line in lines if b"resourceLogs" in line))
    return spans, logs


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.jsonl")), ids=lambda path: path.stem)
def test_each_example_comes_out_with_its_conversation(example):
    result = normalize(example)
    assert (result.exit_code, result.stderr) == (0, "")
    assert len(result.stdout.splitlines()) == len(example.read_bytes().splitlines())
    assert all(key in result.stdout for key in ("gen_ai.input.messages", "gen_ai.output.messages", "spanform.source"))


def test_logs_are_joined_in_any_order_from_files_and_pipes(apart):
    spans, logs = apart
    expected = span_lines(normalize(logs, spans).stdout_bytes)
    assert expected != span_lines(normalize(spans).stdout_bytes)
    assert span_lines(normalize(spans, logs).stdout_bytes) == expected
    assert span_lines(normalize(logs, spans, logs).stdout_bytes) == expected
    assert span_lines(piped(spans.read_bytes() + logs.read_bytes(), "-")) == expected
    assert span_lines(piped(logs.read_bytes(), spans, "/dev/stdin")) == expected


def test_logs_are_joined_from_a_folder_of_compressed_files(apart, tmp_path):
    expected = span_lines(normalize(*apart).stdout_bytes)
    for path in apart:
        path.write_bytes(gzip.compress(path.read_bytes(), 1))
    assert span_lines(normalize(tmp_path).stdout_bytes) == expected
    assert normalize(tmp_path, "-o", tmp_path / "out.jsonl").exit_code == 0
    assert span_lines((tmp_path / "out.jsonl").read_bytes()) == expected


def test_logs_and_metrics_pass_through():
    logs = b'{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":{"stringValue":"started"}}]}]}]}\n'
    assert piped(logs + METRICS, "-") == logs + METRICS


def test_a_pipe_flows_before_it_ends():
    with subprocess.Popen([*SPANFORM, "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(SPANS.read_bytes())
        process.stdin.flush()
        assert select.select([process.stdout], [], [], 120)[0]
        assert b"spanform.source" in process.stdout.readline()


def test_a_bad_line_is_reported_once_and_the_rest_is_written(tmp_path):
    damaged, out = tmp_path / "damaged.jsonl", tmp_path / "out.jsonl"
    damaged.write_bytes(b'{"resourceLogs": [\n' + METRICS + b"[7]\n")
    result = normalize(damaged, "-o", out)
    assert (result.exit_code, out.read_bytes()) == (1, METRICS)
    assert [line.split(": ")[0] for line in result.stderr.splitlines()] == [f"{damaged}:1", f"{damaged}:3"]


def test_an_unreadable_file_is_exit_2_and_leaves_the_output_alone(tmp_path):
    out = tmp_path / "out.jsonl"
    out.write_text("earlier work")
    result = normalize(SPANS, tmp_path / "missing", "-o", out)
    assert (result.exit_code, result.stderr) == (2, f"spanform: {tmp_path}/missing: No such file or directory\n")
    assert out.read_text() == "earlier work"


def test_an_input_is_never_overwritten(tmp_path):
    path, link = tmp_path / "in.jsonl", tmp_path / "link.jsonl"
    path.write_bytes(METRICS)
    link.symlink_to(path)
    assert "is also an input" in normalize(path, "-o", link).stderr
    with path.open("rb") as stdin:
        assert subprocess.run([*SPANFORM, "-", "-o", path], stdin=stdin, capture_output=True).returncode == 2
    assert path.read_bytes() == METRICS


def test_a_closed_pipe_is_no_error_message():
    with subprocess.Popen([*SPANFORM, *[SPANS] * 50], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_progress_is_shown_on_a_terminal_and_stays_out_of_the_output():
    ours, theirs = pty.openpty()
    try:
        run = subprocess.run([*SPANFORM, SPANS], stdout=subprocess.PIPE, stderr=theirs, env={"TERM": "xterm"})
        assert select.select([ours], [], [], 60)[0]
        assert b"Normalizing" in os.read(ours, 10_000)
    finally:
        os.close(ours)
        os.close(theirs)
    assert run.stdout == normalize(SPANS).stdout_bytes


@pytest.mark.parametrize(
    ("name", "key"), [("io", "messages"), ("eval", "toolCalls"), ("tool-columns", "tool_calls"), ("chatml", "allTools")]
)
def test_other_formats_are_a_line_for_each_genai_span_and_obey_the_policy(tmp_path, name, key):
    example, config = ROOT / "examples" / "gemini-content-in-logs.jsonl", tmp_path / "config.yaml"
    config.write_text("redaction: {patterns: {city: 'Z.{1,7}rich'}}")
    plain, redacted = normalize(example, "--format", name), normalize(example, "--format", name, "--config", config)
    for result in (plain, redacted):
        assert [key in json.loads(line) for line in result.stdout.splitlines()] == [True, True]
        assert "get_weather" in result.stdout
    assert "Zürich" in plain.stdout
    assert "rich" not in redacted.stdout


def test_one_exporters_policy_can_be_tried_and_covers_logs(tmp_path):
    example, config = ROOT / "examples" / "gemini-content-in-logs.jsonl", tmp_path / "config.yaml"
    config.write_text("exporters: {otlp_http/apm: {endpoint: 'http://localhost:1', content: none}}")
    assert "Zürich" in normalize(example, "--config", config).stdout
    output = normalize(example, "--config", config, "--exporter", "otlp_http/apm").stdout
    assert "gen_ai.usage.input_tokens" in output
    assert "rich" not in output

    result = normalize(example, "--config", config, "--exporter", "apm")
    assert (result.exit_code, result.stderr) == (2, f"spanform: {config} has no exporter apm; it has otlp_http/apm\n")
