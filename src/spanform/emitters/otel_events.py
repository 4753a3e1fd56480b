"""The conventions' content events. They come as span events or as log records, and each is a copy of its own."""

from collections.abc import Iterable
from itertools import groupby
from typing import Final

from spanform import names
from spanform.dialects.core.blocks import known_block
from spanform.dialects.core.fields import dig, first
from spanform.dialects.core.parts import TEXT_TYPES
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.dotted import block_list, rebuild
from spanform.emitters.core.emitter import Supplied
from spanform.emitters.core.places import Copy, Place, is_cut_short
from spanform.jsontext import Json, JsonObject, decode, to_text
from spanform.model import File, Side
from spanform.otlp.span import SpanEvent

DETAILS: Final = "gen_ai.client.inference.operation.details"
CHOICE: Final = "gen_ai.choice"
INSTRUCTIONS: Final = "gen_ai.system_instructions"
ROLES: Final = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}

_DETAILS_CONTENT: Final = frozenset(
    {INSTRUCTIONS, names.TOOL_DEFINITIONS, *names.MESSAGES.values(), *names.TOOL_VALUES.values()}
)
_EARLY: Final[dict[Side, tuple[str, str]]] = {
    "input": ("gen_ai.content.prompt", "gen_ai.prompt"),
    "output": ("gen_ai.content.completion", "gen_ai.completion"),
}
ORDER_KEY: Final = "CHAT_MESSAGE_INDEX"  # Semantic Kernel
# These label an event, and are no field of its message.
_LABELS: Final = frozenset({"event.name", "gen_ai.system", "gen_ai.provider.name", "gen_ai.message.index", ORDER_KEY})

NAMES: Final = (DETAILS, CHOICE, *ROLES, *(name for name, _ in _EARLY.values()))


def _carriers(context: SpanContext) -> list[list[SpanEvent]]:
    return [events for events in (context.span.events, context.span.logs) if events]


def _positions(events: list[SpanEvent]) -> list[int]:
    return [event.position for event in events if event.position is not None]


def lift_details(context: SpanContext) -> Supplied | None:
    """A details event may hold facts that its span lacks. They move to the span, so that the event can go."""
    if not (context.span.events or context.span.logs):
        return None
    details = [event for events in _carriers(context) for event in events if event.name == DETAILS]
    lifted: JsonObject = {}
    contradicting: list[SpanEvent] = []
    for event in details:
        facts = {k: v for k, v in event.attributes.items() if k not in _DETAILS_CONTENT and k != "event.name"}
        if event.position is None:  # a log record is forwarded, and keeps what is not ours
            facts = {key: value for key, value in facts.items() if key.startswith("gen_ai.")}
        for key, value in facts.items():
            known = context.attributes[key] if key in context.attributes else lifted.setdefault(key, value)
            if known != value:
                contradicting.append(event)
    return Supplied(lifted, (), _positions(details), _positions(contradicting))


def instructions_copy(value: Json, keys: list[str], events: list[int]) -> list[Copy]:
    """Neighbouring texts become one, a line each. Any other part, such as an image, stays what it is."""
    items = [item for item in (value if isinstance(value, list) else [value]) if item is not None]
    parts: list[Json] = []
    for are_texts, group in groupby(items, _is_text):
        run = list(group)
        parts += ["\n".join(map(_instruction, run))] if are_texts else run
    content = parts[0] if len(parts) == 1 and isinstance(parts[0], str) else parts
    return [Copy([{"role": "system", "content": content}] if content else [], keys, events=events, kind="instructions")]


def _is_text(item: Json) -> bool:
    if not isinstance(item, dict) or item.get("type") in TEXT_TYPES:
        return True
    return "type" not in item and not any(isinstance(part, File) for part in known_block(item) or ())


def _instruction(item: Json) -> str:
    text = first(item, "content", "text") if isinstance(item, dict) else None
    return to_text(item if text is None else text)


def _details(context: SpanContext, side: Side) -> list[Copy]:
    copies: list[Copy] = []
    for events in _carriers(context):
        details = [event for event in events if event.name == DETAILS]
        copies += _joined_messages(context, details, side)
        for value, holders in _distinct(details, names.TOOL_VALUES[side]):
            copies.append(Copy(value, [], events=_positions(holders), kind="tool"))
        for value, holders in _distinct(details, INSTRUCTIONS) if side == "input" else ():
            copies += instructions_copy(context.decode(value), [], _positions(holders))
    return copies


def _distinct(events: list[SpanEvent], key: str) -> Iterable[tuple[Json, list[SpanEvent]]]:
    """Each value that the events have under a key, with those that have it."""
    by_text: dict[str, tuple[Json, list[SpanEvent]]] = {}
    for event in events:
        if (value := event.attributes.get(key)) not in (None, ""):
            by_text.setdefault(to_text(value) if len(events) > 1 else "", (value, []))[1].append(event)
    return by_text.values()


def _joined_messages(context: SpanContext, details: list[SpanEvent], side: Side) -> list[Copy]:
    """Some emitters send a side in several events. One that repeats another adds nothing."""
    copies: list[Copy] = []
    values: list[Json] = []
    messages: list[Json] = []
    read: list[SpanEvent] = []
    for value, holders in _distinct(details, names.MESSAGES[side]):
        content = context.decode(value)
        if is_cut_short(value, content):
            copies.append(Copy(value, [], events=_positions(holders), is_cut=True))
        else:
            read += holders
            values.append(value)
            messages += content if isinstance(content, list) else [content]
    if values:
        copies.append(Copy(values[0] if len(values) == 1 else messages, [], messages, _positions(read)))
    return copies


def message_of(name: str, attributes: JsonObject) -> JsonObject:
    """The message or choice that one per-message event stands for."""
    fields = {key: value for key, value in attributes.items() if key not in _LABELS}
    for field in ("message", "tool_calls"):
        if field not in fields and (keys := [key for key in fields if key.startswith(f"{field}.")]):
            value, used = rebuild(fields, keys, f"{field}.")
            gone = set(used)
            fields = {key: value for key, value in fields.items() if key not in gone} | {field: value}
    for field in ("content", "message"):
        if field in fields:
            fields[field] = block_list(fields[field])
    if name == CHOICE:
        if isinstance(dig(message := decode(fields.get("message")), "role"), str):
            fields["message"] = message
        return fields
    fields = {"role": dig(fields, "content", "role") or ROLES.get(name), **fields}
    if fields["role"] == "tool" and "id" in fields and "tool_call_id" not in fields:
        fields["tool_call_id"] = fields.pop("id")
    return fields


def choices_copy(choices: list[JsonObject], keys: list[str], events: list[int]) -> Copy:
    value = choices[0] if len(choices) == 1 else choices
    return Copy(value, keys, {"choices": [_as_chat_choice(choice) for choice in choices]}, events)


def _as_chat_choice(choice: JsonObject) -> JsonObject:
    """Emitters spread an answer's fields over the choice and its `message`."""
    if "gen_ai.event.content" in choice:
        inner = decode(choice["gen_ai.event.content"])
        choice = inner if isinstance(inner, dict) else choice
    message = choice.get("message")
    own = {name: choice[name] for name in ("role", "content", "parts", "tool_calls") if name in choice}
    if not own:
        return choice
    inner = message if isinstance(message, dict) else {} if message is None else {"content": message}
    return {name: value for name, value in choice.items() if name in inner or name not in own} | {
        "message": own | inner
    }


def _per_message(context: SpanContext, side: Side) -> list[Copy]:
    copies: list[Copy] = []
    for events in _carriers(context) if context.kind != "tool" else ():
        chosen = [event for event in events if (event.name in ROLES if side == "input" else event.name == CHOICE)]
        if not chosen:
            continue
        if all(isinstance(event.attributes.get(ORDER_KEY), int) for event in chosen):
            chosen.sort(key=lambda event: event.attributes[ORDER_KEY])
        items = [message_of(event.name, event.attributes) for event in chosen]
        positions = _positions(chosen)
        copies.append(Copy(items, [], events=positions) if side == "input" else choices_copy(items, [], positions))
    return copies


def _early(context: SpanContext, side: Side) -> list[Copy]:
    name, key = _EARLY[side]
    copies: list[Copy] = []
    for events in _carriers(context):
        event = next((event for event in events if event.name == name), None)
        if event is None:
            continue
        fields = {key: value for key, value in event.attributes.items() if key not in _LABELS}
        value = first(fields, key, names.MESSAGES[side], f"{side}.value", side)
        says_more = value is not None and len(fields) > 1
        if value is None:
            value, used = rebuild(fields, [dotted for dotted in fields if dotted.startswith(f"{key}.")], f"{key}.")
            value = value if len(used) == len(fields) else fields
        if value is not None:
            copies.append(Copy(value, [], events=_positions([event]), keeps_events=says_more))
    return copies


DETAILS_EVENT: Final = Place("operation details event", "messages", find=_details, in_events=True)
MESSAGE_EVENTS: Final = Place("per-message events", "messages", find=_per_message, in_events=True)
EARLY_EVENTS: Final = Place("prompt and completion events", "messages", find=_early, in_events=True)
PLACES: Final = (DETAILS_EVENT, MESSAGE_EVENTS, EARLY_EVENTS)
