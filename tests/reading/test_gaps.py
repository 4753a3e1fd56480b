"""Real captures whose log records are late, cut short or out of order."""

from pathlib import Path

import pytest

from spanform.files.requests import read_requests
from spanform.pipeline import read_spans
from spanform.reading import request as request_module
from spanform.reading.awaited import AwaitedLogs, LacksContentError
from spanform.reading.logs import content_records
from spanform.settings import CoreSettings

CAPTURES = Path(__file__).parents[1] / "corpus" / "captures"
WITH_LOGS = sorted(path.stem for path in CAPTURES.glob("*.jsonl") if b'"resourceLogs"' in path.read_bytes())
GAPS = {"input.logs_missing", "output.logs_missing", "output.incomplete"}


def capture(name):
    """All its spans as one request, and its records by span."""
    payload, logs = b"", {}
    for found in read_requests(CAPTURES / f"{name}.jsonl"):
        if found.signal == "traces":
            payload += found.request.SerializeToString()
        elif found.signal == "logs":
            for origin, record in content_records(found.request):
                logs.setdefault(origin.key, []).append(record)
    return payload, logs


def readings(payload, logs, awaited=None):
    return [reading for _, reading in read_spans(payload, CoreSettings(), logs, awaited=awaited).spans]


def gaps(payload, logs):
    return [code for reading in readings(payload, logs) for code in reading.warnings if code in GAPS]


@pytest.mark.parametrize("name", WITH_LOGS)
def test_a_whole_capture_is_neither_marked_nor_waited_for(name):
    payload, logs = capture(name)
    assert gaps(payload, logs) == []
    assert readings(payload, logs, AwaitedLogs()) == readings(payload, logs)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("otel-gemini.history", "output.incomplete"),
        ("oteljs-openai-responses.history", "output.incomplete"),
        ("otel-openai.history", "output.logs_missing"),
        ("otel-bedrock.history", "output.logs_missing"),
    ],
)
def test_without_its_last_record_a_call_is_waited_for_or_marked(name, expected):
    payload, logs = capture(name)
    cut = {key: records[:-1] for key, records in logs.items()}
    assert gaps(payload, cut) == [expected]
    with pytest.raises(LacksContentError) as raised:
        readings(payload, cut, AwaitedLogs())
    assert [origin.key for origin in raised.value.lacking.spans] == list(logs)


def test_batches_that_overtook_each_other_are_read_in_the_sdks_order():
    payload, logs = capture("otel-gemini.history")
    overtaken = {key: records[-1:] + records[:-1] for key, records in logs.items()}
    assert readings(payload, overtaken) == readings(payload, logs)


@pytest.mark.interpreted
def test_while_a_record_is_late_only_its_own_span_is_read(monkeypatch):
    payload, logs = capture("otel-openai.weather")
    others, _ = capture("openinference-openai.weather")
    late = list(logs)[-1]
    read, real = [], request_module.read_in_history
    monkeypatch.setattr(request_module, "read_in_history", lambda span, *rest: read.append(span) or real(span, *rest))
    with pytest.raises(LacksContentError):
        readings(others + payload, logs | {late: logs[late][:-1]}, AwaitedLogs())
    assert [span.trace_id + span.span_id for span in read] == [late]
