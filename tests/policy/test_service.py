"""The real process: nothing that it sends, stores, serves or prints has the marker."""

import subprocess

from spanform.otlp.json import to_json
from spanform.otlp.values import attributes
from tests.support.content import (
    CAPTURES,
    CHAT,
    MARKER,
    ODD_SPANS,
    conversation,
    leaks,
    marked_requests,
    span_of,
    traces_of,
)
from tests.support.service import SPANFORM, Backend, Reply, Service, wait_until

REDACTION = {"redaction": {"detectors": ["email"]}}
QUESTION = span_of(CHAT | {"gen_ai.input.messages": conversation(f"Ask {MARKER}"), "gen_ai.usage.input_tokens": 12})


def sent_to(backend):
    return b"".join(received.body for received in backend.attempts)


def test_the_marker_leaves_by_no_way(tmp_path):
    with Backend() as dropped, Backend() as kept, Backend() as unrestricted, Backend() as down:
        down.respond = lambda received: Reply.unavailable()
        exporters = {
            "otlp_http/dropped": {"endpoint": dropped.http_url},
            "otlp_http/kept": {"endpoint": kept.http_url, "originals": "keep"},
            "otlp_http/unrestricted": {"endpoint": unrestricted.http_url, "content": "full"},
            "otlp_http/queued": {
                "endpoint": down.http_url,
                "compression": "none",
                "sending_queue": {"directory": str(tmp_path / "queue")},
            },
            "file/copy": {"path": str(tmp_path / "copy.jsonl")},
        }
        with Service(config=REDACTION | {"exporters": exporters}) as service:
            for capture in CAPTURES:
                for _, request in marked_requests(capture):
                    service.export(request)
            service.export(traces_of(*ODD_SPANS.values(), span_of(CHAT | {"gen_ai.request.model": MARKER})))
            metrics = service.get("/metrics").body
            wait_until(lambda: down.attempts)
            service.kill()
            assert not leaks(service.log + service.output)

        assert leaks(sent_to(unrestricted))
        assert len(dropped.spans()) == len(kept.spans()) == len(unrestricted.spans())
        queue = b"".join(path.read_bytes() for path in (tmp_path / "queue").rglob("*") if path.is_file())
        for data in (
            sent_to(dropped),
            sent_to(kept),
            sent_to(down),
            queue,
            (tmp_path / "copy.jsonl").read_bytes(),
            metrics,
        ):
            assert b"[EMAIL]" in data
            assert not leaks(data)


def test_conversations_go_to_one_backend_and_only_figures_to_another():
    with Backend() as llm, Backend() as apm:
        exporters = {
            "otlp_http/llm": {"endpoint": llm.http_url, "spans": "genai"},
            "otlp_http/apm": {"endpoint": apm.http_url, "content": "none"},
        }
        with Service(config={"exporters": exporters}) as service:
            service.export(traces_of(span_of({"url.path": "/"}, name="GET /", number=2), QUESTION))
            assert service.metric("spanform_spans_normalized_total") == 1

        [chat] = llm.spans()
        assert MARKER in attributes(chat.attributes)["gen_ai.input.messages"]
        assert [span.name for span in apm.spans()] == ["GET /", "chat"]
        figures = attributes(apm.spans()[1].attributes)
        assert figures == {key: value for key, value in attributes(chat.attributes).items() if "messages" not in key}
        assert figures["gen_ai.usage.cost"] > 0


def test_the_console_is_redacted_too():
    with Service(config=REDACTION) as service:
        service.export(traces_of(QUESTION))
        wait_until(lambda: "Ask [EMAIL]" in service.output)
        assert not leaks(service.output)


def test_the_same_rules_apply_to_a_file(tmp_path):
    (tmp_path / "config.yaml").write_text("redaction: {detectors: [email]}\noriginals: keep\n")
    requests = [request for capture in CAPTURES[::10] for _, request in marked_requests(capture)]
    lines = b"\n".join(map(to_json, [*requests, traces_of(*ODD_SPANS.values())]))
    for form in ("otlp", "io", "eval", "tool-columns", "chatml"):
        command = [SPANFORM, "normalize", "-", "--config", tmp_path / "config.yaml", "--format", form]
        done = subprocess.run(command, input=lines, capture_output=True, check=True)
        assert b"[EMAIL]" in done.stdout, form
        assert not leaks(done.stdout + done.stderr), form
