"""The real process: nothing that it sends, stores, serves or prints has the marker."""

import json
import re

from spanform.otlp.json import parse_request, to_json
from spanform.otlp.values import attributes, key_values
from tests.support.content import (
    CAPTURES,
    CHAT,
    CORPUS,
    MARKER,
    ODD_SPANS,
    conversation,
    leaks,
    marked_requests,
    span_of,
    traces_of,
)
from tests.support.forked import run_command
from tests.support.service import Backend, Reply, Service, wait_until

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
            for capture in CAPTURES[::3]:
                for _, request in marked_requests(capture):
                    service.export(request)
            service.export(traces_of(*ODD_SPANS.values(), span_of(CHAT | {"gen_ai.request.model": MARKER}, number=2)))
            wait_until(lambda: b"[EMAIL]" in service.get("/metrics").body)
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
        done = run_command("normalize", "-", "--config", tmp_path / "config.yaml", "--format", form, input=lines)
        assert done.returncode == 0 and "[EMAIL]" in done.stdout, form
        assert not leaks(done.stdout + done.stderr), form


SAID = f"Jane has gout, write to {MARKER}"


def trace_of_a_failed_request():
    """In the order in which its spans end. Only the third is a GenAI span."""
    error = [("exception", {"exception.type": "ValidationError", "exception.message": SAID})]
    spans = [
        span_of({"db.system": "chroma", "db.query.text": SAID}, "query", [("db.query.result", {"document": "gout"})]),
        span_of({"url.full": f"https://jane:gout@llm.example/gout?to={MARKER}", "http.request.body": SAID}, "POST"),
        span_of(attributes(QUESTION.attributes) | {"gen_ai.request.user": MARKER}, f"Tell {{name}} that {SAID}"),
        span_of({"lmnr.span.input": json.dumps({"illness": "gout", "to": MARKER})}, "step"),
        span_of({"user.id": MARKER, "http.route": "/chat"}, f"POST /chat {MARKER}", error, status=SAID),
    ]
    for number, span in enumerate(spans):
        span.span_id = (number + 1).to_bytes(8)
        request = traces_of(span)
        request.resource_spans[0].resource.attributes.extend(key_values({"service.name": "care", "owner": MARKER}))
        yield request


def test_no_span_of_a_trace_leaks_though_each_comes_alone():
    failure = (CORPUS / "app" / "parse-failure.jsonl").read_bytes().splitlines()
    with Backend() as redacted, Backend() as bare:
        exporters = {
            "otlp_http/redacted": {"endpoint": redacted.http_url},
            "otlp_http/bare": {"endpoint": bare.http_url, "content": "none"},
        }
        with Service(config=REDACTION | {"exporters": exporters}) as service:
            for request in (*trace_of_a_failed_request(), *(parse_request("traces", line) for line in failure)):
                service.export(request)

    assert len(bare.spans()) == len(redacted.spans()) == 13
    assert not leaks(sent_to(redacted) + sent_to(bare))
    assert not re.search(rb"jane\.doe(@|%40)", sent_to(redacted))
    assert b"Jane has gout" in sent_to(redacted)
    assert not re.search(rb"(?i)gout|jane|Order 42", sent_to(bare))
    assert attributes(bare.spans()[4].attributes) == {"user.id": "[EMAIL]", "http.route": "/chat"}


def test_values_are_found_as_models_write_them():
    said = "_jane@example.com_\n2.4111 1111\t1111 1111\n\x1b[31m４１５-５５５-２６７１\x1b[0m <password>gout</password>"
    redaction = {"detectors": ["email", "phone", "payment_card"], "keys": ["password"]}
    with Backend() as backend, Service("--to", backend.http_url, config={"redaction": redaction}) as service:
        service.export(traces_of(span_of(CHAT | {"gen_ai.input.messages": conversation(said)})))
    [message] = json.loads(attributes(backend.spans()[0].attributes)["gen_ai.input.messages"])
    expected = "_[EMAIL]_\n2.[PAYMENT_CARD]\n\x1b[31m[PHONE]\x1b[0m <password>[REDACTED]</password>"
    assert message["parts"][0]["content"] == expected


def test_an_unmasked_copy_does_not_leave_with_no_policy_at_all():
    masked = {"llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": "__REDACTED__"}
    raw = {"openinference.span.kind": "LLM", "input.value": json.dumps([{"role": "user", "content": MARKER}])}
    with Backend() as backend, Service("--to", backend.http_url) as service:
        service.export(traces_of(span_of(masked | raw)))
    assert b"__REDACTED__" in sent_to(backend)
    assert not leaks(sent_to(backend))


def test_the_page_shows_no_span_or_resource_unredacted():
    with Service("--ui", config=REDACTION) as service:
        for request in trace_of_a_failed_request():
            service.export(request)
        trace = f"/ui/traces/{1:032x}"
        pages = [service.get(path) for path in ("/ui/traces", trace, *(f"{trace}/{n:016x}" for n in range(1, 6)))]
    assert {page.status for page in pages} == {200}
    assert b"[EMAIL]" in pages[-1].body
    assert not any(leaks(page.body) for page in pages)


def test_dimensions_stay_without_content_unless_they_are_an_address():
    root = span_of({"customer.name": "Miller and Sons Trading Company", "user.id": MARKER}, name="POST /chat")
    call = span_of(attributes(QUESTION.attributes))
    call.span_id, call.parent_span_id = b"the call", root.span_id
    config = {"content": "none", "dimensions": ["customer.name", "user"]}
    with Backend() as backend, Service("--to", backend.http_url, config=config) as service:
        service.export(traces_of(call, root))
    assert {attributes(span.attributes)["customer.name"] for span in backend.spans()} == {
        "Miller and Sons Trading Company"
    }
    assert not leaks(sent_to(backend))
