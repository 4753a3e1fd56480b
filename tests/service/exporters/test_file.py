import resource

import psutil
import pytest

from spanform.files.requests import BadLine, read_requests
from tests.support.service import Service, request_of


def test_requests_are_appended_after_a_line_that_was_cut_off(tmp_path):
    path = tmp_path / "out.jsonl"
    path.write_text('{"resourceSpans":[{')
    with Service(config={"exporters": {"file": {"path": str(path)}}}) as service:
        service.export(request_of(2))
        service.post(request_of(3))
        cut_off, *requests = read_requests(path)
    assert isinstance(cut_off, BadLine)
    assert [found.request for found in requests] == [request_of(2), request_of(3)]


@pytest.mark.skipif(not psutil.LINUX, reason="limits another process's file size")
def test_a_full_disk_is_retryable_and_spoils_no_later_line(tmp_path):
    path = tmp_path / "new" / "out.jsonl"
    exporter = {"path": str(path), "retry_on_failure": {"enabled": False}}
    with Service(config={"exporters": {"file": exporter}}) as service:
        unlimited = resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (50_000, resource.RLIM_INFINITY))
        assert service.post(request_of(1, padding=100_000)).status == 503
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, unlimited)
        assert service.post(request_of(1)).status == 200
    assert list(read_requests(path))[-1].request == request_of(1)
