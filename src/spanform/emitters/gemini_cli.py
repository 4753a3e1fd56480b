"""Gemini CLI, which writes each chunk of a stream as a message."""

from typing import Final

from spanform.dialects.core.answers import join_stream
from spanform.dialects.core.sides import Conversation
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import Emitter
from spanform.emitters.core.places import Copy


def _repair(context: SpanContext, copy: Copy, conversation: Conversation) -> None:
    if context.kind == "generation" and conversation.messages and conversation.messages[0].source == "output":
        join_stream(conversation)


EMITTER: Final[Emitter] = Emitter("gemini_cli", scopes=("gemini-cli",), repair=_repair)
