"""The input or the output: a conversation, a tool's or a retrieval's value, or the application's own state."""

from dataclasses import dataclass
from typing import Final

from spanform.dialects.core.fields import RESPONSE_DETAILS
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.places import Copy
from spanform.genai_span import RETRIEVALS, Content
from spanform.jsontext import Json, JsonObject
from spanform.model import Message, Side, Text
from spanform.reading.chain import MergedCopies, content_of, find_copies, merge_copies
from spanform.reading.earlier.copies import as_written
from spanform.reading.masks import hide_unmasked_copies
from spanform.reading.notes import Notes
from spanform.reading.registry import Profile
from spanform.reading.retrieval import embedded_texts, read_retrieval_value
from spanform.reading.tool_spans import MergedValues, read_tool_value

_RAW_FIELDS: Final = ("raw", "raw_response", "rawResponse", "custom")  # the provider's response, inside a framework's
_DETAILS: Final = (*RESPONSE_DETAILS, "raw")


@dataclass(slots=True)
class OpenSide:
    """A side while the rest of the span is read. It has at most one of `chat` and `value`."""

    side: Side
    copies: list[Copy]
    chat: MergedCopies | None = None
    value: MergedValues | None = None
    state: Copy | None = None

    @property
    def messages(self) -> list[Message]:
        return self.chat.conversation.messages if self.chat else []

    @property
    def winner(self) -> Copy | None:
        return self.chat.winner if self.chat else self.value.winner if self.value else None

    @property
    def extra(self) -> JsonObject:
        """The top-level fields of the copies that are consumed."""
        return self.value.tool.extra if self.value else self.chat.extra if self.chat and self.messages else {}


def open_side(context: SpanContext, profile: Profile, side: Side, notes: Notes) -> OpenSide:
    opened = OpenSide(side, find_copies(context, profile, side, notes))
    copies = opened.copies = as_written(context, opened.copies, side)
    if not copies:
        return opened
    if context.kind == "tool":
        opened.value = read_tool_value(context, profile, copies, side)
    elif context.kind in RETRIEVALS:
        opened.value = read_retrieval_value(context, copies, side)
    elif context.kind != "embedding" and (spoken := [copy for copy in copies if copy.kind != "tool"]):
        merged = merge_copies(context, profile, spoken, side, notes)
        if merged and _is_conversation(merged, context.kind, notes):
            opened.chat = merged
            if len(merged.absorbed) < len(copies) or f"{side}.truncated_json" in notes.warnings:
                hide_unmasked_copies(context, profile, merged, side, notes)
        elif merged:
            opened.state = merged.winner
        return opened
    if opened.value is None:
        opened.state = copies[0]
    return opened


def _is_conversation(merged: MergedCopies, kind: str, notes: Notes) -> bool:
    if merged.winner.kind == "instructions" and "input.truncated_json" in notes.warnings:
        return False  # the system prompt alone would pass for the whole input
    if kind == "generation" or merged.conversation.is_chat or merged.winner.kind == "messages":
        return True
    return kind == "agent" and all(
        message.metadata is None and all(isinstance(part, Text) for part in message.parts)
        for message in merged.conversation.messages
    )


def responses_of(context: SpanContext, answered: OpenSide) -> list[Json]:
    """The values that may tell a call's model, id and usage, from the provider's own to the answer's details."""
    responses = [content_of(context, copy) for copy in answered.copies]
    if answered.chat and (rest := answered.chat.conversation.rest):
        responses += [rest] if answered.chat.conversation.is_unwrapped else []
        responses[:0] = [rest[name] for name in _RAW_FIELDS if name in rest and isinstance(rest[name], dict)]
    if answered.messages and (metadata := answered.messages[0].metadata):
        responses += [metadata[name] for name in _DETAILS if name in metadata and isinstance(metadata[name], dict)]
        responses.append(metadata)
    return responses


def close_side(
    context: SpanContext, opened: OpenSide, other: OpenSide, extra: JsonObject, notes: Notes
) -> Content | None:
    """`extra` is what is left of the side's, once the fields with standard names are out."""
    winner, chat = opened.winner or opened.state, opened.chat
    absorbed = _absorbed(opened)
    for copy in opened.copies:
        if copy in absorbed:
            notes.consume(copy.place, copy.keys + copy.companions, copy.events)
            if chat and context.span.events:
                notes.consume(copy.place, (), _events_repeating(context, copy))
        else:
            notes.keep(copy.keys, copy.events)
    if winner is None:
        return None

    content = Content("state", winner.place, winner.value, _keys_held(winner, other), content_of(context, winner))
    content.extra = extra
    if opened.value:
        content.form, content.value = "value", opened.value.tool.value
    elif context.kind == "embedding" and opened.side == "input":
        content.value = embedded_texts(context, opened.copies)
    elif chat:
        content.form, content.messages, content.rest = "messages", opened.messages, chat.conversation.rest
        content.decoded = None if content.messages else content.decoded
        if chat.differs and content.messages:
            notes.warn(f"{opened.side}.copy_differs")
        for copy in absorbed:
            if copy.kind == "instructions" and winner.kind == "messages" and content.instructions is None:
                content.instructions = (copy.value, copy.keys)
    return content


def _events_repeating(context: SpanContext, copy: Copy) -> list[int]:
    """Those that hold nothing but the very JSON text of an attribute."""
    is_json = isinstance(copy.value, str) and isinstance(copy.content, (dict, list))
    events = context.span.events if is_json and copy.keys else []
    return [
        each.position for each in events if each.position is not None and [*each.attributes.values()] == [copy.value]
    ]


def _absorbed(opened: OpenSide) -> list[Copy]:
    return opened.value.absorbed if opened.value else opened.chat.absorbed if opened.chat and opened.messages else []


def _keys_held(winner: Copy, other: OpenSide) -> list[str]:
    """One key can hold both sides, of which the other may have lost."""
    for copy in other.copies:
        if copy.keys == winner.keys and copy is not (other.winner or other.state) and copy not in _absorbed(other):
            return []
    return [] if winner.is_part else winner.keys
