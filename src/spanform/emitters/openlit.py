"""OpenLIT."""

from typing import Final

from spanform.dialects.core.sides import Conversation
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import Counts
from spanform.emitters.core.emitter import Emitter
from spanform.emitters.core.places import Copy
from spanform.jsontext import Json
from spanform.model import ToolCall


def _repair(context: SpanContext, copy: Copy, conversation: Conversation) -> None:
    """On Responses an answer's call has the item's id, and the span has the one that the result will name."""
    if context.text("openai.api.type") != "responses":
        return
    answers = [message for message in conversation.messages if message.source == "output"]
    calls = [part for message in answers for part in message.parts if isinstance(part, ToolCall)]
    ids = (context.text("gen_ai.tool.call.id") or "").split(", ")
    if len(ids) == len(calls) and all(ids):
        for call, id in zip(calls, ids, strict=True):
            if call.id not in (None, id):
                call.metadata = {"id": call.id} | (call.metadata or {})
            call.id = id


def _first_chunk(context: SpanContext) -> Json:
    """Without a stream, it gives the whole duration."""
    is_stream = context.get("gen_ai.request.stream") or context.get("gen_ai.request.is_stream")
    return context.get("gen_ai.server.time_to_first_token") if is_stream else None


def _mark_exclusive(context: SpanContext, counts: Counts) -> None:
    counts.lacks_cache |= context.scope == "openlit.instrumentation.anthropic"


EMITTER: Final[Emitter] = Emitter(
    "openlit",
    scopes=("openlit.*",),
    other_content=("gen_ai.tool.args", "gen_ai.content.*"),
    repair=_repair,
    facts={"first_chunk": (_first_chunk,), "user_id": ("gen_ai.request.user",)},
    usage_keys=("gen_ai.client.token.usage",),
    mark_exclusive=_mark_exclusive,
    logging_scopes=("openlit.",),
)
