"""An attempt ends while its sender still listens, and no sooner than it must."""

import threading
import time

import pytest

from spanform.service.delivery.deadline import Deadline
from tests.support.delivery import LOGS, wait_until_empty
from tests.support.service import Backend, Reply, Service, request_of, wait_until


@pytest.mark.parametrize(
    ("senders", "configured", "expected"),
    [(None, None, 9), (None, 25, 25), (None, 2, 2), (10, None, 9.5), (10, 25, 9.5), (10, 2, 2), (120, None, 30)],
)
def test_the_time_for_an_attempt(senders, configured, expected, monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 1000.0)
    assert Deadline.of_sender(senders).time_for_attempt(configured) == expected


def test_under_default_settings_a_hung_backend_is_counted_and_a_slow_one_is_waited_for(tmp_path):
    over = threading.Event()
    with Backend(lambda _: over.wait(60) and Reply.unavailable()) as hung, Backend(lambda _: time.sleep(5.5)) as slow:
        queue = {"directory": str(tmp_path)}
        exporters = {
            "otlp_http": {"endpoint": hung.http_url, "signals": ["traces"]},
            "otlp_grpc": {"endpoint": slow.grpc_url, "signals": ["logs"], "sending_queue": queue},
        }
        with Service(config={"exporters": exporters}) as service:
            service.export(LOGS)
            call = service.start_export(request_of(1))
            wait_until(lambda: hung.attempts)
            call.cancel()
            wait_until(lambda: service.metric("spanform_export_failures_total", exporter="otlp_http") == 1)

            assert service.post(request_of(1)).status == 503
            assert len(hung.attempts) == 2
            assert service.metric("spanform_export_failures_total", exporter="otlp_http") == 2
            wait_until_empty(service)
            assert len(slow.attempts) == 1
        over.set()
