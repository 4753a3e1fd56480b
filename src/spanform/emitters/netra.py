"""Netra, which uses OpenLLMetry's keys and writes each tool call as the text of a message."""

from typing import Final

from spanform.dialects.core.parts import tool_arguments
from spanform.dialects.core.sides import Conversation
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import Emitter
from spanform.emitters.core.places import Copy
from spanform.jsontext import decode
from spanform.model import Message, Text, ToolCall


def _repair(context: SpanContext, copy: Copy, conversation: Conversation) -> None:
    messages: list[Message] = []
    for message in conversation.messages:
        call = _as_call(message)
        if call is not None:
            message.parts = [call]
        if call and messages and isinstance(messages[-1].parts[-1], ToolCall) and not message.metadata:
            messages[-1].parts.append(call)
            messages[-1].finish_reason = message.finish_reason
        else:
            messages.append(message)
    conversation.messages = messages


def _as_call(message: Message) -> ToolCall | None:
    only = message.parts[0] if message.role == "assistant" and len(message.parts) == 1 else None
    call = decode(only.text) if isinstance(only, Text) else None
    if not isinstance(call, dict) or call.keys() != {"name", "arguments"} or not isinstance(call["name"], str):
        return None
    details = message.metadata or {}
    id = details.pop("tool_call_id") if isinstance(details.get("tool_call_id"), str) else None
    message.metadata = details or None
    return ToolCall(id, call["name"], tool_arguments(call["arguments"])[0])


EMITTER: Final[Emitter] = Emitter("netra", scopes=("netra.instrumentation.*",), repair=_repair)
