"""No acknowledged span is lost. A retrying sender pushes 20,000 spans while something goes wrong."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import grpc
import pytest

from spanform.service.protocol import SERVICES
from tests.support.delivery import QUICK, ids_in, wait_until_empty
from tests.support.service import Backend, Reply, Service, is_alive, request_of, wait_until

SPANS, BATCH, SENDERS = 20_000, 100, 6
RETRYABLE = {grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.CANCELLED}


@cache
def batch(number):
    return request_of(BATCH, number * BATCH + 1).SerializeToString()


class Load:
    """Every other batch goes over HTTP. The last quarter is held back, so that the fault cannot be missed."""

    def __init__(self, service):
        self.acknowledged, self.refusals = [], []
        self._service = service
        self._finishing, self._abandoned = threading.Event(), False
        channel = grpc.insecure_channel(service.grpc, [("grpc.max_reconnect_backoff_ms", 200)])
        self._export = channel.unary_unary(f"/{SERVICES['traces'].name}/Export")
        self._threads = ThreadPoolExecutor(SENDERS)
        self._results = self._threads.map(self._send, range(SPANS // BATCH))

    def go_on(self):
        self._finishing.set()

    def finish(self):
        self.go_on()
        list(self._results)

    def abandon(self):
        self._abandoned = True
        self._finishing.set()
        self._threads.shutdown(cancel_futures=True)

    def ids(self):
        return {number * BATCH + offset + 1 for number in self.acknowledged[:] for offset in range(BATCH)}

    def _send(self, number):
        if number * BATCH >= SPANS * 3 / 4:
            self._finishing.wait()
        attempt = self._over_http if number % 2 else self._over_grpc
        wait_until(lambda: self._abandoned or attempt(batch(number)) or self.refusals.append(number), timeout=120)
        if not self._abandoned:
            self.acknowledged.append(number)

    def _over_grpc(self, payload):
        try:
            return self._export(payload, timeout=3) == b""
        except grpc.RpcError as error:
            assert error.code() in RETRYABLE
            return False

    def _over_http(self, payload):
        try:
            status = self._service.post(payload).status
        except OSError:
            return False
        assert status in (200, 503)
        return status == 200


def slowly(_):
    time.sleep(0.01)  # so that requests are in flight


@pytest.fixture
def backend():
    with Backend(slowly) as backend:
        yield backend


def serving(backend, transport="grpc", workers=1, **settings):
    exporter = {"endpoint": getattr(backend, f"{transport}_url"), "retry_on_failure": QUICK}
    exporters = {f"otlp_{transport}": exporter | settings}
    return Service(config={"workers": workers, "min_worker_request": 1, "exporters": exporters})


@contextmanager
def loaded(service, backend):
    """The block runs once traffic flows. After it, every span must be acknowledged and must arrive."""
    load = Load(service)
    try:
        wait_until(lambda: len(load.acknowledged) >= 10)
        yield load
        load.finish()
    finally:
        load.abandon()
    wait_until_empty(service)
    assert arrived(backend) == load.ids() == set(range(1, SPANS + 1))
    assert service.metric("spanform_spans_dropped_total") == 0
    wait_until(lambda: service.metric("spanform_in_flight_bytes") == 0)


@contextmanager
def under_load(backend, *args, **settings):
    with serving(backend, *args, **settings) as service, loaded(service, backend) as load:
        yield service, load


def arrived(backend):
    return set(ids_in(*backend.requests()))


@pytest.fixture(scope="module", params=["grpc", "http"])
def impatient(request):
    """One service for all faults of its backend, which soon passes them on to the sender."""
    settings = {"timeout": "300ms", "retry_on_failure": QUICK | {"max_elapsed_time": "100ms"}}
    with Backend() as backend, serving(backend, request.param, **settings) as service:
        yield service, backend


@contextmanager
def flowing(service, backend):
    backend.accepted.clear()
    backend.respond = slowly
    with loaded(service, backend) as load:
        load.refusals.clear()
        yield load


def test_backend_down(impatient):
    service, backend = impatient
    with flowing(*impatient) as load:
        backend.stop()
        load.go_on()
        wait_until(lambda: load.refusals)
        assert service.get("/readyz").status == 200
        backend.start()


def test_backend_slow(impatient):
    _, backend = impatient
    with flowing(*impatient) as load:
        backend.respond = lambda _: time.sleep(0.5) or Reply.unavailable()
        load.go_on()
        wait_until(lambda: load.refusals)
        backend.reply_with()


def test_backend_throttling(impatient):
    _, backend = impatient
    with flowing(*impatient) as load:
        delays = itertools.cycle([None, 0, None, 60])  # one that we wait out, and one that the sender must
        backend.respond = lambda _: (
            None if (delay := next(delays)) is None else Reply(grpc.StatusCode.RESOURCE_EXHAUSTED, 429, delay)
        )
        load.finish()
        assert load.refusals


def test_workers_killed(backend):
    with under_load(backend, workers=2) as (service, load):
        for worker in service.workers():
            worker.suspend()
        load.go_on()
        wait_until(lambda: service.metric("spanform_workers_busy") == 2)
        for worker in service.workers():
            worker.kill()
        wait_until(lambda: service.metric("spanform_worker_restarts_total", reason="died") == 2)
        wait_until(lambda: service.metric("spanform_workers") == 2)


def test_service_killed(backend):
    with under_load(backend) as (service, load):
        workers = service.workers()
        service.kill()
        assert load.ids() <= arrived(backend)
        wait_until(lambda: not any(map(is_alive, workers)))
        service.start()


def test_service_killed_with_a_queue(backend, tmp_path):
    backend.respond = lambda _: Reply.unavailable()
    with under_load(backend, sending_queue={"directory": str(tmp_path)}) as (service, _):
        service.kill()
        assert not arrived(backend)
        backend.respond = slowly
        service.start()
        wait_until(lambda: backend.accepted)
        service.kill()  # now also in the middle of delivering
        service.start()


def test_queue_full(backend, tmp_path):
    backend.respond = lambda _: Reply.unavailable()
    with under_load(backend, "http", sending_queue={"directory": str(tmp_path), "max_size": "200kB"}) as (service, _):
        wait_until(lambda: service.metric("spanform_requests_total", outcome="queue_full") > 20)
        backend.reply_with()


@pytest.mark.parametrize("queue", [False, True])
def test_sigterm_under_load(backend, tmp_path, queue):
    with under_load(backend, sending_queue={"enabled": queue, "directory": str(tmp_path)}) as (service, load):
        assert service.stop() == 0
        assert queue or load.ids() <= arrived(backend)
        service.start()
