"""Several exporters at once."""

import threading

import grpc
import pytest

from spanform.otlp.signals import REQUEST_TYPES
from tests.support.service import Backend, Reply, Service, request_of, wait_until

INVALID = Reply(grpc.StatusCode.INVALID_ARGUMENT, 400)
ONCE = {"retry_on_failure": {"enabled": False}}


@pytest.fixture
def primary():
    with Backend() as backend:
        yield backend


@pytest.fixture
def secondary():
    with Backend() as backend:
        yield backend


def serving(primary, secondary, first=None, second=None):
    exporters = {
        "otlp_grpc/primary": {"endpoint": primary.grpc_url, **(first or {})},
        "otlp_http/secondary": {"endpoint": secondary.http_url, **(second or {})},
    }
    return Service(config={"exporters": exporters})


def dropped(service, **labels):
    return service.metric("spanform_spans_dropped_total", **labels)


def test_a_permanent_error_is_a_partial_success_if_another_exporter_accepted(primary, secondary):
    with serving(primary, secondary, second=ONCE) as service:
        secondary.respond = lambda _: INVALID
        told = service.export(request_of(3)).partial_success
        assert (told.rejected_spans, told.error_message) == (3, "otlp_http/secondary: the backend answered HTTP 400")
        assert dropped(service, exporter="otlp_http/secondary", reason="invalid") == 3

        primary.respond = lambda _: INVALID
        assert service.post(request_of(4)).status == 400
        secondary.respond = lambda _: Reply.unavailable()
        assert service.post(request_of(5)).status == 503
        assert (dropped(service), service.metric("spanform_spans_received_total")) == (3, 3)
        assert service.metric("spanform_spans_refused_total", reason="invalid") == 4
        assert service.metric("spanform_spans_refused_total", reason="unavailable") == 5
        secondary.respond = lambda _: Reply(status=401)
        assert service.post(request_of(6)).status == 503


def test_an_optional_exporter_never_stalls_or_duplicates_the_primary(primary, secondary):
    back = threading.Event()
    secondary.respond = lambda _: None if back.wait(60) else Reply.unavailable()
    with serving(primary, secondary, second={"on_failure": "drop", "timeout": "2m", "compression": "none"}) as service:
        for number in range(40):
            service.export(request_of(1, number + 1, padding=1_000_000))
        assert (len(primary.attempts), secondary.accepted) == (40, [])
        overflow = dropped(service, exporter="otlp_http/secondary", reason="overloaded")
        assert 0 < overflow < 10

        back.set()
        assert service.stop() == 0
        assert len(secondary.spans()) == 40 - overflow


def test_an_optional_exporter_gets_only_what_is_acknowledged(primary, secondary):
    with serving(primary, secondary, ONCE, {"on_failure": "drop", **ONCE}) as service:
        primary.reply_with(Reply.unavailable(), None, INVALID)
        assert [service.post(request_of(1, first)).status for first in (1, 1, 2)] == [503, 200, 200]
        assert dropped(service, exporter="otlp_grpc/primary", reason="invalid") == 1
        wait_until(lambda: len(secondary.spans()) == 2)

        secondary.stop()
        service.export(request_of(7))
        wait_until(lambda: dropped(service, exporter="otlp_http/secondary", reason="unavailable") == 7)
        secondary.start()
    assert sorted(int.from_bytes(span.span_id) for span in secondary.spans()) == [1, 2]


def test_every_queue_has_room_before_any_exporter_is_sent_to(primary, secondary, tmp_path):
    secondary.respond = lambda _: Reply.unavailable()
    queue = {"sending_queue": {"directory": str(tmp_path), "queue_size": 2}}
    with serving(primary, secondary, ONCE, queue) as service:
        primary.reply_with(Reply.unavailable())
        assert service.post(request_of(1)).status == 503
        assert service.metric("spanform_queue_requests") == 0  # or the sender's retry would be queued twice

        assert [service.post(request_of(1, first)).status for first in (1, 2, 3)] == [200, 200, 503]
        assert len(primary.spans()) == 2
        assert service.metric("spanform_spans_refused_total", reason="queue_full") == 1


def test_what_no_exporter_takes_is_acknowledged_and_counted(primary, secondary):
    logs = REQUEST_TYPES["logs"](resource_logs=[{"scope_logs": [{"log_records": [{}, {}]}]}])
    with serving(primary, secondary, {"signals": ["traces"]}, {"signals": ["traces"], "spans": "genai"}) as service:
        assert not service.export(logs).HasField("partial_success")
        service.export(request_of(3))
        assert (len(primary.attempts), secondary.attempts) == (1, [])
        assert service.metric("spanform_log_records_dropped_total", reason="no_exporter") == 2
        assert dropped(service, exporter="otlp_http/secondary", reason="filtered") == 3
