"""A page in a real browser sends spans across origins."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import sync_playwright

from e2e.tools import on_path
from spanform.otlp.json import to_json
from tests.support.service import Backend, Service, request_of

SEND = """([url, body]) => fetch(url, {
    method: "POST", body, headers: {"Content-Type": "application/json", Authorization: "Bearer token"}
}).then(answer => answer.status, () => "blocked")"""


def test_only_a_page_of_an_allowed_origin_can_send(start, tmp_path):
    site = start(ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)))
    threading.Thread(target=site.serve_forever, daemon=True).start()
    cors = {"allowed_origins": ["http://localhost:*"], "allowed_headers": ["Authorization"]}
    protocols = {"grpc": {}, "http": {"cors": cors, "auth": {"bearer_tokens": ["token"]}}}
    backend = start(Backend())
    service = start(Service("--to", backend.grpc_url, config={"receivers": {"otlp": {"protocols": protocols}}}))
    page = start(sync_playwright()).chromium.launch(executable_path=on_path("chromium")).new_page()

    for host, outcome in (("localhost", 200), ("127.0.0.1", "blocked")):
        page.goto(f"http://{host}:{site.server_port}/")
        assert page.evaluate(SEND, [f"http://{service.http}/v1/traces", to_json(request_of(1)).decode()]) == outcome
    assert backend.requests() == [request_of(1)]
    site.shutdown()
