"""Conversations in the terminal. Each request repeats the history before it, which is printed only once."""

import textwrap
from collections.abc import Iterator
from typing import Final

from rich.console import Console
from rich.text import Text

from spanform.jsontext import Json
from spanform.view import exact
from spanform.view.parts import Aside, CallPart, CallResult, Media, ShownPart, Structured, pieces
from spanform.view.spans import SpanView
from spanform.view.text import count, excerpt, printable
from spanform.view.traces import Trace
from spanform.view.transcript import OfferedTool, Turn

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
    # A pipe or a file gets the lines as they were sent, with their tabs and their last spaces.
    if len(text) > _MAX_WRAPPED or not (console.is_terminal or whole_words):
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
        self._trace = trace
        self._told: set[str] = set()
        self._continuations: dict[tuple[int, str], int] = {}  # the conversations so far, as a tree of turns
        self._beside_calls = {
            (call.run_in, _result_gist(call.result))
            for transcript in trace.transcripts.values()
            for call in transcript.output_calls
        }

    def news(self, span: SpanView) -> list[_Line]:
        """The span's content, without what earlier spans have shown."""
        transcript, lines = self._trace.transcripts[span], []
        if (tools := transcript.tools) and self._is_new(sorted(tool.name for tool in tools)):
            lines.append((Text("tools", "dim"), _tools(tools)))
        lines += self._value(span, "input")
        lines += self._conversation(span)
        lines += self._value(span, "output")
        if error := self._trace.failures.get(span):
            details = [safe(error.details, "dim")] if error.details and self._is_new(error.details) else []
            lines.append((Text("error", "bold red"), Text("\n").join([safe(error.summary, "red"), *details])))
        return lines

    def _value(self, span: SpanView, side: str) -> Iterator[_Line]:
        values = self._trace.transcripts[span].values
        result = CallResult(values["output"]) if "output" in values else None
        if side in values and (span.id, _result_gist(result)) not in self._beside_calls:
            shown = Text("\n").join(map(_part, pieces(values[side])))
            yield Text(side, "bold"), shown if self._is_new(shown.plain) else Text("as above", "dim")

    def _conversation(self, span: SpanView) -> Iterator[_Line]:
        """A model call shows all that follows the history. A span around it shows only what is found nowhere else."""
        transcript = self._trace.transcripts[span]
        is_model_call = span.kind == "generation"
        repeated = position = 0
        for turn in transcript.turns:
            said = _gist(turn)
            is_new = self._is_new(said)
            if is_model_call and turn.role != "system":  # a user may well say "yes" twice
                is_new = (position, said) not in self._continuations
                position = self._continuations.setdefault((position, said), len(self._continuations) + 1)
            # A turn that was told is told again if it now has a thought or a result that it lacked.
            details = [part.text for part in turn.parts if isinstance(part, Aside) and part.text]
            results = [_result_gist(call.result) for call in turn.calls if call.result]
            has_news = sum(map(self._is_new, details + results))
            alone = [_result_gist(part) for part in turn.parts if isinstance(part, CallResult)]
            if len(alone) == len(turn.parts) > 0:
                is_new = sum(map(self._is_new, alone)) > 0
            if is_new or has_news:
                yield from _as_above(repeated)
                repeated = 0
                yield _turn(turn)
            else:
                repeated += 1
        if is_model_call:
            yield from _as_above(repeated)
            if (extra := transcript.extras.get("input")) and self._is_new(extra):
                yield Text("also sent", "dim"), safe(exact.as_text(extra), "dim")

    def _is_new(self, value: Json) -> bool:
        text = exact.as_text(value)
        is_new = text not in self._told
        self._told.add(text)
        return is_new


def _gist(turn: Turn) -> str:
    """What stays the same when a message is sent again as history."""
    return repr((turn.role, turn.content, [(call.name, call.arguments) for call in turn.calls]))


def _result_gist(result: CallResult | None) -> str:
    return repr(result and result.pieces)


def _as_above(messages: int) -> Iterator[_Line]:
    if messages:
        yield Text("⋮", "dim"), Text(f"{count(messages, 'message')} as above", "dim")


def _tools(tools: list[OfferedTool]) -> Text:
    listed = (
        f"{number}. {excerpt(tool.name)}" + (f" ({count(tool.calls, 'call')})" if tool.calls else "")
        for number, tool in enumerate(tools, 1)
    )
    return safe("  ".join(listed), "dim")


def _turn(turn: Turn) -> _Line:
    is_answer = turn.role == "assistant"
    body = [_markdown(part) if is_answer and isinstance(part, str) else _part(part) for part in turn.parts]
    if turn.remarks:
        body.append(safe(f"[{', '.join(turn.remarks)}]", "dim"))
    return safe(excerpt(turn.title), _ROLE_STYLES.get(turn.role, "bold")), Text("\n").join(body)


def _part(part: ShownPart) -> Text:
    match part:
        case CallPart():
            return Text("\n").join(_call(part))
        case CallResult():
            return _result(part)
        case Aside(title, None):
            return Text(f"[{title.lower()} withheld by the provider]", "dim italic")
        case Aside(title, str(text)):
            return safe(text if title == "Reasoning" else f"[{title.lower()}] {text}", "dim italic")
        case Structured(value, label):
            return Text.assemble(safe(f"{excerpt(label)} " if label else "", "dim"), safe(exact.as_text(value)))
        case Media():
            inline = part.inline
            where = f"{inline.media_type}, {count(inline.size, 'byte')}" if inline else excerpt(part.url, 2000)
            return safe(f"[{part.label or part.kind}: {where}] {part.transcript}".rstrip(), "cyan")
    return safe(str(part))


def _call(call: CallPart) -> Iterator[Text]:
    number = f"#{call.number} " if call.number else "invalid call " if call.invalid else ""
    remark = f" {excerpt(call.id)}" + (" (run by the provider)" if call.by_provider else "")
    name = safe(number + excerpt(call.name), "yellow")
    fields = call.arguments if isinstance(call.arguments, dict) else {}
    if any(isinstance(value, str) and "\n" in value for value in fields.values()):  # code reads badly with escapes
        yield Text.assemble(name, safe(remark, "dim"))
        yield from (_argument(key, value) for key, value in fields.items())
    else:
        yield Text.assemble(name, " ", safe(exact.as_text(call.arguments)), safe(remark, "dim"))
    for run in call.failed_runs:
        yield safe(f"   ↳ failed: {run.message}", "red")
    if call.result:
        yield _result(call.result)


def _argument(name: str, value: Json) -> Text:
    is_block = isinstance(value, str) and "\n" in value
    shown = f"\n{value}".replace("\n", "\n     ") if is_block else f" {exact.compact(value)}"
    return Text.assemble(safe(f"   {name}:", "dim"), safe(shown))


def _result(result: CallResult) -> Text:
    """All its lines begin in one column, so that code and diffs keep their shape."""
    shown = Text("\n").join(map(_part, result.pieces))
    shown = Text(shown.plain.replace("\n", "\n     ")) if "\n" in shown.plain else shown
    error = "error:\n     " if "\n" in shown.plain else "error: "
    return Text.assemble((f"   ↳ {error}", "red") if result.is_error else ("   ↳ ", "yellow"), shown)


def _markdown(source: str) -> Text:
    text = safe(source)
    for pattern, style in _MARKDOWN_STYLES.items() if len(source) <= _MAX_WRAPPED else ():
        text.highlight_regex(pattern, style)
    return text
