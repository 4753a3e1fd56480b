"""The Langfuse SDKs, with their OpenAI wrapper and LangChain handlers."""

from datetime import UTC, datetime
from typing import Final

from spanform.dialects.core.answers import join_chunks
from spanform.dialects.core.messages import correct_role
from spanform.dialects.core.sides import Conversation
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import Counts, count, of_usage
from spanform.emitters.core.emitter import Emitter
from spanform.emitters.core.places import Copy, Place
from spanform.jsontext import Json
from spanform.model import Text, ToolCall
from spanform.usage.responses import read_usage

_PREFIX: Final = "langfuse.observation."
_METADATA: Final = "langfuse.observation.metadata."
_USAGE: Final = "langfuse.observation.usage_details"
# Applications set these by hand on any library's spans, so they are read beside the standard names.
MODEL: Final = "langfuse.observation.model.name"
SESSION: Final = "langfuse.session.id"
USER: Final = "langfuse.user.id"
_KINDS: Final = (
    "span",
    "generation",
    "event",
    "embedding",
    "agent",
    "tool",
    "chain",
    "retriever",
    "guardrail",
    "evaluator",
)
_GENERATION_FIELDS: Final = (
    *("model.name", "model.parameters", "usage_details", "cost_details"),
    *("completion_start_time", "prompt.name", "prompt.version"),
)


def kind(context: SpanContext) -> str | None:
    stated = context.text(f"{_PREFIX}type")
    if stated == "span" and _is_early_python_sdk(context):
        return "generation" if any(_PREFIX + name in context.attributes for name in _GENERATION_FIELDS) else stated
    return stated if stated in _KINDS else None


def _is_early_python_sdk(context: SpanContext) -> bool:
    """Up to version 3.3 it calls a model call a span."""
    scope = context.span.scope
    version = [count(number) or 0 for number in scope.version.split(".")[:2]]
    return (
        scope.name == "langfuse-sdk" and scope.resource.get("telemetry.sdk.language") == "python" and version <= [3, 3]
    )


def _counts(context: SpanContext) -> Counts | None:
    details = context.object(_USAGE)
    if "prompt_tokens" in details or "input_tokens_details" in details or "output_tokens_details" in details:
        usage = read_usage({"usage": {"completion_tokens": 0, **details} if "prompt_tokens" in details else details})
        if usage is not None:
            return of_usage(usage, [_USAGE])

    # Anything else is disjoint buckets.
    buckets = {name: number for name, value in details.items() if (number := count(value)) is not None}
    inputs = [
        n for name, n in buckets.items() if name.startswith(("input", "cache_read_input", "cache_creation_input"))
    ]
    outputs = [number for name, number in buckets.items() if name.startswith("output")]
    writes = [
        n
        for name, n in buckets.items()
        if name.startswith(("input_cache_creation", "input_cache_write", "cache_creation"))
    ]
    if not inputs and not outputs:
        return None
    read = count(*map(buckets.get, ("input_cached_tokens", "input_cache_read", "cache_read_input_tokens")))
    reasoning = count(buckets.get("output_reasoning_tokens"), buckets.get("output_reasoning"))
    written = sum(writes) if writes else None
    counts = Counts(sum(inputs), sum(outputs), None, read, written, reasoning, is_inclusive=True, keys=[_USAGE])
    counts.warnings = ["usage.cache_added"] * bool(read or written) + ["usage.reasoning_added"] * bool(reasoning)
    return counts


def _billed_details(context: SpanContext) -> list[Json]:
    """The details that have a price of their own, whether as OpenAI nests them or as buckets."""
    details = context.object(_USAGE)
    if not details or "prompt_tokens" in details or "input_tokens_details" in details:
        return [{"usage": details}] if details else []
    nested = {
        f"{side}_token_details": {
            name.removeprefix(f"{side}_"): value for name, value in details.items() if name.startswith(side)
        }
        for side in ("input", "output")
    }
    return [{"usage": nested}]


def _repair(context: SpanContext, copy: Copy, conversation: Conversation) -> None:
    """The JavaScript LangChain handler gives a result its tool's name as the role, and leaves a stream in pieces."""
    if copy.emitter != EMITTER.name:
        return
    called: set[str] = set()
    for message in conversation.messages:
        if message.sender_name in called and message.role != "tool" and isinstance(message.parts[0], Text):
            name, message.sender_name, message.role = message.sender_name, None, "tool"
            correct_role(message, name)
        elif message.role == "assistant":
            called.update(part.name for part in message.parts if isinstance(part, ToolCall))
            if len(message.parts) > 1 and message.source == "output" and _is_javascript_stream(context):
                join_chunks(message)


def _is_javascript_stream(context: SpanContext) -> bool:
    streamed = f"{_PREFIX}completion_start_time" in context.attributes
    language = context.span.scope.resource.get("telemetry.sdk.language")
    return streamed and (language in ("nodejs", "webjs") or "@langchain/core" in context.object(f"{_METADATA}versions"))


def _incomplete_reason(context: SpanContext) -> Json:
    return context.object(f"{_METADATA}incomplete_details").get("reason")


def _first_chunk(context: SpanContext) -> float | None:
    try:
        began = datetime.fromisoformat(context.text(f"{_PREFIX}completion_start_time") or "")
    except ValueError:
        return None
    return context.seconds_until(round(began.replace(tzinfo=began.tzinfo or UTC).timestamp() * 1e6) * 1000)


OBSERVATION: Final = Place("langfuse.observation.*", "value", (f"{_PREFIX}input",), (f"{_PREFIX}output",))

EMITTER: Final[Emitter] = Emitter(
    "langfuse",
    keys=("langfuse.observation.*", "langfuse.trace.metadata.*"),
    places=(OBSERVATION,),
    identifier_keys=tuple(
        f"langfuse.observation.{name}"
        for name in ("type", "model.name", "completion_start_time", "metadata.scope", "metadata.framework")
    ),
    name_keys=("langfuse.trace.name", "langfuse.environment", "langfuse.release", "langfuse.observation.prompt.name"),
    other_content=("langfuse.trace.input", "langfuse.trace.output"),
    repair=_repair,
    kinds=(kind,),
    facts={
        "provider": (f"{_METADATA}ls_provider",),
        "model": (MODEL,),
        "conversation_id": (f"{_METADATA}langfuse_session_id", "langfuse.trace.metadata.langfuse_session_id"),
        "user_id": (f"{_METADATA}langfuse_user_id", "langfuse.trace.metadata.langfuse_user_id"),
        "finish_reasons": (_incomplete_reason, f"{_METADATA}finish_reason"),
        "first_chunk": (_first_chunk,),
        "cost": (lambda context: context.object(f"{_PREFIX}cost_details").get("total"),),
    },
    parameters=lambda context: [context.object(f"{_PREFIX}model.parameters")],
    counts=_counts,
    billed_details=_billed_details,
)
