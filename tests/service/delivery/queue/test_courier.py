"""What a queue keeps, what it drops, and that nothing in it holds up the rest."""

import time
from contextlib import contextmanager

import pytest
from grpc import StatusCode

from tests.support.delivery import LOGS, QUICK, arrived, ids_in, queued, wait_until_empty
from tests.support.service import Backend, Reply, request_of, wait_until

NOT_THE_DATAS_FAULT = {
    "http": [
        *(Reply(status=status) for status in (401, 403, 404, 405, 408, 415, 500, 507, 522)),
        Reply(status=307, headers={"Location": "/elsewhere/v1/traces"}),
        Reply(status=503, body=b"x" * 5_000_000),
        Reply(status=400, body=b"<html><head><title>400 The plain HTTP request was sent to HTTPS port</title>"),
        Reply.sign_in_page(),
    ],
    "grpc": [Reply(code) for code in StatusCode if code not in (StatusCode.OK, StatusCode.INVALID_ARGUMENT)],
}
BROKEN = Reply(StatusCode.INTERNAL, 500)


@pytest.fixture(scope="module", params=["http", "grpc"])
def running(request, tmp_path_factory):
    with (
        Backend(max_size=100_000) as backend,
        queued(backend, tmp_path_factory.mktemp("queue"), request.param, forward_headers=["x-tenant"]) as service,
    ):
        yield service, backend, request.param


@pytest.fixture
def shared(running):
    service, backend, _ = running
    backend.attempts.clear()
    backend.accepted.clear()
    yield service, backend
    backend.reply_with()
    wait_until_empty(service)


@contextmanager
def dropping(service, count, name="spanform_spans_dropped_total", **labels):
    before = service.metric(name, **labels)
    yield
    wait_until_empty(service)
    assert service.metric(name, **labels) - before == count


def test_an_answer_that_does_not_blame_the_data_is_tried_again_whole(shared, running):
    service, backend = shared
    replies = NOT_THE_DATAS_FAULT[running[2]]
    backend.reply_with(*replies)
    with dropping(service, 0):
        service.export(request_of(4))
    assert [received.request for received in backend.attempts] == [request_of(4)] * (len(replies) + 1)
    assert backend.requests() == [request_of(4)]


def test_what_the_backend_calls_invalid_is_dropped_and_counted(shared):
    service, backend = shared
    backend.reply_with(Reply(StatusCode.INVALID_ARGUMENT, 400))
    with dropping(service, 3, reason="invalid"):
        service.export(request_of(3))
    assert len(backend.attempts) == 1


def test_requests_that_always_fail_are_kept_and_shown_and_block_nothing(shared):
    service, backend = shared
    backend.respond = lambda received: BROKEN if ids_in(received.request)[0] <= 8 else None
    for first in range(1, 13):
        service.export(request_of(1, first))
    wait_until(lambda: service.metric("spanform_queue_requests") == 8)
    assert arrived(backend) == [9, 10, 11, 12]
    assert service.metric("spanform_queue_stalled_seconds") > 0

    backend.reply_with()
    wait_until_empty(service)
    assert arrived(backend) == list(range(1, 13))
    assert service.metric("spanform_queue_stalled_seconds") == 0


def test_the_parts_of_a_split_request_that_arrived_are_not_sent_again(shared):
    service, backend = shared
    backend.respond = lambda received: BROKEN if 3 in ids_in(received.request) else None
    service.export(request_of(4, padding=60_000))
    wait_until(lambda: sum(ids_in(received.request) == [3] for received in backend.attempts[:]) >= 3)
    wait_until(lambda: 4 in arrived(backend))
    backend.reply_with()
    wait_until_empty(service)
    assert arrived(backend) == [1, 2, 3, 4]


def test_logs_are_dropped_for_a_backend_that_takes_only_spans_but_kept_for_a_wrong_path(shared):
    service, backend = shared
    missing = Reply(StatusCode.UNIMPLEMENTED, 404)
    backend.respond = lambda _: missing
    with dropping(service, 2, "spanform_log_records_dropped_total", reason="unsupported"):
        service.export(LOGS)
        wait_until(lambda: len(backend.attempts) >= 6)
        assert service.metric("spanform_queue_requests") == 1
        backend.respond = lambda received: missing if received.signal == "logs" else None


def test_one_tenants_long_delay_holds_up_no_other(backend, tmp_path):
    backend.respond = lambda received: Reply.unavailable(3600) if received.headers["x-tenant"] == "red" else None
    with queued(backend, tmp_path, forward_headers=["x-tenant"]) as service:
        for first in range(1, 11):
            service.export(request_of(1, first), metadata=[("x-tenant", "red" if first <= 7 else "blue")])
        wait_until(lambda: service.metric("spanform_queue_requests") == 7)
    assert arrived(backend) == [8, 9, 10]
    assert len(backend.attempts) == 4  # red's delay is honoured for all of its requests


@pytest.mark.parametrize("transport", ["http", "grpc"])
def test_a_backend_that_is_slower_than_the_timeout_is_given_longer(backend, tmp_path, transport):
    backend.respond = lambda _: time.sleep(0.25)
    with queued(backend, tmp_path, transport, timeout="200ms") as service:
        service.export(request_of(1, 1))
        wait_until_empty(service)
        assert service.metric("spanform_export_failures_total") >= 1
        assert service.metric("spanform_spans_exported_total") == 1


def test_a_limit_on_retrying_is_kept_and_its_cost_counted(backend, tmp_path):
    backend.respond = lambda received: Reply.unavailable() if 1 in ids_in(received.request) else None
    with queued(backend, tmp_path, retry_on_failure=QUICK | {"max_elapsed_time": "100ms"}) as service:
        with dropping(service, 2, reason="unavailable"):
            service.export(request_of(2))
            service.export(request_of(3, 3))
        assert backend.requests() == [request_of(3, 3)]
