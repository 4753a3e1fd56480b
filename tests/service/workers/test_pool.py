"""Workers that die, hang or fail, brought about by a fault planted in the real worker process."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import grpc
import pytest

from tests.support.service import Backend, Service, request_of, wait_until

FAULTS = """
import os, sys, time
if "spanform.service.workers" in sys.orig_argv:
    from spanform.service.workers import job

    def process(signal, payload, *rest, real=job.process, **options):
        if b"fault:crash" in payload:
            os._exit(1)
        if b"fault:hang" in payload:
            time.sleep(120)
        if b"fault:raise" in payload:
            raise KeyError("a private prompt")
        return real(signal, payload, *rest, **options)

    job.process = process
"""


def only_workers(*arguments, config=None, **options):
    return Service(*arguments, config={"min_worker_request": 1, **(config or {})}, **options)


@pytest.fixture
def faulty(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(FAULTS)
    return {"PYTHONPATH": str(tmp_path)}


@pytest.fixture
def backend():
    with Backend() as backend:
        yield backend


@pytest.mark.parametrize(("fault", "restarts"), [("crash", 2), ("raise", 0)])
def test_a_request_that_cost_two_workers_goes_on_unenriched(backend, faulty, fault, restarts):
    poison = request_of(3, service=f"fault:{fault}")
    with only_workers("--to", backend.http_url, env=faulty) as service:
        for request in (poison, poison, request_of(1)):
            service.export(request)
        assert backend.requests() == [poison, poison, request_of(1)]
        assert service.metric("spanform_worker_restarts_total", reason="died") == restarts
        assert service.metric("spanform_spans_failed_total", reason="poison") == 6
        assert "private" not in service.log


def test_hangs_add_up_over_the_retries_of_an_impatient_sender(backend, faulty):
    poison = request_of(1, service="fault:hang")
    with only_workers("--to", backend.grpc_url, config={"worker_timeout": "2s"}, env=faulty) as service:

        def is_accepted():
            with suppress(grpc.RpcError):
                return service.export(poison, timeout=0.5) is not None

        wait_until(is_accepted)
        assert backend.requests()[-1] == poison
        assert service.metric("spanform_worker_restarts_total", reason="hung") == 2


def test_copies_that_already_wait_for_a_worker_cost_no_third_one(backend, faulty):
    poison = request_of(1, service="fault:hang")
    with only_workers("--to", backend.grpc_url, config={"worker_timeout": "1s"}, env=faulty) as service:
        with ThreadPoolExecutor() as threads:
            list(threads.map(lambda request: service.export(request, timeout=120), [poison] * 4))
        assert backend.requests() == [poison] * 4
        assert service.metric("spanform_worker_restarts_total", reason="hung") == 2


def test_poison_never_bypasses_a_content_policy(backend, faulty):
    poison = request_of(2, service="fault:raise")
    with only_workers("--to", backend.grpc_url, config={"content": "none"}, env=faulty) as service:
        assert service.post(poison).status == 500
        assert service.metric("spanform_spans_refused_total", reason="poison") == 2
    assert backend.attempts == []

    exporters = {
        "otlp_grpc": {"endpoint": backend.grpc_url},
        "otlp_http": {"endpoint": backend.http_url, "content": "none"},
    }
    with only_workers(config={"exporters": exporters}, env=faulty) as service:
        assert service.export(poison).partial_success.rejected_spans == 2
        assert service.metric("spanform_spans_dropped_total", exporter="otlp_http", reason="poison") == 2
    assert [":path" in received.headers for received in backend.attempts] == [False]


def test_one_connection_keeps_all_workers_busy(backend):
    with only_workers("--to", backend.grpc_url, "--workers", "3") as service, ThreadPoolExecutor() as threads:
        for worker in service.workers():
            worker.suspend()
        sent = threads.map(service.export, [request_of(1)] * 3)
        try:
            wait_until(lambda: service.metric("spanform_workers_busy") == 3)
        finally:
            for worker in service.workers():
                worker.resume()
        assert len(list(sent)) == len(backend.spans()) == 3


def test_a_small_request_needs_no_worker(backend):
    with Service("--to", backend.grpc_url) as service:
        for worker in service.workers():
            worker.suspend()
        try:
            service.export(request_of(1))
        finally:
            for worker in service.workers():
                worker.resume()
        assert backend.requests() == [request_of(1)]


def test_a_worker_imports_nothing_of_the_front_process():
    code = "import sys, spanform.service.workers.__main__, spanform.service.workers.job; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "spanform.pipeline" in modules
    assert not {"grpc", "aiohttp", "typer", "prometheus_client", "spanform.config"} & set(modules)
