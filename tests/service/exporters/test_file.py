import resource
import shutil
import stat
from contextlib import closing

import psutil
import pytest

from spanform.config.exporters import FileExporterConfig, Rotation
from spanform.files.requests import BadLine, read_requests
from spanform.otlp.json import parse_request
from spanform.service.exporters.lines import LineFile
from tests.support.delivery import ids_in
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


def test_the_file_is_private_and_the_path_is_followed(tmp_path):
    path, moved = tmp_path / "spans" / "out.jsonl", tmp_path / "out.jsonl.1"
    with Service(config={"exporters": {"file": {"path": str(path)}}}) as service:
        service.export(request_of(1, 1))
        path.rename(moved)
        service.export(request_of(1, 2))
        assert (ids_at(moved), ids_at(path)) == ([1], [2])

        shutil.rmtree(path.parent)
        service.export(request_of(1, 3))
        assert ids_at(path) == [3]
    assert {stat.S_IMODE(each.stat().st_mode) for each in (path, moved)} == {0o600}


def test_rotation_keeps_whole_lines_and_the_newest_backups(tmp_path):
    path, rotation = tmp_path / "out.jsonl", {"max_megabytes": 1, "max_backups": 2}
    (tmp_path / "out-notes.jsonl").touch()
    with Service(config={"exporters": {"file": {"path": str(path), "rotation": rotation}}}) as service:
        for first in range(1, 8):
            service.export(request_of(1, first, padding=400_000))
    backups = sorted(tmp_path.glob("out-????-??-??T??-??-??.???.jsonl"))
    assert [ids_at(each) for each in (*backups, path)] == [[3, 4], [5, 6], [7]]
    assert (tmp_path / "out-notes.jsonl").exists()


def test_rotation_deletes_backups_by_their_age(tmp_path):
    old = tmp_path / "out-2020-01-02T03-04-05.678.jsonl"
    old.touch()
    with closing(LineFile(tmp_path / "out.jsonl", Rotation(max_megabytes=1, max_days=7))) as file:
        for _ in range(2):
            file.append(b"x" * 600_000)
    assert (old.exists(), len(list(tmp_path.iterdir()))) == (False, 2)


def test_a_bare_rotation_key_means_the_defaults():
    assert FileExporterConfig(path="out.jsonl", rotation=None).rotation == Rotation()
    assert FileExporterConfig(path="out.jsonl").rotation is None


def ids_at(path):
    return ids_in(*(parse_request("traces", line) for line in path.read_bytes().splitlines()))
