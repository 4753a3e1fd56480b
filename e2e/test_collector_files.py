"""Every form of file that the real Collector's file exporter writes."""

from itertools import product

from e2e.collector import Collector
from e2e.programs import ROOT, free_address
from spanform.files.requests import read_requests
from spanform.otlp.signals import REQUEST_TYPES, count_items
from tests.support.service import wait_until

SENT = [found.request for found in read_requests(ROOT / "examples" / "gemini-content-in-logs.jsonl")]


def read_back(path):
    return [getattr(found, "request", found) for found in read_requests(path)]


def start_writing(start, folder, exporters):
    pipeline = {"receivers": ["otlp"], "exporters": list(exporters)}
    config = {
        "receivers": {"otlp": {"protocols": {"grpc": {"endpoint": free_address()}}}},
        "exporters": exporters,
        "service": {"pipelines": {"traces": pipeline, "logs": pipeline}},
    }
    return start(Collector(config, folder))


def test_each_format_and_compression_gives_what_was_sent(start, tmp_path):
    forms = {f"{format}-{packing}": (format, packing) for format, packing in product(["json", "proto"], ["", "zstd"])}
    exporters = {
        f"file/{name}": {"path": str(tmp_path / name), "format": format, "compression": packing}
        for name, (format, packing) in forms.items()
    }
    start_writing(start, tmp_path, exporters).send(SENT)
    for name in forms:
        wait_until(lambda: list(map(type, read_back(tmp_path / name))) == list(map(type, SENT)))  # noqa: B023
        assert read_back(tmp_path / name) == read_back(tmp_path / "json-")
    assert list(map(count_items, read_back(tmp_path / "json-"))) == list(map(count_items, SENT))


def test_a_rotated_folder_gives_the_requests_in_order(start, tmp_path):
    requests = [REQUEST_TYPES["traces"]() for _ in range(4)]
    for number, request in enumerate(requests):
        request.resource_spans.add().scope_spans.add().spans.add(name=str(number) * 600_000, start_time_unix_nano=1)
    (tmp_path / "spans").mkdir()
    exporter = {"path": str(tmp_path / "spans" / "spans.pb"), "format": "proto", "rotation": {"max_megabytes": 1}}
    start_writing(start, tmp_path, {"file": exporter}).send(requests)
    assert len(list((tmp_path / "spans").iterdir())) == 4
    assert [r.resource_spans[0].scope_spans[0].spans[0].name[0] for r in read_back(tmp_path / "spans")] == list("0123")
