"""Vercel AI SDK up to version 6. Version 7 follows the conventions."""

from typing import Final

from spanform.dialects.core.fields import dig
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import Counts, count
from spanform.emitters.core.emitter import Emitter, milliseconds_at
from spanform.emitters.core.places import Copy, Place, copies_at, messages_at
from spanform.jsontext import Json, JsonObject
from spanform.model import Side

_METADATA: Final = "ai.response.providerMetadata"
_KINDS: Final = {
    "ai.generateText.doGenerate": "generation",
    "ai.streamText.doStream": "generation",
    "ai.generateObject.doGenerate": "generation",
    "ai.streamObject.doStream": "generation",
    "ai.embed.doEmbed": "embedding",
    "ai.embedMany.doEmbed": "embedding",
    "ai.toolCall": "tool",
}
_WRAPPERS: Final = (
    "ai.generateText",
    "ai.streamText",
    "ai.generateObject",
    "ai.streamObject",
    "ai.embed",
    "ai.embedMany",
)
# The fields of the answer, each with its keys. `ai.result.*` is from before version 4.
_ANSWER: Final = {
    "content": ("ai.response.text", "ai.result.text", "ai.response.object", "ai.result.object"),
    "tool_calls": ("ai.response.toolCalls", "ai.result.toolCalls"),
    "reasoning_content": ("ai.response.reasoning",),
}
_ANSWER_KEYS: Final = tuple(key for keys in _ANSWER.values() for key in keys)


def _operation(context: SpanContext) -> str:
    return context.text("ai.operationId") or (context.text("operation.name") or "").partition(" ")[0]


def kind(context: SpanContext) -> str | None:
    operation = _operation(context)
    if operation in _WRAPPERS and "gen_ai.operation.name" not in context.attributes:
        return "span"
    stated = _KINDS.get(operation)
    has_model = (
        context.text("ai.model.id") or context.text("gen_ai.request.model") or context.text("gen_ai.response.model")
    )
    return stated if stated == "tool" or has_model else None


def _find(context: SpanContext, side: Side) -> list[Copy]:
    if side == "input":
        return messages_at(context, "ai.prompt.messages") + copies_at(context, ["ai.prompt"])
    keys = {field: key for field, keys in _ANSWER.items() for key in reversed(keys) if context.get(key) is not None}
    if not keys:
        return []
    answer = {"role": "assistant"} | {field: context.get(key) for field, key in keys.items()}
    used = [*keys.values(), *(key for key in _ANSWER_KEYS if context.attributes.get(key) == "")]
    alone = len(keys) == 1 and "reasoning_content" not in keys
    value = context.get(used[0]) if alone else answer
    if keys.get("content", "").endswith(".object"):
        answer["content"] = [{"type": "data", "value": context.json(keys["content"])}]
    return [Copy(value, used, answer)]


def _counts(context: SpanContext) -> Counts:
    usage, metadata = context.fields_under("ai.usage.").get, context.object(_METADATA)
    anthropic, bedrock = metadata.get("anthropic"), dig(metadata, "bedrock", "usage")
    return Counts(
        count(usage("inputTokens"), usage("promptTokens"), usage("tokens")),
        count(usage("outputTokens"), usage("completionTokens")),
        count(usage("totalTokens")),
        cache_read=count(
            usage("inputTokenDetails.cacheReadTokens"),
            usage("cachedInputTokens"),
            dig(metadata, "openai", "cachedPromptTokens"),
            dig(anthropic, "cacheReadInputTokens"),
            dig(anthropic, "usage", "cache_read_input_tokens"),
            dig(bedrock, "cacheReadInputTokens"),
        ),
        cache_write=count(
            usage("inputTokenDetails.cacheWriteTokens"),
            dig(anthropic, "cacheCreationInputTokens"),
            dig(anthropic, "usage", "cache_creation_input_tokens"),
            dig(bedrock, "cacheWriteInputTokens"),
            dig(bedrock, "cacheCreationInputTokens"),
        ),
        reasoning=count(
            usage("outputTokenDetails.reasoningTokens"),
            usage("reasoningTokens"),
            dig(metadata, "openai", "reasoningTokens"),
        ),
        keys=[*context.keys.under("ai.usage."), _METADATA],
    )


def _responses(context: SpanContext) -> list[Json]:
    metadata = context.object(_METADATA)
    return [metadata.get("anthropic"), metadata.get("google"), metadata.get("vertex")]


def _mark_exclusive(context: SpanContext, counts: Counts) -> None:
    """Versions 4 and 5, which have no `inputTokenDetails`, pass Anthropic's and Bedrock's input figure on."""
    provider = context.text("ai.model.provider") or ""
    if ("anthropic" in provider or "bedrock" in provider) and not context.keys.under("ai.usage.inputTokenDetails."):
        counts.lacks_cache |= context.scope == "ai"


def _parameters(context: SpanContext) -> list[JsonObject]:
    return [context.fields_under("ai.settings.")]


EXCHANGE: Final = Place(
    "ai.prompt, ai.response.*", "messages", ("ai.prompt.messages", "ai.prompt"), _ANSWER_KEYS, _find
)
TOOL_CALL: Final = Place("ai.toolCall.*", "tool", ("ai.toolCall.args",), ("ai.toolCall.result",))

EMITTER: Final[Emitter] = Emitter(
    "vercel_ai",
    scopes=("ai",),
    keys=(
        "ai.operationId",
        "ai.model.*",
        "ai.usage.*",
        "ai.toolCall.*",
        "ai.response.*",
        "ai.settings.*",
        "ai.telemetry.*",
    ),
    places=(EXCHANGE, TOOL_CALL),
    other_content=("ai.prompt.tools", "ai.value", "ai.values", "ai.documents", _METADATA),
    kinds=(kind,),
    facts={
        "provider": ("ai.model.provider",),
        "request_model": ("ai.model.id",),
        "response_model": ("ai.response.model",),
        "response_id": ("ai.response.id",),
        "service_tier": (lambda context: dig(context.object(_METADATA), "openai", "serviceTier"),),
        "billed_cost": (
            lambda context: dig(context.object(_METADATA), "openrouter", "usage", "cost"),
            lambda context: dig(context.object(_METADATA), "gateway", "cost"),
        ),
        "conversation_id": ("ai.telemetry.metadata.sessionId", "ai.telemetry.metadata.session_id"),
        "user_id": ("ai.telemetry.metadata.userId", "ai.telemetry.metadata.user_id"),
        "finish_reasons": ("ai.response.finishReason", "ai.finishReason"),
        "first_chunk": (milliseconds_at("ai.response.msToFirstChunk"), milliseconds_at("ai.stream.msToFirstChunk")),
        "tool_name": ("ai.toolCall.name",),
        "tool_call_id": ("ai.toolCall.id",),
    },
    parameters=_parameters,
    counts=_counts,
    responses=_responses,
    mark_exclusive=_mark_exclusive,
    is_wrapper=lambda context: _operation(context) in _WRAPPERS,
    identifier_keys=(
        "ai.usage.*",
        "ai.model.id",
        "ai.response.id",
        "ai.response.model",
        "ai.toolCall.id",
        "ai.toolCall.name",
    ),
    name_keys=("operation.name", "resource.name", "ai.telemetry.functionId"),
    setting_keys=("ai.settings.*",),
    agent_scopes=("gen_ai",),
)
