"""Which of the attributes that are named like a span's input or output really are."""

from typing import Final

from spanform import names
from spanform.dialects.core.definitions import Toolbox
from spanform.dialects.core.sides import Conversation, read_side
from spanform.dialects.core.wrappers import is_plainly_spoken, may_be_spoken, read_wrapped
from spanform.emitters.by_shape.names import KeyName, is_general, name_of, words_of
from spanform.emitters.by_shape.survey import is_shared, survey_of
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.dotted import block_list
from spanform.emitters.core.places import Copy
from spanform.emitters.otel_events import NAMES, instructions_copy
from spanform.genai_span import RETRIEVALS
from spanform.jsontext import Json, JsonObject, decode
from spanform.model import Side

# What a model was asked or answered can be any value under these.
_PLAIN: Final = ("prompt", "completion", "input", "output", "question", "answer", "response", "reply", "result")
_A_FUNCTIONS: Final = ("input", "inputs", "arguments", "args", "output", "outputs", "result", "response")
_ANSWERS: Final = frozenset({"response", "output", "completion", "result"})  # a request's `reasoning` is a setting


def find_content(context: SpanContext, side: Side) -> list[Copy]:
    named = _values(context, side)
    if context.kind == "tool" or context.kind in RETRIEVALS:
        named.sort(key=lambda pair: (pair[0].words[-1] not in _A_FUNCTIONS, "tool" not in pair[0].words))
        return [copy for name, copy in named if "tool" in name.words or _is_vouched_for(context, name)]
    spoken = [copy for _, copy in named if _spoken(copy, side)]
    if context.kind not in ("generation", "agent", "embedding"):
        return spoken
    plain = [
        copy
        for name, copy in named
        if copy not in spoken and name.words[-1].removesuffix("s") in _PLAIN and "tool" not in name.words
        if isinstance(copy.value, (str, list)) and _is_vouched_for(context, name)
    ]
    for copy in spoken if context.kind == "generation" else ():
        copy.kind = "messages"  # so a mere excerpt under a known key gives way to it
    if side == "output":
        return spoken + _whole_answer(context, plain[:1]) + plain[1:]
    prompts = [copy for name, copy in _values(context, "instructions") if _is_vouched_for(context, name)]
    return spoken + plain + [each for copy in prompts for each in instructions_copy(copy.content, copy.keys, [])]


def _whole_answer(context: SpanContext, text: list[Copy]) -> list[Copy]:
    """Its text, its calls and its reasoning may each have an attribute."""
    calls = [copy for _, copy in _values(context, "calls") if _are_calls(copy.content)][:1]
    thoughts = [copy for name, copy in _values(context, "reasoning") if not _ANSWERS.isdisjoint(name.words)][:1]
    thoughts = [copy for copy in thoughts if isinstance(copy.value, str)]
    if context.kind != "generation" or not (calls or thoughts):
        return text
    fields = {"content": text, "tool_calls": calls, "reasoning_content": thoughts}
    answer: JsonObject = {"role": "assistant"} | {field: copies[0].value for field, copies in fields.items() if copies}
    if text and isinstance(pieces := text[0].content, list) and all(isinstance(piece, str) for piece in pieces):
        answer["content"] = pieces
    return [Copy(answer, [key for copy in text + calls + thoughts for key in copy.keys], answer)]


def _are_calls(value: Json) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _values(context: SpanContext, meaning: str) -> list[tuple[KeyName, Copy]]:
    named = [(name, _copy(context, name)) for name in survey_of(context.keys).named(meaning) if not is_shared(name)]
    return [(name, copy) for name, copy in named if copy.value is not None]


def conversation_on(context: SpanContext, side: Side) -> Conversation | None:
    found = (_spoken(_copy(context, name), side) for name in survey_of(context.keys).named(side))
    return next(filter(None, found), None)


def find_tools(name: KeyName, context: SpanContext) -> Copy | None:
    if context.kind not in ("generation", "agent"):
        return None
    copy = _copy(context, name)
    if name.list_prefix:
        copy.content = [_innermost(entry) for entry in copy.content or ()]
    return copy


def _innermost(entry: Json) -> Json:
    while isinstance(entry, dict) and len(entry) == 1 and "name" not in entry:
        (entry,) = entry.values()
    return entry


def _is_vouched_for(context: SpanContext, name: KeyName) -> bool:
    survey = survey_of(context.keys)
    if name.family in survey.anchored or name.words[-1] in ("prompt", "completion"):
        return True
    others = (other for other in survey.named("input") if other.family == name.family and other is not name)
    return any(_spoken(_copy(context, other), "input") for other in others)


def _copy(context: SpanContext, name: KeyName) -> Copy:
    if name.list_prefix is None:
        return Copy(context.get(name.key), [name.key], context.json(name.key))
    outline = survey_of(context.keys).outlines[name.list_prefix]
    items = outline.fill(context.attributes)
    for item in items or ():
        if isinstance(item, dict) and "content" in item:
            item["content"] = block_list(item["content"])
    return Copy(items, outline.keys, items, kind="messages" if context.kind == "generation" else None)


def _spoken(copy: Copy, side: Side) -> Conversation | None:
    """The conversation, if the value is plainly one, or a provider's request or response."""
    if not may_be_spoken(copy.value):
        return None
    read = read_side(copy.content, side, Toolbox())
    return read if is_plainly_spoken(read) and not read.lossy else read_wrapped(copy.content, side, False, Toolbox())


def find_in_events(context: SpanContext, side: Side) -> list[Copy]:
    """The side is in an attribute's name or else in its event's, as with `body` in `acme.response`."""
    if context.kind != "generation" or context.keys.has(names.MESSAGES[side]):
        return []
    found = []
    for event in context.span.events:
        if event.position is None or event.name in NAMES or is_general(f"{event.name}."):
            continue
        for key, value in event.attributes.items():
            name = name_of(key) or name_of(f"{event.name}.{key}")
            if name is None or name.meaning != side or name.list_prefix or "tool" in words_of(f"{event.name} {key}"):
                continue
            copy = Copy(value, [], decode(value), [event.position], keeps_events=len(event.attributes) > 1)
            if _spoken(copy, side):
                copy.kind = "messages"
                found.append(copy)
            elif isinstance(value, str) and name.words[-1] in ("prompt", "completion"):
                found.append(copy)
    return found
