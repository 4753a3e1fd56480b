import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanform.view.markup import json_text, markdown, plain_text
from spanform.view.text import dollars, duration, printable, readable_json
from tests.support.view import PIXEL


def text_of(markup):
    return html.unescape(re.sub(r"<[^>]*>", "", markup))


@pytest.mark.parametrize(
    "source",
    [
        "<b onclick=x>bold</b>",
        "[a](javascript:alert(1))",
        "[a](JaVaScRiPt:alert(1))",
        "[a](/metrics)",
        "![a](//elsewhere.example/a.png)",
        "![a](data:text/html;base64,QQ==)",
        "[hidden]: https://elsewhere.example",
        "<!-- hidden -->",
        "&#x202e;",
    ],
)
def test_what_is_not_allowed_stays_as_it_was_written(source):
    assert markdown(source) == f'<div class="prose"><p>{html.escape(source)}</p>\n</div>'


def test_a_remote_image_is_a_link_and_an_inline_one_is_shown():
    remote = markdown("![map](https://elsewhere.example/a.png)")
    assert "<img" not in remote
    assert '<a href="https://elsewhere.example/a.png"' in remote
    assert f'<img src="data:image/png;base64,{PIXEL}"' in markdown(f"![](data:image/png;base64,{PIXEL})")


@pytest.mark.parametrize("source", ["> " * 30 + "deep", "- " * 30 + "deep", "![" * 3000, "|a" * 200 + "\n-|-" * 200])
def test_what_the_parser_would_drop_or_labour_over_is_plain(source):
    assert markdown(source) == plain_text(source)


def test_tables_are_aligned_without_inline_styles():
    table = markdown("| a |\n|--:|\n| 1 |")
    assert '<td class="right">1</td>' in table
    assert "style" not in table


@pytest.mark.parametrize("text", ["a<b\n" * 9000, "word " * 9000, "x" * 40_000])
def test_long_text_is_split_into_blocks_and_loses_nothing(text):
    assert plain_text(text).count("<div>") == 3
    assert text_of(plain_text(text)) == text


_WORDS = st.text("ab<>&\"':\\\n")


@given(st.recursive(st.none() | st.floats() | _WORDS, lambda inner: st.lists(inner) | st.dictionaries(_WORDS, inner)))
def test_coloured_json_is_the_same_text(value):
    assert text_of(json_text(value)) == readable_json(value)


def test_control_characters_become_visible():
    assert printable("a\r\nb\tc\x1b[2J\r\x9b\u202e\ud83d") == "a\nb\tc\\u001b[2J\\u000d\\u009b\\u202e\\ud83d"


def test_numbers_for_people():
    nanos = (420_000, 42_000_000, 999_900_000, 59_999_000_000, 125 * 10**9)
    assert list(map(duration, nanos)) == ["0.4 ms", "42 ms", "1.00 s", "1 min 0 s", "2 min 5 s"]
    assert list(map(dollars, (0, 0.000042, 0.0123, 1234.5))) == ["$0.00", "$0.000042", "$0.0123", "$1,234.50"]
