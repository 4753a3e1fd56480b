"""A model's answer as Markdown, where that loses nothing of what the model wrote."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any, Final

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup, escape

from spanform.view import exact
from spanform.view.markup import is_link
from spanform.view.parts import Media
from spanform.view.text import excerpt, printable

# Past these the parser would take long, or drop a part of the text.
_MAX_LENGTH: Final = 150_000
_MAX_BRACKETS: Final = 2_000
_MAX_CELLS: Final = 20_000
_MAX_NESTING: Final = 20

_MARKS: Final = re.compile(r"[\s*_#>|`~:!<\[\]()-]+")  # what Markdown may use up
_CELL_BORDER: Final = re.compile(r"(?<!\\)\|")
_CODE: Final = re.compile(r"`[^`]*`")
_TIGHT_QUOTE: Final = re.compile(r"[^>]*>\S")
_STRESS: Final = ("em", "strong", "s")
# What stands before and after real emphasis, and at its start. Anywhere else the marks are code, a path or a formula.
_BEFORE_STRESS: Final = re.compile(r"""[\s(\["'>]?|[^\0-\x7f]""")
_AFTER_STRESS: Final = re.compile(r"""[\s)\]"'.,:;!?<-]?|[^\0-\x7f]""")
_NO_START: Final = (".", "/", ",", ";", ")", "]", "}")


def markdown(text: str) -> Markup | None:
    """None if the text has to be shown as it was written."""
    source = printable(text)
    lines = source.split("\n")
    most_cells = len(lines) * max(line.count("|") for line in lines)  # short rows are filled up to the widest
    if len(source) > _MAX_LENGTH or source.count("[") > _MAX_BRACKETS or most_cells > _MAX_CELLS:
        return None
    if exact.parse(text) is not text:
        return None
    tokens = _MARKDOWN.parse(source)
    if any(_misreads(tokens, index, lines) for index in range(len(tokens))):
        return None
    said = _MARKS.sub("", "".join(_contents(tokens)))
    if not said or said != _MARKS.sub("", source):
        return None
    for token in tokens:
        token.hidden = False  # the items of a tight list get paragraphs too, which keep their spaces
        _restore_marks(token.children or [])
    return Markup(f'<div class="prose">{_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})}</div>')


def _misreads(tokens: Sequence[Token], index: int, lines: Sequence[str]) -> bool:
    """Whether a block is more likely code, a diff or a bare number than the Markdown that it parses as."""
    token = tokens[index]
    line = lines[token.map[0]] if token.map else ""
    if token.level >= _MAX_NESTING - 1:
        return True
    match token.type:
        case "code_block":  # its indentation would go
            return True
        case "hr":  # YAML's `---`
            return index == 0
        case "heading_open" if token.markup == "#" and _is_crowded(token, lines):  # a comment in code
            return True
        case "paragraph_open" | "heading_open":
            content = tokens[index + 1].content
            return not content or "\n " in content or "\n\t" in content or (token.level == 0 and line[0].isspace())
        case "list_item_open":  # `42.`, `* * * * * job`, `+ added line`, `2024. What a year`
            is_bare = tokens[index + 1].type in ("list_item_close", "bullet_list_open")
            return is_bare or token.markup == "+" or len(token.info) > 3 or token.info[:1] == "0"
        case "blockquote_open":  # `>>> 1 + 1`, `>= 5`
            return _TIGHT_QUOTE.match(line) is not None or tokens[index + 1].nesting < 0
        case "tr_open":
            return any(_CELL_BORDER.search(code) for code in _CODE.findall(line))
    return False


def _is_crowded(heading: Token, lines: Sequence[str]) -> bool:
    """Whether a line that is no heading stands right above or below it."""
    start, end = heading.map or (0, 0)
    return any(
        line and not line.startswith("##") for line in (*lines[max(start - 1, 0) : start], *lines[end : end + 1])
    )


def _contents(tokens: Sequence[Token]) -> Iterator[str]:
    """All that the tokens will show, in the order of the source."""
    addresses = []
    for token in tokens:
        match token.type:
            case "inline":
                yield from _contents(token.children or [])
            case "list_item_open":
                yield token.info + token.markup
            case "text_special":
                yield token.markup
            case "image":
                yield token.content + str(token.attrs["src"])
            case "link_open":
                addresses.append("" if token.info == "auto" else str(token.attrs["href"]))
            case "link_close":
                yield addresses.pop()
            case _:
                yield token.info + token.content


def _restore_marks(tokens: list[Token]) -> None:
    """Turn back into text what only looks like emphasis: `__init__`, `2*x*3`, `src/*/tests/*.py`."""
    opened = []
    for index, token in enumerate(tokens):
        if token.tag in _STRESS and token.nesting > 0:
            opened.append(index)
        elif token.tag in _STRESS:
            start = opened.pop()
            before = tokens[start - 1].content[-1:] if start else ""
            after = tokens[index + 1].content[:1] if index + 1 < len(tokens) else ""
            inside = "".join("code" if each.tag == "code" else each.content for each in tokens[start:index])
            if "_" in token.markup or not _is_stress(before, inside, after):
                for mark in (tokens[start], token):
                    mark.type, mark.content = "text", mark.markup


def _is_stress(before: str, inside: str, after: str) -> bool:
    if not (_BEFORE_STRESS.fullmatch(before) and _AFTER_STRESS.fullmatch(after)):
        return False
    # Chinese and Japanese have no spaces between words.
    in_word = any(each.isalnum() and unicodedata.east_asian_width(each) != "W" for each in before + after)
    is_quoted = before in ("'", '"') and inside.startswith(before)  # `'*' or '*'`
    is_whole = inside.count("(") <= inside.count(")") and not inside.endswith(("^", "\\", "/"))
    return is_whole and not (in_word or is_quoted or inside.startswith(_NO_START))


class _Renderer(RendererHTML):
    def text_special(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        return str(escape(tokens[index].markup))  # with its backslash

    def list_item_open(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        number, style = tokens[index].info, ' class="bracket"' * (tokens[index].markup == ")")
        return f'<li value="{number}"{style}>' if number else "<li>"

    def hardbreak(self, *_: Any) -> str:
        return "\n"

    def fence(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        token = tokens[index]
        return f'<pre data-info="{escape(token.info.strip())}"><code>{escape(token.content)}</code></pre>'

    def link_open(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        url = str(tokens[index].attrs["href"])
        return _link_tag(url) if is_link(url) else "<a>"

    def image(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        url, label = str(tokens[index].attrs["src"]), tokens[index].content
        if not is_link(url):
            return f'<img src="{escape(url)}" alt="{escape(label)}" data-action="enlarge">'
        return f"{_link_tag(url)}Image: {escape(label or excerpt(url))}</a>"

    def th_open(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        # The page allows no inline styles.
        alignment = str(tokens[index].attrs.get("style", "")).removeprefix("text-align:")
        return f'<{tokens[index].tag} class="{alignment}">'

    td_open = th_open


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Any other link stays the text that it was written as."""
        return is_link(url) or (url.startswith("data:image/") and Media("image", url).inline is not None)

    def normalizeLink(self, url: str) -> str:
        return url

    normalizeLinkText = normalizeLink  # type: ignore[assignment]


def _link_tag(url: str) -> str:
    return f'<a href="{escape(url)}" title="{escape(url)}" target="_blank" rel="noopener noreferrer">'


# Link definitions are off because they vanish from the result, which is how text is hidden in Markdown. So does the
# line under a heading, such as YAML's `---`. Without `text_join`, an escape is a token that knows its spelling.
_MARKDOWN: Final = _Markdown("js-default", {"maxNesting": _MAX_NESTING}, renderer_cls=_Renderer).disable(
    ["reference", "entity", "lheading", "text_join"]
)
