"""Size limits. Whatever is shortened stays valid JSON of the same kind, and carries a marker."""

import re
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate, takewhile
from typing import Final

from spanform.jsontext import Json, JsonObject, dumps
from spanform.policy import markers
from spanform.policy.chat_shapes import is_choice, is_document, is_message, is_tool
from spanform.policy.markers import TRUNCATED
from spanform.policy.media import is_sealed, is_signature
from spanform.policy.trees import PAYLOAD_FIELDS, SCHEMA_KEYS, inside, parse, size, utf8

Shorten = Callable[[Json, int], Json]  # a value and a budget in bytes, to a value that fits it

_SINGLE_PART_KEYS: Final = frozenset({"gen_ai.tool.call.arguments", "gen_ai.tool.call.result"})
_ESSENTIAL_FIELDS: Final = frozenset({"role", "finish_reason", "type", "id", "name", "kind", "modality", "file_id"})
_MARKER_PART: Final = {"type": "text", "content": TRUNCATED}
_MARKER_FIELD: Final = {TRUNCATED: True}
_MARK: Final = re.compile(markers.pattern("[A-Z][A-Z0-9_]{0,31}"))
_LONGEST_MARK: Final = 200
_WORTH_KEEPING: Final = 256  # rather a few items that can be read than all of them in shreds
_ROOM_FOR_A_SHAPE: Final = 200
_MARKER_TEXT: Final = {"type": "text", "text": TRUNCATED}
_MARKER_TOOL: Final = {"type": "function", "function": {"name": TRUNCATED}}
_MARKER_CALL: Final = {"id": "", "type": "function", "function": {"name": TRUNCATED, "arguments": "{}"}}


def stored_size(value: Json) -> int:
    return len(utf8(value)) if isinstance(value, str) else size(value)


def limit_parts(key: str, value: Json, limit: int) -> Json:
    if key in _SINGLE_PART_KEYS:
        return limit_attribute(key, value, limit)
    return inside(value, lambda tree: _limit_texts(tree, limit, key))


def _limit_texts(value: Json, limit: int, key: str, holder: JsonObject | None = None) -> Json:
    if holder and key in PAYLOAD_FIELDS and holder.get("type") in ("tool_call", "tool_call_response", "data", "custom"):
        return value if stored_size(value) <= limit else _any(value, limit)
    if isinstance(value, list):
        return [_limit_texts(item, limit, key) for item in value]
    if isinstance(value, dict):
        return {name: _limit_texts(item, limit, name, value) for name, item in value.items()}
    if not isinstance(value, str) or stored_size(value) <= limit or is_signature(key, value) or is_sealed(key, holder):
        return value
    return _any(value, limit)


def limit_attribute(key: str, value: Json, limit: int) -> Json:
    if stored_size(value) <= limit:
        return value
    tree = parse(value)
    shortened = value if tree is None else tree
    if key in SCHEMA_KEYS and isinstance(shortened, list) and all(isinstance(item, dict) for item in shortened):
        shortened = _schema_items(key, shortened, limit)
    else:
        shortened = _any(shortened, limit)
    return shortened if tree is None else dumps(shortened).decode()


def _schema_items(key: str, items: list[Json], budget: int) -> Json:
    if size(items) <= budget:
        return items
    if key == "gen_ai.tool.definitions":
        return _definitions(items, budget)
    if key == "gen_ai.system_instructions":
        return _parts(items, budget)
    if not all(isinstance(item.get("parts"), list) for item in items):
        return _any(items, budget)
    if key == "gen_ai.output.messages":
        return _share(items, budget, _message, _marker_message(finish_reason="unknown"))
    return _history(
        items, budget, _message, lambda text: {"role": "system", "parts": [_MARKER_PART | {"content": text}]}
    )


def _history(messages: list[Json], budget: int, shorten: Shorten, notice: Callable[[str], Json]) -> list[Json]:
    """The system prompt and the latest turns. Nothing takes more than half of the room while others need it."""
    prompt = list(takewhile(lambda message: message.get("role") in ("system", "developer"), messages))
    turns = messages[len(prompt) :]
    sizes = [size(turn) + 1 for turn in turns]
    earlier = sum(sizes)
    room = budget - size(notice(markers.omitted(len(turns)))) - 1
    prompt = _share(prompt, max(room // 2, room - earlier), shorten, notice(TRUNCATED))
    room -= size(prompt)
    latest: list[Json] = []
    for turn, needed in zip(reversed(turns), reversed(sizes), strict=True):
        earlier -= needed
        if needed > room:
            if latest and room < _WORTH_KEEPING:
                break
            turn = shorten(turn, min(room, max(room // 2, room - earlier, _WORTH_KEEPING)) - 1)
            needed = size(turn) + 1
        latest.append(turn)
        room -= needed
    omitted = len(turns) - len(latest)
    return [*prompt, *([notice(markers.omitted(omitted))] if omitted else []), *reversed(latest)]


def _share(items: list[Json], budget: int, shorten: Shorten, marker: Json) -> list[Json]:
    """Small items stay whole and large ones share the rest. If there are too many, the marker stands for the last."""
    sizes = [size(item) + 1 for item in items]
    room, smallest = budget - 1, size(marker) + 1
    floor = max(min(_WORTH_KEEPING, budget // 4), smallest)
    needs = list(accumulate(min(item_size, floor) for item_size in sizes))
    ending = [marker] if needs and needs[-1] > room else []
    room -= smallest * len(ending)
    kept = items[: bisect_right(needs, room)]
    for done, index in enumerate(sorted(range(len(kept)), key=sizes.__getitem__)):
        allowed = room // (len(kept) - done)
        if sizes[index] > allowed:
            kept[index] = shorten(kept[index], allowed - 1)
            sizes[index] = size(kept[index]) + 1
        room -= sizes[index]
    return kept + ending


def _around(item: JsonObject, field: str, budget: int, shorten: Shorten, smallest: Json) -> JsonObject | None:
    """Shorten one field of a message or part. Optional fields, such as a signature, go if they leave it little room."""
    needed = size(item[field])
    essentials = {name: value for name, value in item.items() if name in _ESSENTIAL_FIELDS or name == field}
    for fields, least in ((item, max(budget // 2, size(smallest))), (essentials, size(smallest))):
        room = budget - size(fields | {field: 0}) + 1
        if room >= min(needed, least):
            return fields | {field: item[field] if needed <= room else shorten(item[field], room)}
    return None


def _marker_message(role: str = "assistant", **fields: str) -> JsonObject:
    return {"role": role, "parts": [_MARKER_PART], **fields}


def _message(message: JsonObject, budget: int) -> JsonObject:
    if shortened := _around(message, "parts", budget, _parts, [_MARKER_PART]):
        return shortened
    if "finish_reason" in message:
        return _marker_message(finish_reason="unknown")
    return _marker_message(role if (role := message.get("role")) in ("system", "tool", "assistant") else "user")


def _parts(parts: list[Json], budget: int) -> list[Json]:
    return _share(parts, budget, _part, _MARKER_PART)


def _part(part: Json, budget: int) -> Json:
    field = next((name for name in PAYLOAD_FIELDS if name in part), None) if isinstance(part, dict) else None
    return (field and _around(part, field, budget, _any, TRUNCATED)) or _MARKER_PART


def _definitions(definitions: list[Json], budget: int) -> list[Json]:
    marker = {"type": "function", "name": TRUNCATED}
    return _share(definitions, budget, lambda definition, room: _outline(definition, room) or marker, marker)


def _outline(definition: JsonObject, budget: int) -> JsonObject | None:
    """Half a parameter schema would describe another tool, so a definition that is too large keeps only its prose."""
    fields: JsonObject = {name: definition[name] for name in ("type", "name") if name in definition}
    fields["description"] = f"{definition.get('description') or ''}{TRUNCATED}"
    return _around(fields, "description", budget, _text, TRUNCATED)


def _any(value: Json, budget: int) -> Json:
    if size(value) <= budget:
        return value
    if isinstance(value, str):
        return _encoded(value, budget) or _text(value, budget)
    if budget >= _ROOM_FOR_A_SHAPE and (shaped := _in_its_shape(value, budget)) and size(shaped) <= budget:
        return shaped
    if isinstance(value, dict) and budget >= size([_MARKER_FIELD]):
        fields = _share([{name: item} for name, item in value.items()], budget, _field, _MARKER_FIELD)
        return {name: item for field in fields for name, item in field.items()}
    if isinstance(value, list) and budget >= size([TRUNCATED]):
        if budget >= 2 * _WORTH_KEEPING and all(isinstance(item, dict) and "role" in item for item in value):
            return _history(value, budget, _any, _chat_notice)
        return _share(value, budget, _any, TRUNCATED)
    return TRUNCATED


def _field(field: JsonObject, budget: int) -> JsonObject:
    [(name, value)] = field.items()
    room = budget - size({name: 0}) + 1
    return {name: _any(value, room)} if room >= size(TRUNCATED) else _MARKER_FIELD


def _encoded(text: str, budget: int) -> str | None:
    """JSON inside a string stays valid too. Its quotes are escaped there, which at worst doubles its size."""
    tree = parse(text)
    attempts = (dumps(_any(tree, room)).decode() for room in (budget * 4 // 5, budget // 2 - 1))
    return None if tree is None else next((attempt for attempt in attempts if size(attempt) <= budget), None)


def _text(text: str, budget: int) -> str:
    lengths = range(min(len(text), budget) + 1)
    length = max(bisect_right(lengths, budget, key=lambda n: size(text[:n] + TRUNCATED)) - 1, 0)
    # Half a label would be taken for text when the policy is applied again.
    for mark in _MARK.finditer(text, max(length - _LONGEST_MARK, 0), length + _LONGEST_MARK):
        if mark.start() < length < mark.end():
            length = mark.start()
    return text[:length].removesuffix(TRUNCATED) + TRUNCATED


def _in_its_shape(value: Json, budget: int) -> Json:
    """A backend gives up on a whole conversation for one item that is not a message, a tool or a document."""
    if is_tool(value):
        return _chat_tool(value, budget)
    if isinstance(value, dict):
        return _chat_envelope(value, budget)
    if not isinstance(value, list):
        return None
    if all(map(is_message, value)):
        return _history(value, budget, _chat_message, _chat_notice)
    if all(map(is_choice, value)):
        return _share(value, budget, _choice, {"message": _chat_notice(TRUNCATED, "assistant")})
    if all(map(is_tool, value)):
        return _share(value, budget, _chat_tool, _MARKER_TOOL)
    if all(map(is_document, value)):
        return _each_around(value, "page_content", budget, {"page_content": TRUNCATED, "metadata": {}})
    return None


def _chat_envelope(fields: JsonObject, budget: int) -> JsonObject | None:
    """The conversation comes first, and the tools have at most a third of the room while it needs the rest."""
    main = next((name for name in ("messages", "choices") if isinstance(fields.get(name), list)), None)
    if main is None or not fields.keys() <= {main, "tools"}:
        return None
    tools = {}
    if "tools" in fields:
        room = max(budget // 3, budget - size(fields | {"tools": 0}))
        tools = {"tools": _in_its_shape(fields["tools"], room) or []}
    room = budget - size({main: 0} | tools) + 1
    listed = fields[main] if size(fields[main]) <= room else _in_its_shape(fields[main], room)
    return None if listed is None else {main: listed} | tools


def _chat_notice(text: str, role: str = "system") -> JsonObject:
    return {"role": role, "content": text}


def _chat_message(message: JsonObject, budget: int) -> JsonObject:
    """Fields that no backend shows go first, and with them the outline of parts that may no longer be there."""
    fixed = {name: message[name] for name in ("role", "name", "tool_call_id", "finish_reason") if name in message}
    shown = [{name: message[name]} for name in ("content", "tool_calls", "thinking", "reasoning") if name in message]
    shortened = fixed | {"content": TRUNCATED}
    for field in _share(shown, budget - size(fixed), _chat_field, {}):
        shortened |= field
    role = message["role"] if message["role"] in ("system", "assistant") else "user"
    return shortened if size(shortened) <= budget else _chat_notice(TRUNCATED, role)


def _chat_field(field: JsonObject, budget: int) -> JsonObject:
    [(name, value)] = field.items()
    room = budget - size({name: 0}) + 1
    if not isinstance(value, list) or (len(value) == 1 and name == "content"):
        value = [_block(value[0], room - 2)] if isinstance(value, list) else _any(value, room)
    elif name == "tool_calls":
        value = _share(value, room, _call, _MARKER_CALL)
    elif name == "thinking":
        value = _each_around(value, "content", room, {"type": "thinking", "content": TRUNCATED})
    else:
        value = _share(value, room, _block, _MARKER_TEXT)
    return {name: value} if size(value) <= room else {}


def _block(block: Json, budget: int) -> Json:
    if not isinstance(block, dict) or block.get("type") not in ("text", "image_url"):
        return _any(block, budget)
    return ("text" in block and _around(block, "text", budget, _any, TRUNCATED)) or _MARKER_TEXT


def _call(call: Json, budget: int) -> Json:
    def function(fields: JsonObject, room: int) -> Json:
        return _around(fields, "arguments", room, _any, TRUNCATED) or _MARKER_CALL["function"]

    is_whole = is_tool(call) and "arguments" in call["function"]
    return (is_whole and _around(call, "function", budget, function, _MARKER_CALL["function"])) or _MARKER_CALL


def _choice(choice: JsonObject, budget: int) -> JsonObject:
    smallest = _chat_notice(TRUNCATED, "assistant")
    return _around(choice, "message", budget, _chat_message, smallest) or {"message": smallest}


def _chat_tool(tool: JsonObject, budget: int) -> JsonObject:
    def function(fields: JsonObject, room: int) -> Json:
        return _outline(fields, room) or _MARKER_TOOL["function"]

    return _around(tool, "function", budget, function, _MARKER_TOOL["function"]) or _MARKER_TOOL


def _each_around(items: list[Json], field: str, budget: int, marker: JsonObject) -> list[Json]:
    def shorten(item: Json, room: int) -> Json:
        return (isinstance(item, dict) and field in item and _around(item, field, room, _any, TRUNCATED)) or marker

    return _share(items, budget, shorten, marker)
