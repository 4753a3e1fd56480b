"""OpenInference, which writes the provider's request and response whole, and again as dotted messages."""

from typing import Final

from spanform.dialects.core.fields import dig, string
from spanform.dialects.core.parts import tool_output
from spanform.dialects.core.sides import Conversation
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import Counts
from spanform.emitters.core.dotted import Outline, outline_under
from spanform.emitters.core.emitter import Emitter, ToolValue, kind_by, time_of_event
from spanform.emitters.core.keys import Keys
from spanform.emitters.core.places import Copy, Place, copies_at
from spanform.genai_span import RETRIEVALS
from spanform.jsontext import Json, JsonObject
from spanform.model import Side, Text, ToolResult

# Other libraries have adopted these, so they are read beside the standard names.
MODEL: Final = "llm.model_name"
TOKEN_COUNT: Final = "llm.token_count."
_EMBEDDINGS: Final = "embedding.embeddings."
_KINDS: Final = {"LLM": "generation", "RERANKER": "reranker"} | {
    kind.upper(): kind for kind in ("chain", "retriever", "embedding", "agent", "tool", "guardrail", "evaluator")
}


def _values(context: SpanContext, side: Side) -> list[Copy]:
    key = f"{side}.value"
    return [] if (value := context.get(key)) is None else [Copy(value, [key], companions=[f"{side}.mime_type"])]


def _rebuilt(context: SpanContext, prefix: str) -> list[Copy]:
    outline = context.keys.derive(outline_under, prefix)
    return [Copy(outline.fill(context.attributes), outline.keys)] if outline.keys else []


def _messages(context: SpanContext, side: Side) -> list[Copy]:
    key = f"llm.{side}_messages"
    return copies_at(context, [key]) + _rebuilt(context, f"{key}.")


def _completion(context: SpanContext, side: Side) -> list[Copy]:
    """The legacy API's texts, which are a list or numbered."""
    key, field = ("llm.prompts", "prompt") if side == "input" else ("llm.choices", "completion")
    copies = copies_at(context, [key]) + _rebuilt(context, f"{key}.")
    for copy in copies:
        if isinstance(copy.value, list):
            copy.content = [dig(entry, field, "text") or entry for entry in copy.value]
    return copies


def _documents(context: SpanContext, side: Side) -> list[Copy]:
    if context.kind not in RETRIEVALS:
        return []
    if side == "input":
        return [Copy(query, ["reranker.query"], query)] if (query := context.get("reranker.query")) else []
    return _rebuilt(context, "retrieval.documents.") + _rebuilt(context, "reranker.output_documents.")


def _embedded(context: SpanContext, side: Side) -> list[Copy]:
    outline = context.keys.derive(_embedded_texts) if side == "input" and context.kind == "embedding" else None
    entries = outline and outline.fill(context.attributes)
    return [Copy([dig(entry, "embedding", "text") for entry in entries], [])] if isinstance(entries, list) else []


def _embedded_texts(keys: Keys, _: str) -> Outline:
    return Outline([key for key in keys.under(_EMBEDDINGS) if key.endswith(".text")], _EMBEDDINGS)


def _repair(context: SpanContext, copy: Copy, conversation: Conversation) -> None:
    """Where the provider sends results in a user's message, the flattened result may keep that role."""
    for message in conversation.messages if copy.kind == "messages" and copy.emitter == EMITTER.name else ():
        if message.role == "user" and message.metadata and message.metadata.keys() == {"tool_call_id"}:
            part, id = message.parts[0], string(message.metadata["tool_call_id"])
            if id and len(message.parts) == 1 and isinstance(part, Text):
                message.role, message.metadata = "tool", None
                message.parts = [ToolResult(id, tool_output(part.text)[0], metadata=part.metadata)]


def _unwrap_tool(context: SpanContext, side: Side, value: Json) -> ToolValue | None:
    """Under Google's ADK, the result is inside the function response that the model is sent."""
    is_adk_result = side == "output" and context.scope == "openinference.instrumentation.google_adk"
    if is_adk_result and isinstance(value, dict) and value.keys() == {"id", "name", "response"}:
        return ToolValue(value["response"], string(value["id"]))
    return None


def _parameters(context: SpanContext) -> list[JsonObject]:
    keys = ("llm.invocation_parameters", "model_config", "embedding.invocation_parameters")
    return [*map(context.object, keys), context.fields_under("llm.invocation_parameters.")]


def _mark_exclusive(context: SpanContext, counts: Counts) -> None:
    if context.scope == "openinference.instrumentation.agno":
        counts.lacks_cache |= (context.text("llm.provider") or context.text("llm.system") or "").lower() == "anthropic"


kind: Final = kind_by("openinference.span.kind", _KINDS)


DOCUMENTS: Final = Place(
    "retrieval.documents.*",
    "value",
    ("reranker.query",),
    ("retrieval.documents.*", "reranker.output_documents.*"),
    _documents,
)
COMPLETION: Final = Place("llm.prompts, llm.choices", "value", ("llm.prompts*",), ("llm.choices.*",), _completion)
EMBEDDED: Final = Place(f"{_EMBEDDINGS}*", "value", (f"{_EMBEDDINGS}*",), find=_embedded)
VALUES: Final = Place("input.value, output.value", "opaque", ("input.value",), ("output.value",), _values)
DOTTED_MESSAGES: Final = Place(
    "llm.*_messages.*", "messages", ("llm.input_messages*",), ("llm.output_messages*",), _messages
)

EMITTER: Final[Emitter] = Emitter(
    "openinference",
    keys=(
        "openinference.span.kind",
        MODEL,
        "llm.provider",
        "llm.system",
        "llm.invocation_parameters*",
        "llm.finish_reason",
        "llm.response.model",
        "llm.cost.total",
        "model_config",
    ),
    places=(DOCUMENTS, VALUES, EMBEDDED, DOTTED_MESSAGES, COMPLETION),
    other_content=(
        *("llm.prompt_template.*", "llm.tools*", "llm.function_call"),
        *("llm.invocation_parameters", "tool.parameters", "reranker.input_documents.*"),
    ),
    repair=_repair,
    unwrap_tool=_unwrap_tool,
    kinds=(kind,),
    facts={
        "provider": ("llm.provider", "llm.system"),
        "model": (MODEL, "embedding.model_name", "reranker.model_name"),
        "request_model": ("llm.request.model_name",),
        "response_model": ("llm.response.model", "llm.response.model_name"),
        "agent_name": ("agent.name",),
        "finish_reasons": ("llm.finish_reason",),
        "tool_name": ("tool.name",),
        "tool_description": ("tool.description",),
        "first_chunk": (time_of_event("First Token Stream Event"),),
        "tool_call_id": ("tool.id", "tool_call.id"),
        "cost": ("llm.cost.total",),
    },
    provider_keys=("llm.provider", "llm.system"),
    parameters=_parameters,
    mark_exclusive=_mark_exclusive,
    kind_keys=("openinference.span.kind",),
    identifier_keys=(
        *(f"{TOKEN_COUNT}*", "llm.cost.*", "llm.provider", "llm.system", "tool.name", "tool.id"),
        *(MODEL, "embedding.model_name", "reranker.model_name", "input.mime_type", "output.mime_type"),
        *("*.message.role", "*.message.finish_reason", "*.message_content.type", "*.tool_call.function.name"),
    ),
    name_keys=("agent.name", "graph.node.name"),
)
