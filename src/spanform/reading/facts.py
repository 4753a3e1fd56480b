"""Kind, operation, model, provider and ids."""

import re
from dataclasses import dataclass
from typing import Final

from spanform.dialects.core.fields import first, string
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import Fact
from spanform.jsontext import Json, JsonObject
from spanform.reading.parameters import double
from spanform.reading.registry import Profile

_OPERATIONS: Final = {
    "generation": "chat",
    "embedding": "embeddings",
    "agent": "invoke_agent",
    "tool": "execute_tool",
    "retriever": "retrieval",
}
_PROVIDER_SPELLINGS: Final = {
    "aws.bedrock": ("aws", "bedrock", "amazon-bedrock", "aws_bedrock", "amazon_bedrock", "bedrock_converse"),
    "gcp.gemini": ("gemini", "google", "google.generative-ai", "google-gla", "google_genai", "googleai"),
    "gcp.vertex_ai": ("vertex_ai", "vertexai", "google-vertex", "google_vertexai"),
    "azure.ai.openai": ("az.ai.openai", "azure", "azure.chat", "azure.responses"),
    "azure.ai.inference": ("az.ai.inference",),
    "mistral_ai": ("mistral", "mistralai"),
    "x_ai": ("xai",),
}
_PROVIDERS: Final = {spelling: name for name, spellings in _PROVIDER_SPELLINGS.items() for spelling in spellings}
# These stand for any dotted suffix, as in `openai.responses`.
_PROVIDER_FAMILIES: Final = {
    "openai.": "openai",
    "anthropic.": "anthropic",
    "google.vertex.": "gcp.vertex_ai",
    "mistral.": "mistral_ai",
    "xai.": "x_ai",
}
_FRAMEWORKS: Final = frozenset(
    {"strands-agents", "gcp.vertex.agent", "langgraph", "langchain", "microsoft.agent_framework"}
)
_MODEL_MAKERS: Final = {"gpt-": "openai", "claude-": "anthropic", "gemini-": "gcp.gemini"}
_BEDROCK_MODEL: Final = re.compile(
    r"arn:aws[\w-]*:bedrock:|([a-z-]{2,6}\.)?(anthropic|amazon|meta|mistral|cohere|ai21|deepseek|openai|qwen|writer)\.[a-z]"
)


@dataclass(slots=True)
class Facts:
    operation: str | None = None
    provider: str | None = None
    request_model: str | None = None
    response_model: str | None = None
    response_id: str | None = None
    conversation_id: str | None = None
    agent_name: str | None = None

    @property
    def model(self) -> str | None:
        return self.response_model or self.request_model


def read_kind(context: SpanContext, profile: Profile) -> tuple[str, str | None]:
    """The kind, and the emitter whose rule gave it."""
    for rule, emitter in profile.kinds:
        if kind := rule(context):
            return kind, emitter
    return "span", None


def fact(context: SpanContext, profile: Profile, name: Fact) -> str | None:
    for source in profile.facts.get(name, ()):
        value = context.text(source) if isinstance(source, str) else string(source(context))
        if value is not None:
            return value
    return None


def finish_reasons(context: SpanContext, profile: Profile) -> list[Json]:
    for source in profile.facts.get("finish_reasons", ()):
        value = context.json(source) if isinstance(source, str) else source(context)
        if value and (reasons := [reason for reason in (value if isinstance(value, list) else [value]) if reason]):
            return reasons
    return []


def own_cost(context: SpanContext, profile: Profile) -> float | None:
    """What the emitter says the call cost. Those without a price say 0."""
    for source in profile.facts.get("cost", ()):
        value = context.get(source) if isinstance(source, str) else source(context)
        if (cost := double(value)) is not None and cost > 0:
            return cost
    return None


def provider_name(spelling: str) -> str:
    name = spelling.lower()
    if "." in name:
        for prefix, family in _PROVIDER_FAMILIES.items():
            if f"{name}.".startswith(prefix):
                return family
    return _PROVIDERS.get(name, name)


def read_facts(context: SpanContext, profile: Profile, request: JsonObject, response: JsonObject) -> Facts:
    """`request` and `response` are the provider's own, as far as the span has them."""
    operation = context.text("gen_ai.operation.name") or _OPERATIONS.get(context.kind)
    facts = Facts("retrieval" if operation == "vector_db_retrieve" else operation)
    facts.conversation_id = fact(context, profile, "conversation_id")
    facts.agent_name = fact(context, profile, "agent_name")
    facts.response_id = fact(context, profile, "response_id") or string(
        first(response, "id", "responseId", "response_id")
    )

    model = fact(context, profile, "model")
    requested = fact(context, profile, "request_model") or string(first(request, "model", "modelId"))
    answered = fact(context, profile, "response_model") or string(
        first(response, "model", "modelVersion", "model_version")
    )
    facts.request_model = requested or model or answered
    facts.response_model = answered or (model if requested and model != requested else None)

    stated = fact(context, profile, "provider")
    facts.provider = stated and provider_name(stated)
    if facts.request_model and (facts.provider is None or facts.provider in _FRAMEWORKS):
        facts.provider = _provider_of_model(facts.request_model) or facts.provider
    return facts


def is_framework(provider: str | None) -> bool:
    return provider in _FRAMEWORKS


def _provider_of_model(model: str) -> str | None:
    if _BEDROCK_MODEL.match(model):
        return "aws.bedrock"
    return next((maker for prefix, maker in _MODEL_MAKERS.items() if model.startswith(prefix)), None)
