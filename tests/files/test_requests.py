import json

import pytest

from spanform.files.requests import BadLine, parse_lines, read_requests


def request(name, indent=None):
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [{"name": name}]}]}]}, indent=indent)


def read(text):
    """(line, span name) for a request, (line, None) for a bad line."""
    data = text.encode() if isinstance(text, str) else text
    return [
        (item.line, None if isinstance(item, BadLine) else item.request.resource_spans[0].scope_spans[0].spans[0].name)
        for item in parse_lines(data.splitlines(keepends=True), "f")
    ]


def test_bom_crlf_and_blank_lines(tmp_path):
    path = tmp_path / "saved.jsonl"
    path.write_bytes(
        f'\ufeff{request("a")}\r\n \r\n{{}}\r\n{{"resource_logs": []}}\r\n{{"resourceMetrics": []}}'.encode()
    )
    assert [(item.signal, item.line) for item in read_requests(path)] == [("traces", 1), ("logs", 4), ("metrics", 5)]


@pytest.mark.parametrize("indent", [0, 2, "\t"])
def test_pretty_printed_requests_may_follow_each_other(indent):
    tricky = 'brackets }]} and "resourceSpans": in a string \\'
    text = f"\n{request(tricky, indent)}\n{request('b', indent)}\n{request('c')}\n"
    assert read(text) == [(2, tricky), (17, "b"), (32, "c")]


@pytest.mark.parametrize("bad", ["nonsense", "{not json", "[1, 2]", '{"spans": []}', "null", '{"resourceSpans": 1}'])
def test_each_bad_line_is_reported_and_the_rest_goes_on(bad):
    assert read(f"{bad}\n{bad}\n{request('a')}\n{bad}") == [(1, None), (2, None), (3, "a"), (4, None)]


def test_a_line_cut_anywhere_costs_only_itself():
    whole = request("a")
    for cut in range(1, len(whole)):
        assert read(f"{whole[:cut]}\n{request('b')}\n{whole[:cut]}\n") == [(1, None), (2, "b"), (3, None)]


def test_a_broken_pretty_printed_request_is_one_report_that_names_the_place():
    text = request("a", 2).replace('"a"', "a")
    [bad] = parse_lines(text.encode().splitlines(), "f.json")
    assert str(bad) == "f.json:1: not JSON: Expecting value at line 8, column 23; skipped up to line 15"


def test_another_encoding_is_named():
    [bad] = parse_lines([request("X").encode().replace(b"X", b"Z\xfcrich")], "-")
    assert str(bad) == "<stdin>:1: not UTF-8 text; unpack or convert the file"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"[{request('a')}]", "a JSON array; put each request on a line of its own"),
        (request("a") + request("b"), "each request must start on a new line"),
        (request("a") + "\r" + request("b"), "each request must start on a new line"),
        ("[" * 5000 + "]" * 5000, "nested too deeply"),
    ],
    ids=["array", "glued", "cr", "deep"],
)
def test_the_report_names_the_cause(text, cause):
    [bad] = parse_lines([text.encode()], "f")
    assert cause in bad.reason


def test_a_file_of_another_kind_does_not_flood_the_terminal():
    lines = [b"a,b"] * 1000 + [request("a").encode()] + [b"a,b"] * 21
    found = list(parse_lines(lines, "f"))
    assert [item.line for item in found] == [*range(1, 22), *range(1001, 1023)]
    assert str(found[20]) == "f:21: all is bad from here up to line 1000"
    assert found[-1].reason == found[0].reason


def test_a_request_is_yielded_before_the_next_line_is_read():
    lines = iter([request("a").encode(), b"rest"])
    next(parse_lines(lines, "f"))
    assert list(lines) == [b"rest"]
