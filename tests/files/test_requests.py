import bz2
import io
import json
import zipfile

import pytest

from spanform.files.requests import read_requests
from tests.support.trace_files import outline, read_back, request

RESOURCE = {"resource": {}, "scopeSpans": [{"spans": [{"name": "a"}]}]}


def zipped():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("spans.jsonl", request("a"))
    return data.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_byte_order_marks_crlf_blank_lines_and_empty_requests(tmp_path, encoding):
    text = f'\ufeff{request("ü")}\r\n \r\n{{}}\r\n{{"resource_logs": []}}\r\n\ufeff{request("b")}'
    assert outline(read_back(tmp_path, text.encode(encoding))) == [(1, "ü"), (5, "b")]


def test_bytes_that_are_not_utf8_are_reported_and_cost_no_span(tmp_path):
    found = read_back(tmp_path, request("X").encode().replace(b"X", b"Z\xfcrich"))
    assert outline(found) == [(1, None), (1, "Z\ufffdrich")]
    assert "not UTF-8" in found[0].reason


def test_utf16_that_was_cut_keeps_what_came_before(tmp_path):
    found = read_back(tmp_path, f"{request('a')}\n{request('b')}".encode("utf-16")[:-1])
    assert outline(found) == [(1, "a"), (2, None)]


@pytest.mark.parametrize(
    ("content", "looks_like"),
    [
        ("", "it is empty"),
        (" \n[]\n", "it is empty"),
        ({"resourceSpans": []}, "its requests are empty"),
        ({"batchez": [RESOURCE]}, "a Tempo download, but with 'batchez' where"),
        ({"resourceSpans": [{"ScopeSpans": RESOURCE["scopeSpans"]}]}, "with 'ScopeSpans' where scopeSpans"),
        ({"batches": [{"scopeSpans": [{"span": [{"name": "a"}]}]}]}, "with 'span' where"),
        ([RESOURCE], "a resource outside its request"),
        ({"data": [], "errors": None}, "an answer from Jaeger without a trace"),
        ({"data": [{"traceID": "1", "spans": [{}]}]}, "Jaeger's download, but 'processes' is missing"),
        ([{"traceId": "1", "id": "2", "timestamp": 3}] * 50, "a Zipkin span"),
        ({"model": "m", "usage": {}}, "`spanform usage` reads those"),
        ({"name": "shop", "\x1b[2J": 1}, r"with the keys 'name', '\x1b[2J'"),
        ("trace_id,name\n" + "1,a\n" * 100, "a CSV table"),
        ("<!doctype html>\n<p>Sign in", "HTML"),
        ("{\n  resource: { attributes: {} },\n  traceId: '1'\n}", "the JavaScript SDK's console output"),
        ("receivers:\n  otlp:", "YAML"),
        ("Some notes on all this", "plain text"),
        ('{"a":' * 5000 + "1" + "}" * 5000, "nested too deeply"),
        (bz2.compress(b"{}"), "bzip2"),
        (zipped(), "a zip archive"),
        (b"\x7fELF\2\1\1" + bytes(99), "binary data"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_a_file_without_spans_is_one_error_that_names_what_it_looks_like(tmp_path, content, looks_like):
    [bad] = read_back(tmp_path, content)
    assert bad.reason.startswith("no spans found in this file: ")
    assert looks_like in bad.reason


def test_an_empty_file_beside_others_is_no_error(tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "full").write_text(request("a"))
    assert outline(read_requests(tmp_path / "empty", tmp_path / "full", tmp_path / "empty")) == [(1, "a")]


def test_a_run_of_bad_lines_does_not_flood_the_terminal(tmp_path):
    found = read_back(tmp_path, "\n".join(["a,b"] * 1000 + [request("a")] + ["a,b"] * 21))
    assert [item.line for item in found] == [*range(1, 22), *range(1001, 1023)]
    assert found[20].reason == "all is bad from here up to line 1000"
    assert found[-1].reason == found[0].reason


def test_every_byte_is_told_to_the_progress_bar(tmp_path):
    (tmp_path / "f").write_text(json.dumps([json.loads(request("a"))] * 9000))
    sizes = []
    assert len(list(read_requests(tmp_path / "f", on_read=sizes.append))) == 9000
    assert sum(sizes) == (tmp_path / "f").stat().st_size
