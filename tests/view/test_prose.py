import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanform.view.prose import markdown
from tests.support.view import PIXEL


def text_of(markup):
    return html.unescape(re.sub(r"<[^>]*>", "", markup)).strip()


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
        "2*x*3 and a**2 + b**2",
        "Edit pkg/__init__.py, or _private_",
        "src/*/tests/*.py and **/*.md, **/*.rst",
        r"\\server\share\_cache and \d+\.\d+ and \*stars\*",
        "SELECT count(*), max(*) FROM t",
        "(a)*(b)*(c), a[i]*(b+1)*[c] and (a)**(b)**(c)",
        "int *a = (int*)b;",
        "int *a = (int*) b;",
        r"\(x^*\) and \(y^*\)",
        "é*x*é",
        "keep  two  spaces\nand a line",
    ],
)
def test_what_is_no_markdown_stays_as_it_was_written(source):
    assert markdown(source) == f'<div class="prose"><p>{html.escape(source)}</p>\n</div>'


@pytest.mark.parametrize(
    "source",
    [
        *("+", "#", "---", "42.", "1)", ">", "2024. What a year", "007. Bond"),
        "- timeout = 30\n+ timeout = 60",
        "# helpers\nclass Cart:\n    def total(self): ...",
        "# set up\nimport os",
        "#!/bin/sh\n# list them\n\nls",
        "---\nname: build\n---",
        "* * * * * /bin/job",
        "Try this:\n\n    indented()",
        "  indented",
        ">>> 1 + 1",
        "curl \\\n--silent",
        "| Lang | Type |\n|---|---|\n| TS | `string | null` |",
        "| a |\n|---|\n| one | cut off |",
        '[a](https://example.com "a hidden title")',
        '{"price": 10.50, "note": "*x*"}',
        *("> " * 30 + "deep", "- " * 30 + "deep", "![" * 3000, "|a" * 200 + "\n-|-" * 200),
    ],
    ids=lambda source: source[:20],
)
def test_what_would_lose_something_is_not_rendered(source):
    assert markdown(source) is None


def test_an_ordinary_answer_is_rendered():
    answer = markdown(
        "## Plan\n\n**Note:** it is *easy* (**`x`**), 这是**重点**内容.\n\n3. build\n7. test\n   - fast\n\n> Quote\n\n"
        "---\n\n```python\nif a:\n    b()\n```\n\n| a |\n|--:|\n| `1` |\n\nSee [it](https://example.com/a_b?q=1)."
    )
    assert all(
        part in answer
        for part in (
            *("<h2>Plan</h2>", "<strong>Note:</strong>", "<em>easy</em>", "<strong>重点</strong>", "<blockquote>"),
            *('<li value="3">', '<li value="7">', '<td class="right">', "if a:\n    b()", 'data-info="python"'),
        )
    )
    assert "style" not in answer


def test_a_quoted_star_is_a_star():
    assert text_of(markdown("Allow '*' or '*', not \"*\" or \"*\"")) == "Allow '*' or '*', not \"*\" or \"*\""


@pytest.mark.parametrize(
    "source",
    [
        '"**a**"',
        '**"a"**',
        "***a***",
        "**1) a**",
        "**a (b)**: c",
        "**`.env`**",
        "“**a**”—b",
        "**$5**",
        "[**a**](https://a.b)",
    ],
)
def test_emphasis_beside_punctuation_is_rendered(source):
    assert "*" not in markdown(source)


def test_a_remote_image_is_a_link_and_an_inline_one_is_shown():
    remote = markdown("![map](https://elsewhere.example/a.png)")
    assert "<img" not in remote
    assert '<a href="https://elsewhere.example/a.png"' in remote
    assert f'<img src="data:image/png;base64,{PIXEL}"' in markdown(f"![](data:image/png;base64,{PIXEL})")


@given(st.lists(st.sampled_from([*"ab7 \n*_`|#>-+\\~[]()!", "**", "\n\n", "\n|-|\n", "\n- "])).map("".join))
def test_no_word_underscore_or_backslash_goes_missing(source):
    def kept(text):
        return re.sub(r"[^ab_\\]", "", text)

    rendered = markdown(source)
    assert rendered is None or "<hr" in rendered or "<pre" in rendered or kept(text_of(rendered)) == kept(source)
