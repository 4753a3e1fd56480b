"""The OpenTelemetry GenAI conventions, old and new, which most other emitters also follow in part."""

from typing import Final

from spanform import names
from spanform.emitters import langfuse, openinference, otel_events, otel_usage
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import Emitter
from spanform.emitters.core.operations import kind_of_operation, standard_operation
from spanform.emitters.core.places import Copy, Place, messages_at
from spanform.emitters.otel_events import INSTRUCTIONS, instructions_copy
from spanform.genai_span import RETRIEVALS
from spanform.model import Side

_MODEL_KEYS: Final = (langfuse.MODEL, "gen_ai.request.model", "gen_ai.response.model", openinference.MODEL)
_TIER_PREFIXES: Final = ("openai", "gen_ai.openai", "gen_ai")
# A span with one of these only inherited its model name, from baggage.
_NOT_A_MODEL_CALL: Final = ("db.system", "db.system.name", "messaging.system")


def _messages(context: SpanContext, side: Side) -> list[Copy]:
    return messages_at(context, names.MESSAGES[side])


def _instructions(context: SpanContext, side: Side) -> list[Copy]:
    if side == "output" or context.get(INSTRUCTIONS) is None:
        return []
    return instructions_copy(context.json(INSTRUCTIONS), [INSTRUCTIONS], [])


def _retrieval(context: SpanContext, side: Side) -> list[Copy]:
    key = names.RETRIEVAL_VALUES[side]
    if context.kind not in RETRIEVALS or (value := context.get(key)) is None:
        return []
    return [Copy(value, [key], value if side == "input" else None)]  # a query is text, whatever it looks like


def kind_by_operation(context: SpanContext) -> str | None:
    return kind_of_operation(context.text(names.OPERATION))


def kind_by_tool(context: SpanContext) -> str | None:
    return "tool" if context.text("gen_ai.tool.name") or context.text("gen_ai.tool.call.id") else None


def kind_by_model(context: SpanContext) -> str | None:
    names_model = any(context.get(key) is not None for key in _MODEL_KEYS)
    return "generation" if names_model and not any(key in context.attributes for key in _NOT_A_MODEL_CALL) else None


def _operation(context: SpanContext) -> str | None:
    """`completion` means a chat to some libraries and the legacy API to others, so it is for them to say."""
    stated = context.text(names.OPERATION)
    return standard_operation(stated) if stated and stated != "completion" else None


RETRIEVAL: Final = Place(
    "gen_ai.retrieval.*", "value", (names.RETRIEVAL_VALUES["input"],), (names.RETRIEVAL_VALUES["output"],), _retrieval
)
PROMPT: Final = Place("gen_ai.prompt", "opaque", ("gen_ai.prompt",), ("gen_ai.completion",))
MESSAGES: Final = Place(
    "gen_ai.*.messages", "messages", (names.MESSAGES["input"],), (names.MESSAGES["output"],), _messages
)
TOOL_CALL: Final = Place("gen_ai.tool.call.*", "tool", ("gen_ai.tool.call.arguments",), ("gen_ai.tool.call.result",))
SYSTEM_INSTRUCTIONS: Final = Place(INSTRUCTIONS, "instructions", (INSTRUCTIONS,), find=_instructions)

EMITTER: Final[Emitter] = Emitter(
    "otel_genai",
    keys=("gen_ai.*", f"{openinference.TOKEN_COUNT}*", "spanform.source"),
    events=otel_events.NAMES,
    supply=otel_events.lift_details,
    places=(RETRIEVAL, PROMPT, MESSAGES, TOOL_CALL, SYSTEM_INSTRUCTIONS, *otel_events.PLACES),
    other_content=("gen_ai.tool.definitions", "gen_ai.event.content"),
    kinds=(kind_by_operation, kind_by_tool, kind_by_model),
    facts={
        "operation": (_operation,),
        "provider": ("gen_ai.provider.name", "gen_ai.system"),
        "request_model": ("gen_ai.request.model",),
        "response_model": ("gen_ai.response.model",),
        "response_id": ("gen_ai.response.id",),
        "api": ("openai.api.type",),
        "conversation_id": ("gen_ai.conversation.id", langfuse.SESSION, "session.id", "gen_ai.session.id"),
        "user_id": (langfuse.USER, "user.id", "enduser.id", "enduser.pseudo.id", "gen_ai.user.id"),
        "workflow_name": (names.WORKFLOW_NAME,),
        "first_chunk": (names.TIME_TO_FIRST_CHUNK, "gen_ai.client.operation.time_to_first_chunk"),
        "tool_description": (names.TOOL_DESCRIPTION,),
        "agent_name": ("gen_ai.agent.name",),
        "finish_reasons": ("gen_ai.response.finish_reasons", "gen_ai.response.finish_reason", "gen_ai.finishReason"),
        "tool_name": ("gen_ai.tool.name",),
        "tool_call_id": ("gen_ai.tool.call.id",),
        "cost": ("gen_ai.usage.cost",),
        "billed_cost": ("gen_ai.usage.total_cost",),
        "service_tier": tuple(f"{prefix}.response.service_tier" for prefix in _TIER_PREFIXES),
        "requested_tier": tuple(f"{prefix}.request.service_tier" for prefix in _TIER_PREFIXES),
        "endpoint": ("url.full", "http.url", "gen_ai.openai.api_base", "gen_ai.request.base_url", "server.address"),
        "port": ("server.port",),
    },
    provider_keys=("gen_ai.system",),
    counts=otel_usage.read_counts,
    unit_keys=otel_usage.UNIT_KEYS,
    kind_keys=("gen_ai.operation.name",),
    setting_keys=("gen_ai.openai.*", "openai.*"),
)
