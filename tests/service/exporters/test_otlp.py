"""How a backend's answers are read, and what the sender hears of them."""

import base64
import email.utils
import json
import time

import grpc
import pytest
from google.rpc.error_details_pb2 import RetryInfo
from google.rpc.status_pb2 import Status
from grpc import StatusCode

from spanform.otlp.values import attributes
from spanform.service.protocol import partial_success
from tests.support.delivery import LOGS, QUICK, chat_of
from tests.support.service import Backend, Reply, Service, request_of

SIZE_LIMIT = 100_000

RETRYABLE = {
    "grpc": [
        *(Reply(StatusCode[name]) for name in ("CANCELLED", "DEADLINE_EXCEEDED", "ABORTED", "OUT_OF_RANGE")),
        *(Reply(StatusCode[name]) for name in ("UNAVAILABLE", "DATA_LOSS")),
        Reply(StatusCode.RESOURCE_EXHAUSTED, retry_after=0),
        Reply(StatusCode.RESOURCE_EXHAUSTED),
    ],
    "http": [
        *(Reply(status=status) for status in (429, 502, 503, 504)),
        Reply(status=503, body=b"x" * 5_000_000),
        Reply.sign_in_page(),
    ],
}
# As a gRPC code and as an HTTP status.
OF_THE_DATA = [(StatusCode.INVALID_ARGUMENT, 400), (StatusCode.RESOURCE_EXHAUSTED, 413)]
REPAIRABLE = [
    (StatusCode.UNAUTHENTICATED, 401),
    (StatusCode.PERMISSION_DENIED, 403),
    (StatusCode.UNIMPLEMENTED, 404),
    (StatusCode.INTERNAL, 500),
    (StatusCode.UNKNOWN, 408),
    (StatusCode.FAILED_PRECONDITION, 302),
]


@pytest.fixture(scope="module", params=["grpc", "http"])
def transport(request):
    return request.param


@pytest.fixture(scope="module")
def running(transport):
    with Backend(max_size=SIZE_LIMIT) as backend:
        exporter = {"endpoint": getattr(backend, f"{transport}_url"), "retry_on_failure": QUICK}
        with Service(config={"exporters": {f"otlp_{transport}": exporter}}) as service:
            yield service, backend


@pytest.fixture
def service(running):
    return running[0]


@pytest.fixture
def backend(running):
    backend = running[1]
    backend.attempts.clear()
    backend.accepted.clear()
    backend.reply_with()
    return backend


def test_retryable_answers_are_retried(service, backend, transport):
    backend.reply_with(*RETRYABLE[transport])
    service.export(request_of(2))
    assert (len(backend.attempts), len(backend.spans())) == (len(RETRYABLE[transport]) + 1, 2)


@pytest.mark.parametrize(("code", "status"), REPAIRABLE)
def test_the_sender_keeps_what_is_turned_down_for_a_fault_that_can_be_repaired(service, backend, code, status):
    backend.reply_with(*[Reply(code, status, headers={"Location": "/elsewhere/v1/traces"})] * 2)
    with pytest.raises(grpc.RpcError) as raised:
        service.export(request_of(1))
    reply = service.post(request_of(1))
    assert (raised.value.code(), reply.status, reply.headers["Retry-After"]) == (StatusCode.UNAVAILABLE, 503, "1")
    assert code.name in raised.value.details() or f"HTTP {status}" in raised.value.details()
    assert len(backend.attempts) == 2
    assert (service.post(request_of(1)).status, len(backend.spans())) == (200, 1)


@pytest.mark.parametrize(("code", "status"), OF_THE_DATA)
def test_a_fault_of_the_data_is_passed_upstream(service, backend, code, status):
    details = b"message larger than max" if status == 413 else b""
    backend.respond = lambda _: Reply(code, status, body=details)
    with pytest.raises(grpc.RpcError) as raised:
        service.export(request_of(1))
    reply = service.post(request_of(1))
    assert (raised.value.code(), reply.status) == (code, status)
    assert not raised.value.trailing_metadata()
    assert "Retry-After" not in reply.headers
    assert len(backend.attempts) == 2


def test_a_short_delay_is_waited_out(service, backend):
    times = []
    backend.respond = lambda _: times.append(time.monotonic()) or (Reply.unavailable(1) if len(times) == 1 else None)
    service.export(request_of(1))
    assert times[1] - times[0] >= 0.99


def test_a_delay_past_the_deadline_is_passed_upstream(service, backend):
    backend.respond = lambda _: Reply(StatusCode.RESOURCE_EXHAUSTED, 429, retry_after=90)
    with pytest.raises(grpc.RpcError) as raised:
        service.export(request_of(1))
    trailers = dict(raised.value.trailing_metadata())
    status = Status.FromString(trailers["grpc-status-details-bin"])
    assert (raised.value.code(), status.code) == (StatusCode.UNAVAILABLE, 14)
    assert RetryInfo.FromString(status.details[0].value).retry_delay.seconds == 90
    assert RetryInfo.FromString(trailers["google.rpc.retryinfo-bin"]).retry_delay.seconds == 90
    reply = service.post(request_of(1))
    assert (reply.status, reply.headers["Retry-After"], len(backend.attempts)) == (503, "90", 2)


def test_partial_success_is_passed_upstream_and_not_retried(service, backend):
    before = service.metric("spanform_spans_dropped_total", reason="partial_success")
    backend.respond = lambda _: Reply(body=partial_success("traces", 2, "too old").SerializeToString())
    assert service.export(request_of(5)) == partial_success("traces", 2, "too old")
    reply = service.post(
        b'{"resourceSpans":[{"scopeSpans":[{"spans":[{},{}]}]}]}', headers={"Content-Type": "application/json"}
    )
    assert json.loads(reply.body) == {"partialSuccess": {"rejectedSpans": "2", "errorMessage": "too old"}}
    assert len(backend.attempts) == 2
    assert service.metric("spanform_spans_dropped_total", reason="partial_success") - before == 4


def test_a_success_in_the_backends_own_style_is_a_success(service, backend):
    for content_type in ("application/json", "text/html"):
        backend.reply_with(Reply(body=b'["queued"]', headers={"Content-Type": content_type}))
        assert not service.export(request_of(1)).HasField("partial_success")


def test_a_request_past_the_backends_limit_is_split(service, backend):
    request = request_of(40, padding=10_000)
    assert not service.export(request).HasField("partial_success")
    assert backend.spans() == list(request.resource_spans[0].scope_spans[0].spans)
    assert {sent.resource_spans[0].resource == request.resource_spans[0].resource for sent in backend.requests()} == {
        True
    }


def test_only_a_span_that_is_too_large_and_cannot_be_shortened_is_lost(service, backend):
    request = request_of(5)
    request.resource_spans[0].scope_spans[0].spans[2].name = "x" * SIZE_LIMIT
    assert service.export(request).partial_success.rejected_spans == 1
    assert [int.from_bytes(span.span_id) for span in backend.spans()] == [1, 2, 4, 5]
    assert service.metric("spanform_spans_dropped_total", reason="too_large") == 1


def test_a_span_whose_image_is_too_large_arrives_with_its_digest_its_text_and_its_tokens(service, backend):
    image = base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 16_000).decode()
    question = "What is in this picture? " * 1000
    request = chat_of(question, {"type": "blob", "modality": "image", "mime_type": "image/png", "content": image})
    assert not service.export(request).HasField("partial_success")
    found = attributes(backend.spans()[0].attributes)
    text, picture = json.loads(found["gen_ai.input.messages"])[0]["parts"]
    assert (text["content"], picture["size"], found["gen_ai.usage.input_tokens"]) == (question, 4_096_008, 1200)
    assert "content.media_replaced" in found["spanform.warnings"]


def test_a_span_whose_text_is_too_large_arrives_with_as_much_as_fits(service, backend):
    before = service.metric("spanform_export_shortenings_total")
    assert not service.export(chat_of("A long story. " * 50_000)).HasField("partial_success")
    found = attributes(backend.spans()[0].attributes)
    assert SIZE_LIMIT / 3 < len(json.loads(found["gen_ai.input.messages"])[0]["parts"][0]["content"]) < SIZE_LIMIT
    assert "content.truncated" in found["spanform.warnings"]
    assert service.metric("spanform_export_shortenings_total") > before


def test_logs_are_acknowledged_when_the_backend_takes_only_traces(service, backend):
    backend.respond = lambda _: Reply(StatusCode.UNIMPLEMENTED, 404)
    assert [service.post(request).status for request in (request_of(1), LOGS)] == [503, 503]  # the path is wrong

    backend.reply_with(None, Reply(StatusCode.UNIMPLEMENTED, 405))
    service.export(request_of(1))
    assert service.export(LOGS).partial_success.rejected_log_records == 2
    assert service.metric("spanform_log_records_dropped_total", reason="unsupported") == 2


def test_http_forms_and_urls():
    with Backend() as backend:
        exporters = {
            "otlp_http/base": {"endpoint": f"{backend.http_url}/api/otel/"},
            "otlp_http/whole": {"traces_endpoint": f"{backend.http_url}/in/traces", "encoding": "json"},
            "otlp_http/far": {
                "endpoint": f"{backend.http_url}/far",
                "proxy_url": backend.http_url,
                "compression": "none",
                "signals": ["traces"],
            },
        }
        with Service(config={"exporters": exporters}) as service:
            service.export(request_of(2), compression=grpc.Compression.Gzip)
            service.export(LOGS)
            forms = {
                r.headers[":path"]: (r.headers["content-type"], r.headers.get("content-encoding"))
                for r in backend.accepted
            }
            assert forms == {
                "/api/otel/v1/traces": ("application/x-protobuf", "gzip"),
                "/api/otel/v1/logs": ("application/x-protobuf", "gzip"),
                "/in/traces": ("application/json", "gzip"),
                f"{backend.http_url}/far/v1/traces": ("application/x-protobuf", None),
            }
            assert backend.requests() == [request_of(2)] * 3

            in_two_minutes = email.utils.formatdate(time.time() + 120, usegmt=True)
            backend.respond = lambda _: Reply(status=503, headers={"Retry-After": in_two_minutes})
            assert 60 < int(service.post(LOGS).headers["Retry-After"]) <= 120

            too_large = Reply(status=400, body=b"http: request body too large")  # as the Collector words it
            backend.reply_with(too_large)
            assert service.post(LOGS).status == 200
            assert service.metric("spanform_export_splits_total") == 1
