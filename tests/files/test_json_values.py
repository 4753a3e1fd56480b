import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanform.files import json_values
from tests.support.trace_files import outline, read_back, request

TRICKY = 'brackets }]} and "resourceSpans": in a string \\'


@pytest.mark.parametrize("indent", [0, 2, "\t"])
def test_pretty_printed_requests_may_follow_each_other(tmp_path, indent):
    text = f"\n{request(TRICKY, indent)}\n{request('b', indent)}\n{request('c')}\n"
    assert outline(read_back(tmp_path, text)) == [(2, TRICKY), (17, "b"), (32, "c")]


@pytest.mark.parametrize(
    ("layout", "lines"),
    [
        ("[{},{}]", (1, 1)),
        ("[\n{},\n{}\n]\n", (2, 3)),
        ("[{}]\n[]\n[{}]", (1, 3)),
        ("{}{}\n", (1, 1)),
        ("{}\r{}", (1, 2)),
    ],
)
def test_arrays_and_requests_that_share_a_line(tmp_path, layout, lines):
    text = layout.format(request(TRICKY), request("b"))
    assert outline(read_back(tmp_path, text)) == list(zip(lines, (TRICKY, "b"), strict=True))


def test_a_bad_item_of_an_array_costs_only_itself(tmp_path):
    text = f'[{request("a")}, null, {{"resourceSpans": 1}}, {request("b")}]'
    assert outline(read_back(tmp_path, text)) == [(1, "a"), (1, None), (1, None), (1, "b")]


def test_an_array_that_was_cut_between_items_is_reported(tmp_path):
    assert outline(read_back(tmp_path, f"[\n{request('a')},\n")) == [(2, "a"), (2, None)]


@pytest.mark.parametrize("bad", ["nonsense", "{not json", "[1, 2]", '{"spans": []}', "null", '{"resourceSpans": 1}'])
def test_each_bad_line_is_reported_and_the_rest_goes_on(tmp_path, bad):
    found = read_back(tmp_path, f"{bad}\n{bad}\n{request('a')}\n{bad}")
    assert outline(found) == [(1, None), (2, None), (3, "a"), (4, None)]


def test_a_line_cut_anywhere_costs_only_itself(tmp_path):
    whole = request("a")
    for cut in range(1, len(whole)):
        found = read_back(tmp_path, f"{whole[:cut]}\n{request('b')}\n{whole[:cut]}\n")
        assert outline(found) == [(1, None), (2, "b"), (3, None)]


def test_a_broken_pretty_printed_request_is_one_report_that_names_the_place(tmp_path):
    _, bad = read_back(tmp_path, request("b") + "\n" + request("a", 2).replace('"a"', "a"))
    assert (bad.line, bad.reason) == (2, "not JSON: Expecting value at line 9, column 23; skipped up to line 16")


def test_a_value_is_yielded_before_the_next_line_is_read():
    lines = iter([request("a") + "\n", "rest"])
    next(json_values.split(lines, "f"))
    assert list(lines) == ["rest"]


def test_a_value_past_the_limit_ends_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(json_values, "MAX_PIECE", 100)
    good, bad = read_back(tmp_path, f"{request('a')}\n{request('b', 4)}\n{request('c')}")
    assert (good.line, "more than 1 GiB" in bad.reason) == (1, True)


_TEXT = st.text('{}[]",:\\\n a', max_size=5)
_VALUES = st.recursive(_TEXT | st.none(), lambda inner: st.lists(inner) | st.dictionaries(_TEXT, inner), max_leaves=6)


@given(st.lists(st.dictionaries(_TEXT, _VALUES, max_size=3), max_size=3), st.sampled_from([None, 0, 2]), st.booleans())
def test_any_objects_come_back_whole(objects, indent, as_array):
    text = "\n".join(json.dumps(value, indent=indent) for value in ([objects] if as_array else objects))
    assert [json.loads(piece.data) for piece in json_values.split(text.splitlines(keepends=True), "f")] == objects
