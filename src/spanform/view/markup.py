"""Untrusted content as HTML. Nothing that comes out of here runs, or loads anything."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, Final

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup, escape

from spanform.jsontext import Json
from spanform.view.text import excerpt, printable, readable_json
from spanform.view.transcript import Media

_LINK: Final = re.compile(r"https?://|mailto:", re.IGNORECASE)
_JSON_TOKEN: Final = re.compile(
    r'(?P<key>"(?:[^"\\]++|\\.)*+"(?=:))|(?P<string>"(?:[^"\\]++|\\.)*+")|(?P<literal>[\w.+-]+)'
)

# A browser needs seconds to lay out megabytes of text, so long text goes in blocks, laid out as they come into view.
_BLOCK: Final = 16_000

_MAX_BRACKETS: Final = 2_000
_MAX_CELLS: Final = 20_000
_MAX_NESTING: Final = 20


def is_link(url: str) -> bool:
    return _LINK.match(url) is not None


def plain_text(text: str) -> Markup:
    if len(text) <= _BLOCK:
        return Markup('<div class="plain">{}</div>').format(text)
    blocks = Markup().join(Markup("<div>{}</div>").format(block) for block in _blocks(text))
    return Markup('<div class="plain long" tabindex="0">{}</div>').format(blocks)


def json_text(value: Json) -> Markup:
    text = readable_json(value)
    if len(text) > _BLOCK:
        return Markup('<div class="json">{}</div>').format(plain_text(text))
    # What lies between the tokens is JSON's own punctuation, which needs no escaping.
    coloured = _JSON_TOKEN.sub(lambda token: f'<span class="{token.lastgroup}">{escape(token[0])}</span>', text)
    return Markup('<div class="json plain">{}</div>').format(Markup(coloured))


def markdown(text: str) -> Markup:
    """Text that the parser would take long over, or drop a part of, is shown plain."""
    lines = text.split("\n")
    most_cells = len(lines) * max(line.count("|") for line in lines)  # short rows are filled up to the widest
    if text.count("[") > _MAX_BRACKETS or most_cells > _MAX_CELLS:
        return plain_text(text)
    tokens = _MARKDOWN.parse(printable(text))
    if any(token.level >= _MAX_NESTING - 1 for token in tokens):
        return plain_text(text)
    html = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    return Markup('<div class="prose">{}</div>').format(Markup(html))


def _blocks(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = start + _BLOCK
        if end < len(text):
            end = text.rfind("\n", start + _BLOCK // 2, end) + 1 or text.rfind(" ", start + _BLOCK // 2, end) + 1 or end
        yield text[start:end]
        start = end


class _Renderer(RendererHTML):
    def link_open(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        url = str(tokens[index].attrs["href"])
        return _link_tag(url) if is_link(url) else "<a>"

    def image(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        url, label = str(tokens[index].attrs["src"]), tokens[index].content
        if not is_link(url):
            return f'<img src="{escape(url)}" alt="{escape(label)}">'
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


def _link_tag(url: str) -> str:
    return f'<a href="{escape(url)}" title="{escape(url)}" target="_blank" rel="noopener noreferrer">'


# Link definitions are off because they vanish from the result, which is how text is hidden in Markdown. Indented code
# is off because prompts are often indented as the program was that they stood in.
_MARKDOWN: Final = _Markdown(
    "js-default", {"breaks": True, "maxNesting": _MAX_NESTING}, renderer_cls=_Renderer
).disable(["reference", "entity", "code"])
