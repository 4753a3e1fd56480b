"""Kind, operation, model, provider and ids."""

import re
from typing import Final

from spanform import names
from spanform.dialects.core.fields import double, first, string
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import Fact
from spanform.emitters.core.operations import kind_of_operation, operation_of_model
from spanform.emitters.precedence import EMITTERS
from spanform.genai_span import Facts
from spanform.jsontext import JsonObject
from spanform.reading.notes import Notes
from spanform.reading.registry import Profile
from spanform.usage.providers.names import provider_name, provider_of_model

_OPERATIONS: Final = {
    "generation": "chat",
    "embedding": "embeddings",
    "reranker": "rerank",
    "agent": "invoke_agent",
    "tool": "execute_tool",
    "retriever": "retrieval",
}
_AROUND_TOOL_NAME: Final = re.compile(
    r"(?i)\A(execute_tool |(running )?tool([._](call|execute|execution))?(: ?|[ .]))|\.(__call__|tool|a?run|a?call)\Z"
)
_FRAMEWORKS: Final = frozenset(name for emitter in EMITTERS for name in emitter.framework_names)


def read_kind(context: SpanContext, profile: Profile) -> tuple[str, str | None]:
    """The kind, and the emitter whose rule gave it."""
    for rule, emitter in profile.kinds:
        if kind := rule(context):
            if kind == "generation" and names.OPERATION not in context.attributes:  # only a guess, by some libraries
                model = fact(context, profile, "request_model") or fact(context, profile, "model")
                kind = kind_of_operation(operation_of_model(model)) or kind
            return kind, emitter
    return "span", None


def fact(context: SpanContext, profile: Profile, name: Fact) -> str | None:
    for source in profile.facts.get(name, ()):
        value = context.text(source) if isinstance(source, str) else string(source(context))
        if value is not None:
            return value
    return None


def _figure(context: SpanContext, profile: Profile, name: Fact) -> float | None:
    for source in profile.facts.get(name, ()):
        value = context.get(source) if isinstance(source, str) else source(context)
        if value is not None and (figure := double(value)) is not None and figure > 0:
            return figure
    return None


def _error_type(context: SpanContext) -> str | None:
    raised = (event.attributes.get("exception.type") for event in reversed(context.span.events))
    return context.text(names.ERROR_TYPE) or next(filter(string, raised), None)


def read_facts(context: SpanContext, profile: Profile, request: JsonObject, response: JsonObject) -> Facts:
    """`request` and `response` are the provider's own, as far as the span has them."""
    stated: dict[Fact, str | None] = {name: fact(context, profile, name) for name in profile.named_facts}
    facts = Facts()
    facts.conversation_id = stated.get("conversation_id")
    facts.user_id = stated.get("user_id")
    facts.agent_name = stated.get("agent_name")
    facts.workflow_name = stated.get("workflow_name")
    facts.error_type = _error_type(context) if context.span.failed else None
    if context.kind == "generation" and "first_chunk" in profile.facts:
        facts.first_chunk_seconds = _figure(context, profile, "first_chunk")
    facts.response_id = stated.get("response_id") or string(first(response, "id", "responseId", "response_id"))
    if context.kind == "tool":
        facts.tool_name = _tool_name(stated.get("tool_name"), context.span.name)
        facts.tool_call_id = stated.get("tool_call_id")
        facts.tool_description = stated.get("tool_description")

    model = stated.get("model")
    requested = stated.get("request_model") or string(first(request, "model", "modelId"))
    answered = stated.get("response_model") or string(first(response, "model", "modelVersion", "model_version"))
    facts.request_model = requested or model or answered
    facts.response_model = answered or (model if requested and model != requested else None)

    facts.operation = stated.get("operation") or _operation(context, facts.model, request, response)

    provider = stated.get("provider")
    facts.provider = provider and provider_name(provider)
    if facts.request_model and lacks_provider(facts):
        facts.provider = provider_of_model(facts.request_model) or facts.provider
    return facts


def _operation(context: SpanContext, model: str | None, request: JsonObject, response: JsonObject) -> str | None:
    if context.kind == "generation":
        if response.get("object") == "text_completion":
            return "text_completion"
        if kind_of_operation(operation := operation_of_model(model)) == "generation":
            return operation
        if "voice" in request and "modalities" not in request:
            return "speech"
    return context.text(names.OPERATION) or _OPERATIONS.get(context.kind)


def _tool_name(stated: str | None, span_name: str) -> str | None:
    if stated:
        return stated.removeprefix("execute_tool ").removesuffix(".__call__")
    return _AROUND_TOOL_NAME.sub("", span_name) or span_name or None


def lacks_provider(facts: Facts) -> bool:
    return facts.provider is None or facts.provider in _FRAMEWORKS


def consume_provider_keys(context: SpanContext, profile: Profile, provider: str | None, notes: Notes) -> None:
    """Other spellings of the provider go. So does the standard key that was corrected, with a warning."""
    standard = names.PROVIDER if names.PROVIDER in context.attributes else "gen_ai.system"
    for key in profile.provider_keys:
        if stated := context.text(key):
            is_same = provider_name(stated) == provider
            if not is_same and key == standard:
                notes.warn("provider.corrected")
            if is_same or key == standard:
                notes.consume("provider", [key])
