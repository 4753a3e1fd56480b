"""Putting a model's answer together: its items into one message, and its finish reason onto that."""

from functools import reduce
from itertools import groupby

from spanform.dialects.core.copies import more_specific
from spanform.dialects.core.finish import finish_reason
from spanform.dialects.core.sides import Conversation
from spanform.jsontext import Json
from spanform.model import Message, Part, Reasoning, Text, ToolCall, ToolResult


def join_items(conversation: Conversation) -> None:
    """Reasoning, text and calls of one generation become one message. Rival choices stay apart."""
    if len(conversation.messages) < 2 or conversation.layout == "choices":
        return
    joined: list[Message] = []
    has_text = False
    for message in conversation.messages:
        speaks = any(isinstance(part, Text) for part in message.parts)
        if joined and _continues(joined[-1], message, conversation.layout == "items", both_speak=has_text and speaks):
            _append(joined[-1], message)
            has_text |= speaks
        else:
            joined.append(message)
            has_text = speaks
    conversation.messages = joined


def _continues(previous: Message, message: Message, known_items: bool, both_speak: bool) -> bool:
    if previous.role != "assistant" or message.role != "assistant" or previous.sender_name != message.sender_name:
        return False
    last = previous.parts[-1]
    if known_items or _is_providers(last) or _is_providers(message.parts[0]):
        return True
    return not both_speak and (isinstance(last, Reasoning) or not (previous.finish_reason and message.finish_reason))


def _is_providers(part: Part) -> bool:
    return isinstance(part, (ToolCall, ToolResult)) and bool(part.provider_executed)


def _append(answer: Message, item: Message) -> None:
    if answer.id is None and answer.metadata is None:
        answer.id, answer.metadata = item.id, item.metadata
    elif own := (item.metadata or {}) | ({"id": item.id} if item.id else {}):
        item.parts[0].metadata = own | (item.parts[0].metadata or {})
    answer.parts += item.parts
    answer.finish_reason = more_specific(item.finish_reason, answer.finish_reason)


def join_stream(conversation: Conversation) -> None:
    """For emitters that record each chunk of a stream as an answer."""
    conversation.layout = "items"
    join_items(conversation)
    join_chunks(conversation.messages[0])


def join_chunks(message: Message) -> None:
    """For emitters that record a stream as it came: neighbouring pieces of text, or of reasoning, become one."""
    parts: list[Part] = []
    for kind, run in groupby(message.parts, _chunk_kind):
        chunks = list(run)
        if kind == "text":
            parts.append(Text("".join(chunk.text for chunk in chunks if isinstance(chunk, Text))))
        elif kind == "reasoning":
            parts.append(Reasoning("text", "".join(chunk.value for chunk in chunks if isinstance(chunk, Reasoning))))
        else:
            parts += chunks
    message.parts = parts


def _chunk_kind(part: Part) -> str | None:
    if part.metadata is None and isinstance(part, Text) and not part.refusal:
        return "text"
    if part.metadata is None and isinstance(part, Reasoning) and part.kind == "text" and part.signature is None:
        return "reasoning"
    return None


def most_specific(reported: list[Json]) -> Json:
    """Of the reasons of one answer's items, the one that speaks for the answer."""
    reason = reduce(more_specific, map(finish_reason, reported))
    return reason and reason.raw


def apply_finish_reasons(messages: list[Message], reported: list[Json]) -> None:
    """The span's own reasons: one goes on the last message, and as many as there are messages go one on each."""
    if len(reported) == 1 and messages:
        pairs = [(messages[-1], reported[0])]
    else:
        pairs = list(zip(messages, reported, strict=True)) if len(messages) == len(reported) else []
    for message, raw in pairs:
        message.finish_reason = more_specific(message.finish_reason, finish_reason(raw))
