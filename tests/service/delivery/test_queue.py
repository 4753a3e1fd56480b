import resource
import shutil
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import grpc
import psutil
import pytest

from spanform.config import ConfigError
from spanform.service.delivery.store import Store
from tests.support.service import Backend, Reply, Service, request_of, wait_until

FORMAT_1 = Path(__file__).with_name("queue-format-1.sqlite")


@pytest.fixture
def backend():
    with Backend() as backend:
        yield backend


def queued(backend, directory, **settings):
    exporter = {"endpoint": backend.http_url, "sending_queue": {"directory": str(directory), "num_consumers": 1}}
    return Service(config={"exporters": {"otlp_http/main": exporter | settings}})


def test_a_queue_of_format_1_is_delivered(backend, tmp_path):
    shutil.copy(FORMAT_1, tmp_path / "otlp_http+main.sqlite")
    with queued(backend, tmp_path) as service:
        wait_until(lambda: service.metric("spanform_queue_requests") == 0)
        assert service.metric("spanform_queue_size_bytes") == 0
    traces, logs = backend.accepted
    assert (traces.request, traces.headers["x-tenant"]) == (request_of(2), "red")
    assert logs.request.resource_logs[0].scope_logs[0].log_records[0].body.string_value == "hello"


def test_a_file_that_cannot_be_a_queue_is_refused_and_left_alone(tmp_path):
    newer, foreign, junk, used = (tmp_path / name for name in ("newer", "foreign", "junk", "used"))
    shutil.copy(FORMAT_1, newer)
    for path, statement in ((newer, "PRAGMA user_version = 2"), (foreign, "CREATE TABLE t (x)")):
        with closing(sqlite3.connect(path)) as database:
            database.execute(statement)
    junk.write_text("not a database, but somebody's notes" * 10)
    for path, message in ((newer, "has format 2"), (foreign, "not a spanform queue"), (junk, "not a database")):
        before = path.read_bytes()
        with pytest.raises(ConfigError, match=message):
            Store(path)
        assert path.read_bytes() == before
    with closing(Store(used)), pytest.raises(ConfigError, match="another process uses it"):
        Store(used)


def test_passed_on_headers_reach_the_disk_and_configured_ones_do_not(backend, tmp_path):
    backend.respond = lambda _: Reply.unavailable()
    with queued(backend, tmp_path, headers={"x-api-key": "our-key"}, forward_headers=["x-tenant"]) as service:
        service.export(request_of(1), metadata=[("x-tenant", "their-key"), ("x-other", "not-listed")])
        assert service.stop() == 0
        on_disk = b"".join(path.read_bytes() for path in tmp_path.iterdir())
        assert [text in on_disk for text in (b"their-key", b"our-key", b"not-listed")] == [True, False, False]
        assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {0o600}

        backend.reply_with()
        service.start()
        wait_until(lambda: backend.accepted)
        assert [backend.accepted[0].headers[name] for name in ("x-tenant", "x-api-key")] == ["their-key", "our-key"]


def test_what_cannot_be_delivered_is_counted_and_blocks_nothing(backend, tmp_path):
    answers = {1: Reply(grpc.StatusCode.INVALID_ARGUMENT, 400), 2: Reply.unavailable()}
    backend.respond = lambda received: answers.get(len(received.request.resource_spans[0].scope_spans[0].spans))
    with queued(backend, tmp_path, retry_on_failure={"max_elapsed_time": "300ms"}) as service:
        for count in (1, 2, 3):
            service.export(request_of(count))
        wait_until(lambda: service.metric("spanform_queue_requests") == 0)
        assert service.metric("spanform_spans_dropped_total", reason="invalid") == 1
        assert service.metric("spanform_spans_dropped_total", reason="unavailable") == 2
        assert backend.requests() == [request_of(3)]


@pytest.mark.skipif(not psutil.LINUX, reason="limits another process's file size")
def test_a_full_disk_refuses_retryably_and_the_queue_still_empties(backend, tmp_path):
    backend.respond = lambda _: Reply.unavailable()
    with queued(backend, tmp_path, retry_on_failure={"max_interval": "100ms"}) as service:
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (500_000, 500_000))
        replies = [service.post(request_of(1, first, padding=100_000)) for first in range(1, 8)]
        assert [reply.status for reply in replies] == [200] * 4 + [503] * 3
        assert replies[-1].headers["Retry-After"] == "1"
        assert service.metric("spanform_spans_refused_total", reason="disk_error") == 3

        backend.reply_with()
        wait_until(lambda: service.post(request_of(1, 5, padding=100_000)).status == 200)
        wait_until(lambda: service.metric("spanform_queue_requests") == 0)
    assert [int.from_bytes(span.span_id) for span in backend.spans()] == [1, 2, 3, 4, 5]
