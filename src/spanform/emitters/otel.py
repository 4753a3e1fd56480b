"""The OpenTelemetry GenAI conventions, old and new, which most other emitters also follow in part."""

from typing import Final

from spanform.emitters import otel_events
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import Counts, count
from spanform.emitters.core.emitter import Emitter, Found, Link, kind_by, messages_at
from spanform.emitters.core.keys import Keys
from spanform.emitters.otel_events import INSTRUCTIONS, MESSAGE_KEYS, instructions_found
from spanform.model import Side

RETRIEVAL_KEYS: Final[dict[Side, str]] = {
    "input": "gen_ai.retrieval.query.text",
    "output": "gen_ai.retrieval.documents",
}
_KINDS: Final = {
    **dict.fromkeys(("chat", "completion", "text_completion", "generate_content", "generate"), "generation"),
    **dict.fromkeys(("invoke_agent", "create_agent", "agent_step"), "agent"),
    **dict.fromkeys(("retrieval", "vector_db_retrieve"), "retriever"),
    "embeddings": "embedding",
    "execute_tool": "tool",
    "invoke_workflow": "chain",
}
_MODEL_KEYS: Final = (
    "langfuse.observation.model.name",
    "gen_ai.request.model",
    "gen_ai.response.model",
    "llm.model_name",
    "model",
)
# A span with one of these only inherited its model name, from baggage.
_NOT_A_MODEL_CALL: Final = ("db.system", "db.system.name", "messaging.system")

# Every spelling of each count, in order of preference. They follow `gen_ai.usage.` or `llm.token_count.`.
_SPELLINGS: Final = (
    ("prompt_tokens", "input_tokens", "prompt"),
    ("completion_tokens", "output_tokens", "completion"),
    ("total_tokens", "total"),
    (
        *("cache_read.input_tokens", "cache_read_input_tokens", "cache_read_tokens", "details.cache_read_tokens"),
        *("details.cache_read_input_tokens", "prompt_details.cache_read", "input_cached_tokens", "cached_tokens"),
        *("input_tokens.cached", "details.cached_content_tokens"),
    ),
    (
        *(
            "cache_creation.input_tokens",
            "cache_creation_input_tokens",
            "cache_write_tokens",
            "details.cache_write_tokens",
        ),
        *("details.cache_creation_input_tokens", "prompt_details.cache_write", "input_cache_creation"),
        *("cache_write.input_tokens", "cache_write_input_tokens", "cache_creation_tokens", "input_tokens.cache_write"),
    ),
    (
        *("reasoning.output_tokens", "completion_details.reasoning", "reasoning_tokens", "details.reasoning_tokens"),
        *("details.thoughts_tokens", "experimental.reasoning_tokens", "output_tokens.reasoning"),
    ),
)
_COUNT_KEYS: Final = [
    [prefix + name for name in names for prefix in ("gen_ai.usage.", "llm.token_count.")] for names in _SPELLINGS
]
_COUNT_KEYS[2].append("llm.usage.total_tokens")
_SLOTS: Final = {key: (slot, rank) for slot, keys in enumerate(_COUNT_KEYS) for rank, key in enumerate(keys)}


def _count_keys(keys: Keys, _: str) -> list[str]:
    return sorted([key for key in keys.names if key in _SLOTS], key=_SLOTS.__getitem__)


def _counts(context: SpanContext) -> Counts | None:
    keys = context.keys.derive(_count_keys)
    if not keys:
        return None
    values: list[int | None] = [None] * len(_COUNT_KEYS)
    for key in keys:
        slot, value = _SLOTS[key][0], count(context.attributes[key])
        if value is None:
            context.warn("usage.unreadable")
        elif values[slot] is None:
            values[slot] = value
    return Counts(values[0], values[1], values[2], values[3], values[4], values[5], keys=keys)


def _messages(context: SpanContext, side: Side) -> list[Found]:
    return messages_at(context, MESSAGE_KEYS[side], side)


def _instructions(context: SpanContext, side: Side) -> list[Found]:
    if side == "output" or context.get(INSTRUCTIONS) is None:
        return []
    return instructions_found(context.json(INSTRUCTIONS), [INSTRUCTIONS], [])


def _retrieval(context: SpanContext, side: Side) -> list[Found]:
    key = RETRIEVAL_KEYS[side]
    if context.kind != "retriever" or (value := context.get(key)) is None:
        return []
    return [Found(value, [key], value if side == "input" else None)]  # a query is text, whatever it looks like


def _tool_kind(context: SpanContext) -> str | None:
    return "tool" if context.text("gen_ai.tool.name") or context.text("gen_ai.tool.call.id") else None


def _model_kind(context: SpanContext) -> str | None:
    names_model = any(context.get(key) is not None for key in _MODEL_KEYS)
    return "generation" if names_model and not any(key in context.attributes for key in _NOT_A_MODEL_CALL) else None


EMITTER: Final[Emitter] = Emitter(
    "otel_genai",
    keys=("gen_ai.*", "llm.token_count.*", "spanform.source"),
    events=otel_events.NAMES,
    prepare=otel_events.lift_details,
    links=(
        Link(0, "gen_ai.retrieval.*", "value", (RETRIEVAL_KEYS["input"],), (RETRIEVAL_KEYS["output"],), _retrieval),
        *otel_events.LINKS,
        Link(18, "gen_ai.prompt", "opaque", ("gen_ai.prompt",), ("gen_ai.completion",)),
        Link(21, "gen_ai.*.messages", "messages", (MESSAGE_KEYS["input"],), (MESSAGE_KEYS["output"],), _messages),
        Link(22, "gen_ai.tool.call.*", "tool", ("gen_ai.tool.call.arguments",), ("gen_ai.tool.call.result",)),
        Link(23, INSTRUCTIONS, "instructions", (INSTRUCTIONS,), find=_instructions),
    ),
    other_content=("gen_ai.tool.definitions", "gen_ai.event.content"),
    kinds=((3, kind_by("gen_ai.operation.name", _KINDS)), (6, _tool_kind), (10, _model_kind)),
    facts={
        "provider": ("gen_ai.provider.name", "gen_ai.system"),
        "request_model": ("gen_ai.request.model",),
        "response_model": ("gen_ai.response.model",),
        "response_id": ("gen_ai.response.id",),
        "conversation_id": ("gen_ai.conversation.id", "langfuse.session.id", "session.id"),
        "user_id": ("langfuse.user.id", "user.id"),
        "agent_name": ("gen_ai.agent.name",),
        "finish_reasons": ("gen_ai.response.finish_reasons", "gen_ai.response.finish_reason", "gen_ai.finishReason"),
        "tool_name": ("gen_ai.tool.name",),
        "tool_call_id": ("gen_ai.tool.call.id",),
        "cost": ("gen_ai.usage.cost",),
    },
    counts=((3, _counts),),
)
