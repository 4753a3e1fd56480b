"""The results of the calls that a model asked for, which other spans of its trace hold."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping

from spanform.jsontext import Json, decode
from spanform.view.spans import SpanView
from spanform.view.transcript import Call, Turn, pieces
from spanform.write.records.compact import compact_json

_Key = tuple[str, ...]


class _Results:
    """Results in order of time, so that a repeated id or a repeated call finds the first one after it."""

    def __init__(self) -> None:
        self._found: dict[_Key, list[tuple[SpanView, Turn]]] = defaultdict(list)

    def add(self, span: SpanView, results: Mapping[_Key, Turn]) -> None:
        for key, result in results.items():
            self._found[key].append((span, result))

    def first_after(self, start: int, key: _Key) -> tuple[SpanView, Turn] | None:
        found = self._found.get(key, [])
        position = bisect_left(found, start, key=lambda entry: entry[0].start)
        return found[position] if position < len(found) else None


def attach_results(turns: Mapping[SpanView, list[Turn]]) -> None:
    """Give each open call in an output the result of its tool span, or else the one that a later request shows."""
    executed, replayed = _Results(), _Results()
    for span in sorted(turns, key=lambda span: span.start):
        executed.add(span, _executed(span))
        history = (call for turn in turns[span] for call in turn.calls)
        replayed.add(
            span, {(call.id, *_signature(call.name, call.arguments)): call.result for call in history if call.result}
        )

    for span, conversation in turns.items():
        for call in (call for turn in conversation if turn.is_output for call in turn.calls if call.result is None):
            if found := _find(call, span, executed, replayed):
                call.result_span, call.result = found[0].id, found[1]


def _find(call: Call, span: SpanView, executed: _Results, replayed: _Results) -> tuple[SpanView, Turn] | None:
    signature = _signature(call.name, call.arguments)
    return (
        executed.first_after(span.start, (call.id,))
        or replayed.first_after(span.start + 1, (call.id, *signature))
        or executed.first_after(span.start, signature)
    )


def _executed(span: SpanView) -> dict[_Key, Turn]:
    forwarded = span.after.attributes
    output = forwarded.get("gen_ai.tool.call.result", span.error or None)
    if span.kind != "tool" or output is None:
        return {}
    name, call_id = span.text("gen_ai.tool.name"), span.text("gen_ai.tool.call.id")
    result = Turn("tool", name, content=pieces(output), is_error=span.error is not None)
    results = {_signature(name, decode(forwarded.get("gen_ai.tool.call.arguments", {}))): result}
    return results | {(call_id,): result} if call_id else results


def _signature(name: str, arguments: Json) -> _Key:
    return name, compact_json(arguments)
