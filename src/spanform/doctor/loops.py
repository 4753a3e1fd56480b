"""The same tool call, again and again in one run."""

from typing import Final
from zlib import crc32

from spanform.doctor.symptoms import Symptom, Topic, symptom_of, topic_of
from spanform.emitters.switches import MASKS
from spanform.genai_span import GenAiSpan
from spanform.jsontext import Json, dumps
from spanform.ledger.entries import Entry
from spanform.model import Message, ToolCall, ToolResult

LEAST_REPEATS: Final = 3


def repeated_call(reading: GenAiSpan, entry: Entry) -> Symptom | None:
    """A model call's history shows the run so far. Without one, a digest lets the doctor count."""
    answer, asked = reading.messages("output")[0], reading.messages("input")
    calls = [part for part in answer.parts if isinstance(part, ToolCall) and not _is_hidden(part.input)]
    if not calls:
        return None
    cost = entry.cost if entry.verdict == "counted" else None
    earlier, results = _run_so_far(asked)
    if not earlier and results:  # the provider keeps the conversation
        digest = _digest(reading, [[call.name, call.input] for call in calls])
        return symptom_of(_topic(reading, calls[0].name), reading.span, 1, cost, (digest,))
    for call in calls if len(earlier) >= LEAST_REPEATS - 1 else ():
        if (times := _times(call, earlier, results)) >= LEAST_REPEATS:
            return symptom_of(_topic(reading, call.name), reading.span, times, cost)
    return None


def tool_run(reading: GenAiSpan) -> Symptom | None:
    """A tool's span repeats another if the result is the same too."""
    tool = reading.facts.tool_name
    arguments, result = (side and side.decoded for side in (reading.input, reading.output))
    if tool is None or _is_hidden(arguments) or not (arguments or result):  # some write `{}` for what they hide
        return None
    return symptom_of(_topic(reading, tool), reading.span, 1, None, (_digest(reading, [tool, arguments, result]),))


def _is_hidden(arguments: Json) -> bool:
    return arguments is None or (isinstance(arguments, str) and arguments in MASKS)


def _run_so_far(asked: list[Message]) -> tuple[list[list[ToolCall]], dict[str | None, Json]]:
    """The calls of each turn since the user last spoke, the latest first, and their results by id."""
    turns: list[list[ToolCall]] = []
    results: dict[str | None, Json] = {}
    for message in reversed(asked):
        if message.role == "assistant":
            turns.append([part for part in message.parts if isinstance(part, ToolCall)])
            continue
        known = len(results)
        for part in message.parts:
            if isinstance(part, ToolResult):
                results[part.id] = part.output
        if message.role == "user" and len(results) == known:
            break
    return turns, results


def _times(call: ToolCall, turns: list[list[ToolCall]], results: dict[str | None, Json]) -> int:
    """Running the tests again after each edit is no loop: other calls lie between, and the result changes."""
    in_a_row, is_unbroken = 1, True
    outcomes: list[Json] = []
    for turn in turns:
        same = next((each for each in turn if each.name == call.name and each.input == call.input), None)
        is_unbroken = is_unbroken and same is not None and len(turn) == 1
        in_a_row += is_unbroken
        if same is not None and same.id is not None and same.id in results:
            if outcomes and results[same.id] != outcomes[0] and not is_unbroken:
                break
            outcomes.append(results[same.id])
    unchanged = 1 + sum(outcome == outcomes[0] for outcome in outcomes)
    return max(in_a_row, unchanged)


def _topic(reading: GenAiSpan, tool: str) -> Topic:
    return topic_of("tool_loop", reading.span, tool)._replace(scope="", version="")


def _digest(reading: GenAiSpan, values: Json) -> int:
    """A run is the spans that one library writes below one parent."""
    return crc32(dumps([reading.span.scope.name, values]), crc32(reading.span.parent_id))
