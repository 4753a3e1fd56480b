"""The priority chain: each side goes to the first place that has it, and the other copies are weighed against that."""

import re
from dataclasses import dataclass, field
from typing import Final

from spanform.dialects.core.copies import absorb, adopt_fuller, is_masked, is_text_masked
from spanform.dialects.core.definitions import Toolbox
from spanform.dialects.core.sides import Conversation, read_side
from spanform.dialects.core.wrappers import may_be_spoken, read_encoded_text, read_wrapped
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.places import Copy, copies_at
from spanform.emitters.precedence import MESSAGE_LISTS
from spanform.jsontext import Json, JsonObject
from spanform.model import Side
from spanform.reading.notes import Notes
from spanform.reading.registry import Profile

# Each copy is weighed against the whole winner. A place's further copies stay unread, which keeps the work linear.
_MAX_COPIES: Final = 16
_MESSAGE_LISTS: Final = frozenset(place.name for place in MESSAGE_LISTS)
_OBJECT_REPR: Final = re.compile(r"""["']?<[\w.]+ object [\w .<>]*at 0x[0-9a-fA-F]+>["']?""")
_JSON_CONVERSATION: Final = re.compile(
    r'\s*(\[\s*)*\{\s*".{0,2000}?(?<=")(role|messages|choices|contents)"\s*:', re.DOTALL
)


@dataclass(slots=True)
class ReadCopy:
    copy: Copy
    conversation: Conversation
    tools: Toolbox


@dataclass(slots=True)
class MergedCopies:
    """One side's conversation: the winning copy, filled in from the others."""

    winner: Copy
    conversation: Conversation
    tools: list[Toolbox] = field(default_factory=list)
    absorbed: list[Copy] = field(default_factory=list)  # all that they say is in the conversation or in `extra`
    extra: JsonObject = field(default_factory=dict)
    differs: bool = False  # another conversation on the span says something else
    is_rearranged: bool = False  # the messages are another copy's, or were found inside the winner's text


def find_copies(context: SpanContext, profile: Profile, side: Side, notes: Notes) -> list[Copy]:
    """Every copy of a side, in the chain's order."""
    copies: list[Copy] = []
    for place, emitter in profile.places[side]:
        keys = place.input if side == "input" else place.output
        limit = len(copies) + _MAX_COPIES
        for copy in place.find(context, side) if place.find else copies_at(context, keys):
            if copy.is_cut:
                notes.warn(f"{side}.truncated_json")
            is_unread = copy.is_cut or len(copies) == limit
            if is_unread or copy.keeps_events:
                notes.keep((), copy.events)
            if not is_unread:
                copy.place, copy.emitter, copy.kind = place.name, emitter, copy.kind or place.kind
                copies.append(copy)
    return copies


def content_of(context: SpanContext, copy: Copy) -> Json:
    if copy.content is None:
        is_attribute = bool(copy.keys) and copy.value is context.attributes.get(copy.keys[0])
        copy.content = context.json(copy.keys[0]) if is_attribute else context.decode(copy.value)
    return copy.content


def read_copy(context: SpanContext, profile: Profile, copy: Copy, side: Side) -> ReadCopy:
    tools = Toolbox()
    content = content_of(context, copy)
    conversation = read_side(content, side, tools)
    if (conversation.lossy or not conversation.is_chat) and context.kind != "tool" and may_be_spoken(copy.value):
        conversation = read_wrapped(content, side, context.kind == "generation", tools) or conversation
    for repair in profile.repairs:
        repair(context, copy, conversation)
    return ReadCopy(copy, conversation, tools)


def merge_copies(
    context: SpanContext, profile: Profile, copies: list[Copy], side: Side, notes: Notes
) -> MergedCopies | None:
    rivals: list[ReadCopy] = []
    repeats: list[tuple[Copy, Copy]] = []
    for copy in copies:
        earlier = _same_value(copy, rivals) if rivals else None
        if earlier is not None and earlier.kind == copy.kind:
            repeats.append((copy, earlier))
        elif (problem := _unreadable(context, copy)) is None:
            rivals.append(read_copy(context, profile, copy, side))
        elif context.kind == "generation":
            notes.warn(f"{side}.{problem}")
    winner = _winner(rivals)
    if winner is None:
        return None

    merged = MergedCopies(winner.copy, winner.conversation)
    agreeing = [winner]
    for rival in rivals:
        if rival is not winner:
            if absorb(winner.conversation, rival.conversation):
                agreeing.append(rival)
            elif adopt_fuller(winner.conversation, rival.conversation):
                agreeing.append(rival)
                merged.is_rearranged = True
            else:
                merged.differs |= rival.conversation.is_chat
                if is_masked(winner.conversation):  # this copy will go, but its settings were never masked
                    merged.tools.append(rival.tools)
                    merged.extra |= {k: v for k, v in rival.conversation.rest.items() if _is_setting(k, v)}
    for read in agreeing:
        merged.tools.append(read.tools)
        if read.conversation.lossy:
            notes.warn(f"{side}.unreadable")
        else:
            merged.absorbed.append(read.copy)
            if read.conversation.rest and not read.copy.is_echo:
                merged.extra = read.conversation.rest | merged.extra
    for repeat, of in repeats:
        if of in merged.absorbed:
            merged.absorbed.append(repeat)
    if 0 < len(merged.conversation.messages) <= 2 and (inner := read_encoded_text(merged.conversation, winner.tools)):
        merged.conversation, merged.extra, merged.is_rearranged = inner, inner.rest | merged.extra, True
    return merged


def _is_setting(field: str, value: Json) -> bool:
    return field == "model" or isinstance(value, int | float)


def _same_value(copy: Copy, rivals: list[ReadCopy]) -> Copy | None:
    for rival in rivals:
        if rival.copy.value == copy.value:
            return rival.copy
    return None


def _unreadable(context: SpanContext, copy: Copy) -> str | None:
    """What is wrong with text that only looks like content. It would be shown as something that a person said."""
    text = copy.value
    if copy.kind not in ("value", "opaque") or not isinstance(text, str):
        return None
    content = content_of(context, copy)
    if isinstance(content, str) and _OBJECT_REPR.fullmatch(text):
        return "unreadable"
    return "truncated_json" if content is text and _JSON_CONVERSATION.match(text) else None


def _winner(rivals: list[ReadCopy]) -> ReadCopy | None:
    if len(rivals) <= 1:
        return rivals[0] if rivals else None
    for rival in rivals[1:]:
        if rival.copy.kind == "messages" and is_text_masked(rival.conversation):
            return rivals[0] if is_text_masked(rivals[0].conversation) and rivals[0].copy.kind == "messages" else rival
    if rivals[0].conversation.messages and rivals[0].copy.kind not in ("opaque", "instructions"):
        return rivals[0]
    speaking = [rival for rival in rivals if rival.conversation.messages and rival.copy.kind != "instructions"]
    listed = next((r for r in speaking if r.copy.kind == "messages" and r.copy.place in _MESSAGE_LISTS), None)
    for rival in speaking:
        if rival.copy.kind != "opaque" or listed is None:
            return rival
        if rival.conversation.is_chat and not is_masked(listed.conversation) and not rival.conversation.is_unwrapped:
            return rival
    return next((rival for rival in rivals if rival.conversation.messages), rivals[0])
