"""Conversations in the terminal. Each request repeats the history before it, which is printed only once."""

import textwrap
from collections.abc import Iterator
from typing import Final

from rich.console import Console
from rich.text import Text

from spanform.jsontext import Json, decode, to_text
from spanform.view.spans import SpanView
from spanform.view.text import count, excerpt, printable
from spanform.view.traces import Trace
from spanform.view.transcript import Call, Media, Piece, Structured, Turn

_Line = tuple[Text, Text]  # a label, and what stands beside it

_ROLE_STYLES: Final = {"system": "dim", "user": "bold blue", "assistant": "bold green", "tool": "bold yellow"}
_GUTTER: Final = 15
_MAX_WRAPPED: Final = 20_000  # longer text is left for the terminal to wrap, which is much quicker
# Markdown is styled where it stands, so that none of its characters go missing.
_MARKDOWN_STYLES: Final = {r"(?m)^#{1,6} .*": "bold", r"\*\*[^*\n]+\*\*": "bold", r"`[^`\n]+`": "cyan"}


def safe(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def print_labelled(console: Console, label: Text, text: Text, *, whole_words: bool = False) -> None:
    margin = Text.assemble("  ", label, " ")
    if margin.cell_len > _GUTTER:
        console.print(margin)
        margin = Text()
    margin.pad_right(_GUTTER - margin.cell_len)
    if len(text) > _MAX_WRAPPED:
        console.print(margin, end="")
        console.file.write(text.plain.replace("\n", "\n" + " " * _GUTTER) + "\n")
        return
    width = max(console.width - _GUTTER, 20)
    if whole_words:  # a long key runs over the edge, so that it can be searched for and copied
        text = Text(textwrap.fill(text.plain, width, break_long_words=False, break_on_hyphens=False))
    lines = text.wrap(console, width, overflow="ignore" if whole_words else "fold")
    for line in lines:
        line.rstrip()
    console.print(Text.assemble(margin, Text("\n" + " " * _GUTTER).join(lines)), soft_wrap=True)


class Story:
    """What has been told of one trace so far."""

    def __init__(self, trace: Trace) -> None:
        self._turns = trace.turns
        self._told: set[str] = set()
        self._continuations: dict[tuple[int, str], int] = {}  # the conversations so far, as a tree of turns
        self._spans_beside_calls = {
            call.result_span for turns in trace.turns.values() for turn in turns for call in turn.calls
        }

    def news(self, span: SpanView) -> list[_Line]:
        """The span's content, without what earlier spans have shown."""
        lines = []
        if span.chat["allTools"] and self._is_new([tool["name"] for tool in span.chat["allTools"]]):
            lines.append((Text("tools", "dim"), _tools(span)))
        if self._turns[span]:
            lines += self._conversation(span)
        elif not (span.kind == "tool" and span.id in self._spans_beside_calls):
            for side, raw in span.values.items():
                told = not self._is_new(decode(raw))
                lines.append((Text(side, "bold"), Text("as above", "dim") if told else safe(to_text(decode(raw)))))
        if span.error is not None:
            lines.append((Text("error", "bold red"), safe(span.error or "no message", "red")))
        return lines

    def _conversation(self, span: SpanView) -> Iterator[_Line]:
        """A model call shows all that follows the history. A span around it shows only what is found nowhere else."""
        is_model_call = span.kind == "generation"
        repeated = position = 0
        for turn in self._turns[span]:
            said = _gist(turn)
            is_new = self._is_new(said)
            if is_model_call and turn.role != "system":  # a user may well say "yes" twice
                is_new = (position, said) not in self._continuations
                position = self._continuations.setdefault((position, said), len(self._continuations) + 1)
            self._told.update(_gist(call.result) for call in turn.calls if call.result)
            if (turn.thinking and self._is_new(turn.thinking)) or is_new:
                yield from _as_above(repeated)
                repeated = 0
                yield _turn(turn, as_markdown=span.chat["shouldRenderMarkdown"])
            else:
                repeated += 1
        if is_model_call:
            yield from _as_above(repeated)
            if (extra := span.chat.get("additionalInput")) and self._is_new(extra):
                yield Text("also sent", "dim"), safe(to_text(extra), "dim")

    def _is_new(self, value: Json) -> bool:
        text = to_text(value)
        is_new = text not in self._told
        self._told.add(text)
        return is_new


def _gist(turn: Turn) -> str:
    """What stays the same when a message is sent again as history."""
    return repr((turn.role, turn.content, [(call.name, call.arguments) for call in turn.calls]))


def _as_above(messages: int) -> Iterator[_Line]:
    if messages:
        yield Text("⋮", "dim"), Text(f"{count(messages, 'message')} as above", "dim")


def _tools(span: SpanView) -> Text:
    counts = span.chat["toolCallCounts"]
    listed = (
        f"{number}. {excerpt(name)}" + (f" ({count(counts[name], 'call')})" if name in counts else "")
        for name, number in span.chat["toolNameToDefinitionNumber"].items()
    )
    return safe("  ".join(listed), "dim")


def _turn(turn: Turn, *, as_markdown: bool) -> _Line:
    body = [safe(thought, "dim italic") for thought in turn.thinking]
    body += [Text("[reasoning withheld by the provider]", "dim italic")] * turn.redacted_blocks
    body += (_markdown(piece) if as_markdown and isinstance(piece, str) else _piece(piece) for piece in turn.content)
    body += (line for call in turn.calls for line in _call(call))
    if remarks := turn.remarks + ["error"] * turn.is_error:
        body.append(safe(f"[{', '.join(remarks)}]", "dim"))
    return safe(excerpt(turn.title), _ROLE_STYLES[turn.role]), Text("\n").join(body)


def _call(call: Call) -> Iterator[Text]:
    number = f"#{call.number} " if call.number else "invalid call " if call.invalid else ""
    name = safe(number + excerpt(call.name), "yellow")
    yield Text.assemble(name, " ", safe(to_text(call.arguments)), safe(f" {excerpt(call.id)}", "dim"))
    if call.result:
        arrow = ("   ↳ error: ", "red") if call.result.is_error else ("   ↳ ", "yellow")
        yield Text.assemble(arrow, Text("\n").join(map(_piece, call.result.content)))


def _piece(piece: Piece) -> Text:
    if isinstance(piece, Structured):
        return safe(to_text(piece.value))
    if isinstance(piece, Media):
        inline = piece.inline
        where = f"{inline.media_type}, {count(inline.size, 'byte')}" if inline else excerpt(piece.url, 2000)
        return safe(f"[{piece.label or piece.kind}: {where}]", "cyan")
    return safe(piece)


def _markdown(source: str) -> Text:
    text = safe(source)
    for pattern, style in _MARKDOWN_STYLES.items():
        text.highlight_regex(pattern, style)
    return text
