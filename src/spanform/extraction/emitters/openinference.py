"""OpenInference, which writes the provider's request and response whole, and again as dotted messages."""

from typing import Final

from spanform.extraction.context import SpanContext
from spanform.extraction.counts import Counts
from spanform.extraction.dotted import rebuild
from spanform.extraction.emitter import Emitter, Found, Link, found_at, kind_by
from spanform.jsontext import JsonObject
from spanform.model import Side

_KINDS: Final = {"LLM": "generation"} | {
    kind.upper(): kind for kind in ("chain", "retriever", "embedding", "agent", "tool", "guardrail", "evaluator")
}


def _values(context: SpanContext, side: Side) -> list[Found]:
    key = f"{side}.value"
    return [] if (value := context.get(key)) is None else [Found(value, [key], companions=[f"{side}.mime_type"])]


def _rebuilt(context: SpanContext, prefix: str) -> list[Found]:
    value, used = rebuild(context.attributes, context.under(prefix), prefix)
    return [Found(value, used)] if used else []


def _messages(context: SpanContext, side: Side) -> list[Found]:
    key = f"llm.{side}_messages"
    return found_at(context, [key]) + _rebuilt(context, f"{key}.")


def _documents(context: SpanContext, side: Side) -> list[Found]:
    return _rebuilt(context, "retrieval.documents.") if side == "output" and context.kind == "retriever" else []


def _parameters(context: SpanContext) -> list[JsonObject]:
    keys = ("llm.invocation_parameters", "model_config", "embedding.invocation_parameters")
    return [*map(context.object, keys), context.fields_under("llm.invocation_parameters.")]


def _mark_exclusive(context: SpanContext, counts: Counts) -> None:
    if context.scope == "openinference.instrumentation.agno":
        counts.lacks_cache |= (context.text("llm.provider") or context.text("llm.system") or "").lower() == "anthropic"


EMITTER: Final = Emitter(
    "openinference",
    keys=(
        "openinference.span.kind",
        "llm.model_name",
        "llm.provider",
        "llm.system",
        "llm.invocation_parameters*",
        "llm.finish_reason",
        "llm.response.model",
    ),
    links=(
        Link(13.5, "retrieval.documents.*", "value", output=("retrieval.documents.*",), find=_documents),
        Link(14, "input.value, output.value", "opaque", ("input.value",), ("output.value",), _values),
        Link(20, "llm.*_messages.*", "messages", ("llm.input_messages*",), ("llm.output_messages*",), _messages),
    ),
    other_content=(
        *("llm.prompts*", "llm.choices.*", "llm.prompt_template.*", "llm.tools.*", "llm.function_call"),
        *("llm.invocation_parameters", "tool.parameters", "embedding.embeddings.*", "reranker.query"),
        *("reranker.input_documents.*", "reranker.output_documents.*"),
    ),
    kinds=((2, kind_by("openinference.span.kind", _KINDS)),),
    facts={
        "provider": ("llm.provider", "llm.system"),
        "model": ("llm.model_name", "embedding.model_name"),
        "request_model": ("llm.request.model_name",),
        "response_model": ("llm.response.model", "llm.response.model_name"),
        "agent_name": ("agent.name",),
        "finish_reasons": ("llm.finish_reason",),
        "tool_name": ("tool.name",),
        "tool_call_id": ("tool.id", "tool_call.id"),
        "cost": ("llm.cost.total",),
    },
    parameters=_parameters,
    mark_exclusive=_mark_exclusive,
)
