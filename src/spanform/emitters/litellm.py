"""LiteLLM's own OpenTelemetry callback."""

from typing import Final

from spanform import names
from spanform.dialects.core.fields import dig
from spanform.dialects.core.loose import revived
from spanform.dialects.core.parts import tool_arguments
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import Counts, count
from spanform.emitters.core.dotted import rebuild
from spanform.emitters.core.emitter import Emitter
from spanform.emitters.core.places import Copy, Place
from spanform.model import Side

_SCOPE: Final = "litellm"
_ANSWER: Final = names.MESSAGES["output"]
_CALLS: Final = "gen_ai.completion."
_USAGE: Final = "metadata.usage_object"
# A child span has the provider's request and response, field by field, as `llm.<provider>.<field>`.
_RAW_PROVIDERS: Final = (
    *("openai", "azure", "azure_ai", "anthropic", "bedrock", "gemini", "vertex_ai", "vertex_ai_beta", "mistral"),
    *("cohere", "cohere_chat", "groq", "deepseek", "xai", "openrouter", "together_ai", "fireworks_ai", "ollama"),
    *("ollama_chat", "hosted_vllm", "litellm_proxy", "None", "Unknown"),
)
_RAW_CONTENT: Final = ("messages", "contents", "input", "prompt", "system", "tools", "choices", "content", "candidates")
_RESPONSE_FIELDS: Final = (
    *("id", "object", "created", "model", "choices", "usage", "system_fingerprint", "service_tier", "type", "role"),
    *("content", "stop_reason", "stop_sequence", "candidates", "usageMetadata", "modelVersion", "responseId"),
    *("output", "stopReason", "metrics"),
)


def _whole_answer(context: SpanContext, side: Side) -> list[Copy]:
    """The answer's text is under the standard name, but its calls are apart, numbered as if each were a choice."""
    if side == "input" or context.scope != _SCOPE:
        return []
    entries, keys = rebuild(context.attributes, context.keys.under(_CALLS), _CALLS)
    answers = context.json(_ANSWER)
    if not isinstance(entries, list) or not isinstance(answers, list) or len(answers) != 1:
        return []
    functions = [dig(entry, "function_call") for entry in entries]
    if not isinstance(parts := dig(answers[0], "parts"), list) or not all(isinstance(f, dict) for f in functions):
        return []
    answer = [answers[0] | {"parts": parts + [function | {"type": "tool_call"} for function in functions]}]
    return [Copy(answer, [_ANSWER, *keys], answer)]


def _is_raw(context: SpanContext) -> bool:
    return context.span.name == "raw_gen_ai_request"


def kind(context: SpanContext) -> str | None:
    has_messages = any(key.endswith((".messages", ".contents")) for key in context.keys.under("llm."))
    return "generation" if _is_raw(context) and has_messages else None


def _raw_exchange(context: SpanContext, side: Side) -> list[Copy]:
    """Each field is a Python repr. Both sides have a `model`, so the response's has replaced the request's."""
    if not _is_raw(context) or context.kind != "generation":
        return []
    named = {key: key.rpartition(".")[2] for key in context.keys.under("llm.")}
    keys = [key for key, name in named.items() if (name in _RESPONSE_FIELDS) == (side == "output")]
    fields = {named[key]: revived(context.get(key)) for key in keys}
    return [Copy(fields, keys, fields)] if fields else []


def _operation(context: SpanContext) -> str | None:
    """Its `completion` is a chat."""
    stated = context.text(names.OPERATION) or context.text("llm.request.type")
    return "chat" if stated == "completion" else None


def _counts(context: SpanContext) -> Counts | None:
    usage = tool_arguments(context.get(_USAGE))[0]  # a Python repr, and the only place for the break-outs
    if dig(usage, "prompt_tokens") is None:
        return None
    return Counts(
        count(usage["prompt_tokens"]),
        count(usage.get("completion_tokens")),
        count(usage.get("total_tokens")),
        count(dig(usage, "prompt_tokens_details", "cached_tokens"), usage.get("cache_read_input_tokens")),
        count(usage.get("cache_creation_input_tokens")),
        count(dig(usage, "completion_tokens_details", "reasoning_tokens")),
        is_inclusive=True,
    )


WHOLE_ANSWER: Final = Place("gen_ai.output.messages, gen_ai.completion.*", "messages", find=_whole_answer)
RAW_EXCHANGE: Final = Place("llm.<provider>.*", "value", find=_raw_exchange)

EMITTER: Final[Emitter] = Emitter(
    "litellm",
    scopes=(_SCOPE,),
    keys=(_USAGE,),
    places=(WHOLE_ANSWER, RAW_EXCHANGE),
    kinds=(kind,),
    repeats_parent=_is_raw,
    other_content=tuple(f"llm.{provider}.{field}" for provider in _RAW_PROVIDERS for field in _RAW_CONTENT),
    facts={
        "operation": (_operation,),
        "user_id": ("metadata.user_api_key_end_user_id", "metadata.user_api_key_user_id"),
        "cost": ("gen_ai.cost.total_cost",),
    },
    serves_the_call=lambda context: context.scope == _SCOPE,
    counts=_counts,
    loggers=(_SCOPE,),
)
