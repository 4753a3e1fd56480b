import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanform.view import exact
from spanform.view.markup import any_value, json_text, plain_text
from spanform.view.text import dollars, duration, printable


def text_of(markup):
    return html.unescape(re.sub(r"<[^>]*>", "", markup))


@pytest.mark.parametrize("text", ["a<b\n" * 9000, "word " * 9000, "x" * 40_000])
def test_long_text_is_split_into_blocks_and_loses_nothing(text):
    assert plain_text(text).count("<div>") == 3
    assert text_of(plain_text(text)) == text


_WORDS = st.text("ab<>&\"':\\\n")


@given(st.recursive(st.none() | st.floats() | _WORDS, lambda inner: st.lists(inner) | st.dictionaries(_WORDS, inner)))
def test_coloured_json_is_the_same_text(value):
    assert text_of(json_text(value)) == exact.readable(value)


def test_json_keeps_its_digits_and_its_keys():
    written = '{"id":123456789012345678901234567890,"price":10.50,"big":1e400,"odd":NaN,"list":[1.10,{}]}'
    assert exact.compact(exact.parse(written)) == written
    assert exact.parse('{"a":1,"a":2}') == '{"a":1,"a":2}'


def test_text_in_arguments_is_shown_without_escapes_however_deep():
    shown = text_of(any_value({"city": "Oslo", "edits": [{"path": "C:\\new", "old": 'if a:\n    say("b")'}]}))
    assert shown == 'city"Oslo"edits0pathC:\\newoldif a:\n    say("b")'


def test_control_characters_become_visible():
    assert printable("a\r\nb\tc\x1b[2J\r\x9b\u202e\ud83d") == "a\nb\tc\\u001b[2J\\u000d\\u009b\\u202e\\ud83d"


def test_numbers_for_people():
    nanos = (420_000, 42_000_000, 999_900_000, 59_999_000_000, 125 * 10**9)
    assert list(map(duration, nanos)) == ["0.4 ms", "42 ms", "1.00 s", "1 min 0 s", "2 min 5 s"]
    assert list(map(dollars, (0, 2e-7, 0.000042, 0.0123, 1234.5))) == [
        "$0.00",
        "$0.00000020",
        "$0.000042",
        "$0.0123",
        "$1,234.50",
    ]
