import base64

import psutil
import pytest
from aiohttp import web
from aiohttp.test_utils import make_mocked_request

from spanform.config import Config
from spanform.otlp.json import to_json
from spanform.service.admin.access import check_access
from tests.support.content import MARKER, leaks, traces_of
from tests.support.forked import run_command
from tests.support.service import Service, wait_until
from tests.support.view import chat, say, span

TOKEN = "open-sesame"
PATHS = ("/", "/ui/traces", f"/ui/traces/{1:032x}", f"/ui/traces/{1:032x}/{1:016x}")


def asking(text, trace=1):
    return traces_of(span(1, chat([say("user", text)], say("assistant", "Done")), trace=trace))


@pytest.fixture(scope="module")
def service():
    with Service("--ui", config={"content": "full", "redaction": {"detectors": ["email"]}}) as running:
        running.export(asking(f"Write to {MARKER}"))
        yield running


@pytest.fixture(scope="module")
def guarded():
    with Service(config={"ui": {"enabled": True, "token": TOKEN}}) as running:
        running.export(asking("A secret"))
        yield running


def test_the_page_is_off_unless_asked_for():
    with Service() as plain:
        assert {plain.get(path).status for path in PATHS} == {404}


def test_the_address_is_printed_and_the_page_says_where_to_send(service):
    assert f"http://{service.admin}/\n" in service.output
    page = service.get("/")
    assert f" send examples/*.jsonl --to http://{service.http}" in page.body.decode()
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'")


def test_content_is_redacted_even_where_exporters_get_it_in_full(service):
    bodies = [service.get(path).body for path in PATHS]
    assert b"Write to" in bodies[-1]
    assert not any(map(leaks, bodies))
    assert b"data-id" not in service.get("/ui/traces?q=quokka").body


def test_spans_sent_as_json_appear(service):
    service.post(to_json(asking("Sent as JSON", trace=2)), headers={"Content-Type": "application/json"})
    assert b"Sent as JSON" in service.get("/ui/traces").body


@pytest.mark.parametrize("path", ["/ui/traces/ff", f"/ui/traces/{1:032x}/ff", "/ui/other"])
def test_what_is_not_there_is_not_found(service, path):
    assert service.get(path).status == 404


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost", 200),
        ("LOCALHOST:9464", 200),
        ("127.0.0.1:80", 200),
        ("[::1]:9464", 200),
        ("rebound.example:9464", 403),
        ("localhost.example", 403),
        ("127.0.0.1.example", 403),
        ("", 403),
    ],
)
def test_on_loopback_only_loopback_names_are_answered(service, host, status):
    assert {service.get(path, {"Host": host}).status for path in PATHS} == {status}
    assert service.get("/metrics", {"Host": host}).status == 200


@pytest.mark.parametrize(
    ("authorization", "status"),
    [
        (f"Bearer {TOKEN}", 200),
        ("Basic " + base64.b64encode(f"anyone:{TOKEN}".encode()).decode(), 200),
        ("Basic " + base64.b64encode(f"{TOKEN}:".encode()).decode(), 401),
        (f"Bearer {TOKEN}x", 401),
        ("Bearer ü", 401),
        ("Basic ü=", 401),
        ("", 401),
    ],
)
def test_a_token_guards_every_path(guarded, authorization, status):
    assert {guarded.get(path, {"Authorization": authorization}).status for path in PATHS} == {status}
    assert guarded.get("/readyz").status == 200
    assert TOKEN not in guarded.log + guarded.output


def test_off_loopback_the_token_decides_and_the_host_name_does_not():
    config = Config.model_validate({"admin": {"endpoint": "0.0.0.0:0"}, "ui": {"token": TOKEN}})
    check_access(make_mocked_request("GET", "/", {"Host": "spanform", "Authorization": f"Bearer {TOKEN}"}), config)
    with pytest.raises(web.HTTPUnauthorized):
        check_access(make_mocked_request("GET", "/", {"Host": "localhost"}), config)


def test_off_loopback_it_does_not_start_without_a_token():
    refused = run_command("serve", "--ui", "--admin", "0.0.0.0:0", "--grpc", "127.0.0.1:0")
    assert refused.returncode == 2
    assert refused.stderr.startswith("spanform: ui.token: ")


def test_the_page_recovers_from_losing_its_worker_and_leaves_none_behind():
    with Service("--ui") as service:
        for worker in service.workers():
            worker.kill()
        wait_until(lambda: len(service.events("worker replaced")) == 2)
        service.export(asking("Afterwards"))
        assert b"Afterwards" in service.get("/ui/traces").body
        workers = service.workers()
        assert service.stop() == 0
        assert psutil.wait_procs(workers, timeout=60)[1] == []
