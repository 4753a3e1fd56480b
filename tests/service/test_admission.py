import http.client
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from spanform.otlp.signals import REQUEST_TYPES
from tests.support.service import Backend, Reply, Service, request_of, wait_until

LOGS = REQUEST_TYPES["logs"](resource_logs=[{"scope_logs": [{"log_records": [{}]}]}])


@pytest.mark.parametrize("compression", [grpc.Compression.NoCompression, grpc.Compression.Gzip])
def test_beyond_the_bound_spans_are_refused_with_a_delay_and_logs_still_get_in(compression):
    release = threading.Event()
    with (
        Backend(
            lambda received: None if received.signal == "logs" or release.wait(60) else Reply.unavailable()
        ) as backend,
        Service("--to", backend.http_url, config={"max_in_flight": "1MB"}) as service,
        ThreadPoolExecutor() as threads,
    ):
        larger_than_the_bound = threads.submit(
            service.export, request_of(1, padding=1_500_000), compression=compression
        )
        wait_until(lambda: backend.attempts)
        with pytest.raises(grpc.RpcError) as raised:
            service.export(request_of(1))
        assert raised.value.code() == grpc.StatusCode.UNAVAILABLE
        assert "google.rpc.retryinfo-bin" in dict(raised.value.trailing_metadata())
        reply = service.post(request_of(1))
        assert (reply.status, reply.headers["Retry-After"]) == (503, "1")
        assert service.post(LOGS).status == 200

        release.set()
        larger_than_the_bound.result()
        service.export(request_of(1))
        assert service.metric("spanform_requests_total", outcome="overloaded") == 2
        assert service.metric("spanform_in_flight_bytes") == 0


def test_stalled_uploads_keep_nobody_out_and_hold_bounded_memory():
    with Backend() as backend, Service("--to", backend.grpc_url, config={"max_in_flight": "1MB"}) as service:

        def stall(size):
            body = request_of(1, padding=size).SerializeToString()
            connection = http.client.HTTPConnection(service.http, timeout=60)
            headers = {"Content-Type": "application/x-protobuf", "Content-Length": str(len(body))}
            connection.request("POST", "/v1/traces", body[:size], headers)
            return connection, body[size:]

        def holds(size):
            return 0 <= service.metric("spanform_in_flight_bytes") - size < 200_000

        largest, rest = stall(3_000_000)
        wait_until(lambda: holds(3_000_000))
        oldest, _ = stall(900_000)
        wait_until(lambda: holds(3_900_000))
        service.export(request_of(1))
        assert service.post(request_of(1)).status == 200

        assert service.post(request_of(1, padding=950_000)).status == 200
        refusal = oldest.getresponse()
        assert (refusal.status, refusal.headers["Retry-After"]) == (503, "1")
        assert holds(3_000_000)

        largest.send(rest)  # it was only slow
        assert largest.getresponse().status == 200
        assert len(backend.spans()) == 4
        assert service.metric("spanform_in_flight_bytes") == 0


def test_a_request_that_would_time_out_in_line_is_refused_at_once():
    with (
        Backend() as backend,
        Service("--to", backend.grpc_url, config={"min_worker_request": 1}) as service,
        ThreadPoolExecutor() as threads,
    ):
        (worker,) = service.workers()
        worker.suspend()
        patient = threads.map(service.export, [request_of(1)] * 2)

        def is_refused():
            with pytest.raises(grpc.RpcError) as raised:
                service.export(request_of(1), timeout=1)
            return raised.value.code() == grpc.StatusCode.UNAVAILABLE

        try:
            wait_until(is_refused)
        finally:
            worker.resume()
        assert len(list(patient)) == len(backend.spans()) == 2


def test_a_slow_backend_gets_a_bounded_number_of_requests_at_once():
    release = threading.Event()
    with (
        Backend(lambda _: None if release.wait(60) else Reply.unavailable()) as backend,
        Service("--to", backend.http_url) as service,
        ThreadPoolExecutor(100) as threads,
    ):
        sent = threads.map(lambda _: wait_until(lambda: service.post(request_of(1)).status == 200), range(100))
        wait_until(lambda: len(backend.attempts) == 100)
        with pytest.raises(grpc.RpcError) as raised:
            service.export(request_of(1), timeout=2)
        release.set()
        assert "too much data is in flight" in raised.value.details()
        assert len(list(sent)) == len(backend.attempts) == 100
