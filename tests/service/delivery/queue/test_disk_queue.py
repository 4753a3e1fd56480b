"""What is on disk, and what is left there."""

import resource
import shutil
import stat

import psutil
import pytest

from tests.support.delivery import FORMAT_1, arrived, chat_of, on_disk, queued, wait_until_empty
from tests.support.service import Reply, Service, request_of, wait_until

FILE = "otlp_http+main.sqlite"


def test_a_queue_of_format_1_is_delivered_whole_and_leaves_nothing_behind(backend, tmp_path):
    shutil.copy(FORMAT_1, tmp_path / FILE)
    assert b"delivered long ago" in on_disk(tmp_path)
    backend.reply_with()
    with queued(backend, tmp_path) as service:
        wait_until_empty(service)
        assert service.metric("spanform_queue_size_bytes") == service.metric("spanform_queue_repairs_total") == 0
    red, blue, chat = (received for received in backend.accepted if received.signal == "traces")
    assert (red.request, red.headers["x-tenant"]) == (request_of(2), "red")
    assert (blue.request, blue.headers["x-tenant"]) == (request_of(3, 3, padding=3000), "blue")
    assert b"Write to ada@example.com" in chat.body
    assert backend.requests("logs")[0].resource_logs[0].scope_logs[0].log_records[0].body.string_value == "hello"
    assert [text for text in (b"long ago", b"ada@", b"blue", b"/cart") if text in on_disk(tmp_path)] == []


def test_what_was_queued_under_a_looser_policy_leaves_under_the_present_one(backend, tmp_path):
    shutil.copy(FORMAT_1, tmp_path / FILE)
    with queued(backend, tmp_path) as service:
        service.export(chat_of("Write to bob@example.com", first=7))
    backend.reply_with()
    with queued(backend, tmp_path, spans="genai", top_level={"redaction": {"detectors": ["email"]}}) as service:
        wait_until_empty(service)
        assert service.metric("spanform_spans_dropped_total", reason="filtered") == 5
    assert arrived(backend) == [6, 7]
    assert all(b"Write to [EMAIL]" in request.SerializeToString() for request in backend.requests())


def test_passed_on_headers_reach_the_disk_and_configured_ones_do_not(backend, tmp_path):
    with queued(backend, tmp_path, headers={"x-api-key": "our-key"}, forward_headers=["x-tenant"]) as service:
        service.export(request_of(1), metadata=[("x-tenant", "their-key"), ("x-other", "not-listed")])
        assert service.stop() == 0
        assert [text in on_disk(tmp_path) for text in (b"their-key", b"our-key", b"not-listed")] == [True, False, False]
        assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {0o600}

        backend.reply_with()
        service.start()
        wait_until(lambda: backend.accepted)
        assert [backend.accepted[0].headers[name] for name in ("x-tenant", "x-api-key")] == ["their-key", "our-key"]


def test_delivered_prompts_and_keys_are_gone_from_the_disk(backend, tmp_path):
    with queued(backend, tmp_path, consumers=4, forward_headers=["x-key"]) as service:
        service.export(chat_of("stuck"))
        for number in range(2, 42):
            service.export(chat_of("a prompt " * number**2, first=number), metadata=[("x-key", f"sk-live-{number}")])
        assert on_disk(tmp_path).count(b"sk-live") >= 40

        backend.respond = lambda received: Reply(status=500) if b"stuck" in received.body else None
        wait_until(lambda: service.metric("spanform_queue_requests") == 1)
        assert on_disk(tmp_path).count(b"a prompt") < 500  # of 24,000: one page may have a stale corner

        backend.reply_with()
        wait_until_empty(service)
        assert [text for text in (b"a prompt", b"sk-live", b"stuck") if text in on_disk(tmp_path)] == []


@pytest.mark.skipif(not psutil.LINUX, reason="limits another process's file size")
def test_a_full_disk_refuses_retryably_and_the_queue_still_empties(backend, tmp_path):
    with queued(backend, tmp_path) as service:
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (500_000, 500_000))
        replies = [service.post(request_of(1, first, padding=100_000)) for first in range(1, 8)]
        assert [reply.status for reply in replies] == [200] * 4 + [503] * 3
        assert replies[-1].headers["Retry-After"] == "1"
        assert service.metric("spanform_spans_refused_total", reason="disk_error") == 3

        backend.reply_with()
        wait_until(lambda: service.post(request_of(1, 5, padding=100_000)).status == 200)
        wait_until_empty(service)
    assert arrived(backend) == [1, 2, 3, 4, 5]


def test_a_zeroed_page_costs_only_the_request_on_it(backend, tmp_path):
    with queued(backend, tmp_path) as service:
        for number in range(1, 11):
            service.export(chat_of(f"question {number}. " * 2000, first=number))
        assert service.stop() == 0
        page = (tmp_path / FILE).read_bytes().index(b"question 4. " * 330) // 4096 + 2
        with (tmp_path / FILE).open("r+b") as file:
            file.seek(page * 4096)
            file.write(bytes(4096))

        backend.reply_with()
        service.start()
        service.export(request_of(1, 11))
        wait_until_empty(service)
        assert service.metric("spanform_spans_dropped_total", reason="damaged") == 1
        assert service.metric("spanform_queue_repairs_total", reason="damaged") == 1
        (set_aside,) = service.events("damaged requests set aside")
    assert arrived(backend) == [1, 2, 3, *range(5, 12)]
    with open(set_aside["file"], "rb") as file:
        assert b"question 4." in file.read()
    assert b"question 5." not in on_disk(tmp_path)


def test_a_deleted_file_is_written_again_with_all_that_it_held(backend, tmp_path):
    with queued(backend, tmp_path / "queue") as service:
        service.export(request_of(1, 1))
        shutil.rmtree(tmp_path / "queue")
        service.export(request_of(1, 2))
        (tmp_path / "queue" / FILE).unlink()  # and this time no request comes
        wait_until(lambda: service.metric("spanform_queue_repairs_total", reason="deleted") == 2)
        service.kill()

        backend.reply_with()
        service.start()
        wait_until_empty(service)
    assert arrived(backend) == [1, 2]


def test_a_queue_that_no_exporter_owns_is_reported_and_the_advice_works(backend, tmp_path):
    shutil.copy(FORMAT_1, tmp_path / "otlp_http+earlier.sqlite")
    (tmp_path / "notes.sqlite").touch()
    backend.reply_with()
    with queued(backend, tmp_path) as service:
        (warning,) = service.events("queue has no exporter")
        assert "add an exporter named otlp_http/earlier" in warning["advice"]
        assert service.metric("spanform_queue_orphaned_files") == 1

    exporter = {"endpoint": backend.http_url, "sending_queue": {"directory": str(tmp_path)}}
    with Service(config={"exporters": {warning["exporter"]: exporter}}) as service:
        wait_until_empty(service)
        assert service.metric("spanform_queue_orphaned_files") == 0  # the other queue is empty
    assert arrived(backend) == [1, 2, 3, 4, 5, 6]
