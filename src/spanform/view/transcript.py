"""A span's forwarded messages as the turns that both views draw, with each tool result beside its call."""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from spanform.jsontext import Json, JsonObject
from spanform.view import exact
from spanform.view.parts import Aside, CallPart, CallResult, Media, Piece, ShownPart, Structured, read_part
from spanform.view.spans import SpanView


@dataclass(slots=True)
class Turn:
    role: str
    title: str
    is_output: bool
    parts: list[ShownPart] = field(default_factory=list)  # in the order in which they were sent
    remarks: list[str] = field(default_factory=list)  # such as the finish reason
    fields: JsonObject = field(default_factory=dict)  # all else that the message and its parts hold

    @property
    def calls(self) -> list[CallPart]:
        return [part for part in self.parts if isinstance(part, CallPart)]

    @property
    def content(self) -> list[Piece]:
        return [part for part in self.parts if isinstance(part, str | Media | Structured)]

    @property
    def speaks(self) -> bool:
        """Whether it has a place in the conversation without its tools and data."""
        return self.role not in ("system", "tool") and any(isinstance(part, str | Media | Aside) for part in self.parts)


class OfferedTool(NamedTuple):
    name: str
    description: str
    parameters: Json
    calls: int  # in the span's output


class Transcript:
    """All the content of one span."""

    def __init__(self, span: SpanView) -> None:
        self._span = span
        sides = {side: self._forwarded(f"gen_ai.{side}.messages") for side in ("input", "output")}
        self._messages = {side: _messages(value) for side, value in sides.items()}
        self.turns = _read_turns(self._messages, span)
        # A side that is no conversation, such as an agent's state or a request that was cut off.
        values = {side: value for side, value in sides.items() if value} | span.values
        self.values = {
            side: span.spellings.as_sent(value) for side, value in values.items() if not self._messages[side]
        }

    @property
    def output_calls(self) -> list[CallPart]:
        return [call for turn in self.turns if turn.is_output for call in turn.calls]

    @property
    def tools(self) -> list[OfferedTool]:
        """Most called first."""
        calls = Counter(call.name for call in self.output_calls if not call.invalid)
        definitions = self._forwarded("gen_ai.tool.definitions")
        offered: dict[str, OfferedTool] = {}
        for tool in definitions if isinstance(definitions, list) else ():
            if isinstance(tool, dict) and isinstance(name := tool.get("name"), str):
                description = exact.as_text(tool.get("description") or "")
                offered.setdefault(name, OfferedTool(name, description, tool.get("parameters"), calls[name]))
        return sorted(offered.values(), key=lambda tool: -tool.calls)

    @property
    def extras(self) -> dict[str, Json]:
        """By side, what the request and the response held beside the conversation."""
        return {side: extra for side in ("input", "output") if (extra := self._forwarded(f"spanform.{side}.extra"))}

    def whole(self) -> JsonObject:
        """The call as one value, to copy."""
        span = self._span
        fields = {
            "trace_id": span.trace_id,
            "span_id": span.id,
            "name": span.name,
            "provider": span.text("gen_ai.provider.name"),
            "model": span.text("gen_ai.request.model"),
            "parameters": span.parameters,
            "tools": self._forwarded("gen_ai.tool.definitions"),
            **{side: messages or exact.parse(self.values.get(side)) for side, messages in self._messages.items()},
            **{f"{side}_extra": extra for side, extra in self.extras.items()},
        }
        return {name: value for name, value in fields.items() if value not in (None, "", {})}

    def _forwarded(self, key: str) -> Json:
        return exact.parse(self._span.after.attributes.get(key))


def _messages(value: Json) -> list[JsonObject]:
    """Nothing, unless they are in the standard form."""
    listed = value if isinstance(value, list) else []
    return listed if all(isinstance(each, dict) and isinstance(each.get("parts"), list) for each in listed) else []


def _read_turns(sides: dict[str, list[JsonObject]], span: SpanView) -> list[Turn]:
    """A result whose call is not in the conversation stays a part of its own."""
    turns = [_turn(message, span, is_output=side == "output") for side in sides for message in sides[side]]
    asked = (call for turn in turns if turn.is_output for call in turn.calls if not call.invalid)
    for number, call in enumerate(asked, 1):
        call.number = number
    unanswered = _Unanswered()
    for turn in turns:
        unanswered.pair(turn)
    paired = unanswered.finish()
    shown = []
    for turn in turns:
        kept = [part for part in turn.parts if id(part) not in paired]
        for part in turn.parts:
            if isinstance(part, CallResult) and id(part) in paired:
                part.fields |= {key: value for key, value in turn.fields.items() if key != "finish_reason"}
        if kept or not turn.parts:
            turn.parts = kept
            shown.append(turn)
    return shown


def _turn(message: JsonObject, span: SpanView, *, is_output: bool) -> Turn:
    fields = dict(message)
    role = exact.as_text(fields.pop("role", "assistant" if is_output else "user"))
    turn = Turn(role, exact.as_text(fields.pop("name", None) or role), is_output, fields=fields)
    for position, sent in enumerate(fields.pop("parts")):
        part, unshown = read_part(sent)
        turn.parts.append(part)
        if isinstance(part, CallPart):
            part.arguments = span.spellings.with_digits(part.arguments)
        elif isinstance(part, CallResult):
            part.value = span.spellings.as_sent(part.value)
        if unshown.pop("refusal", None) is True:
            turn.remarks.append("refusal")
        if unshown:
            fields[f"parts[{position}]"] = unshown
    if (reason := fields.get("finish_reason_raw") or fields.get("finish_reason")) and reason != "unknown":
        turn.remarks.append(exact.as_text(reason))
    return turn


class _Unanswered:
    """Calls that wait for a result. Some providers give no ids, and some servers repeat them in every turn."""

    def __init__(self) -> None:
        self._by_id: dict[str, deque[CallPart]] = defaultdict(deque)
        self._by_name: dict[str, deque[CallPart]] = defaultdict(deque)
        self._latest: deque[CallPart] = deque()  # the calls that were asked for together
        self._calls: list[CallPart] = []
        self._round = 0
        self._is_complete = False

    def pair(self, turn: Turn) -> None:
        """Give the turn's results to their calls."""
        if turn.role == "user" and turn.content:  # further calls are not asked for together with the latest
            self._is_complete = True
        for part in turn.parts:
            if isinstance(part, CallPart):
                self._add(part)
            elif isinstance(part, CallResult) and (call := self._take(part)):
                call.result = part

    def finish(self) -> set[int]:
        """The identities of the results that have a call. Order proves nothing if a rival call is left without one."""
        rivals: dict[tuple[int, str, str], list[CallPart]] = defaultdict(list)
        for call in (call for call in self._calls if not (call.result or call.invalid)):
            for call_id, name in product({call.id, ""}, {call.name, ""}):
                rivals[call.round, call_id, name].append(call)
        for call in self._calls:
            if result := call.result:
                left = rivals.get((call.round, call.id and result.call_id, result.name), [])
                if any((other.name, other.arguments) != (call.name, call.arguments) for other in left[:1] + left[-1:]):
                    call.result = None
        return {id(call.result) for call in self._calls if call.result}

    def _add(self, call: CallPart) -> None:
        if self._is_complete:
            self._by_name.clear()
            self._latest.clear()
            self._round += 1
            self._is_complete = False
        call.round = self._round
        waiting = self._by_id[call.id]
        if waiting and waiting[-1].round != call.round:
            waiting.clear()
        self._calls.append(call)
        for calls in (waiting, self._by_name[call.name], self._latest):
            calls.append(call)

    def _take(self, result: CallResult) -> CallPart | None:
        self._is_complete = True
        same_id = self._by_id.get(result.call_id) if result.call_id else None
        waiting = same_id or (self._by_name[result.name] if result.name else self._latest)
        while waiting and waiting[0].result:
            waiting.popleft()
        for call in waiting:
            if not call.result and (not result.name or call.name == result.name or len(waiting) == 1):
                return call if not result.call_id or call.id in ("", result.call_id) else None
        return None
