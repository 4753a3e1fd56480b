"""Traceloop's OpenLLMetry: dotted messages up to 0.40, the conventions' attributes since."""

from typing import Final

from spanform.dialects.core.answers import join_items
from spanform.dialects.core.blocks import known_block
from spanform.dialects.core.fields import dig
from spanform.dialects.core.sides import Conversation
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import Counts
from spanform.emitters.core.dotted import Outline, block_list
from spanform.emitters.core.emitter import Emitter, Supplied, time_of_event
from spanform.emitters.core.keys import Keys
from spanform.emitters.core.places import Copy, Place, copies_at
from spanform.jsontext import decode
from spanform.model import Message, Part, Reasoning, Side, Text, ToolCall

TOTAL_TOKENS: Final = "llm.usage.total_tokens"  # written beside the standard counts, and read with them
_PACKAGE: Final = "opentelemetry.instrumentation."
_ANTHROPIC, _BEDROCK, _GEMINI, _LANGCHAIN, _OPENAI = (
    _PACKAGE + name for name in ("anthropic", "bedrock", "google_generativeai", "langchain", "openai.v1")
)
_PREFIXES: Final[dict[Side, str]] = {"input": "gen_ai.prompt.", "output": "gen_ai.completion."}
_PROPERTY: Final = "traceloop.association.properties."
_REASON: Final = ["finish_reason"]
_TEMPLATE_KEYS: Final = ("gen_ai.prompt.name", "gen_ai.prompt.version")
_ENTITY_KEYS: Final[dict[Side, tuple[str, str]]] = {
    "input": ("traceloop.entity.input", "gen_ai.task.input"),
    "output": ("traceloop.entity.output", "gen_ai.task.output"),
}
_ENTITY_KINDS: Final = {"workflow": "chain", "task": "chain", "agent": "agent", "tool": "tool"}
_REQUEST_KINDS: Final = {
    "chat": "generation",
    "completion": "generation",
    "embedding": "embedding",
    "rerank": "reranker",
}


def _outline(keys: Keys, prefix: str) -> Outline:
    names = [key for key in keys.under(prefix) if key not in _TEMPLATE_KEYS]
    return Outline([key for key in names if not key.startswith("gen_ai.prompt.variable.")], prefix)


def _dotted(context: SpanContext, side: Side) -> list[Copy]:
    outline = context.keys.derive(_outline, _PREFIXES[side])
    if not outline.keys:
        return []
    value = outline.fill(context.attributes)
    last, after = value[-2:] if isinstance(value, list) and len(value) > 1 else (None, None)
    if isinstance(last, dict) and "finish_reason" not in last and isinstance(after, dict) and [*after] == _REASON:
        last |= value.pop()  # the answer's reason was given a number of its own
    for message in value if isinstance(value, list) else [value]:
        for field in ("content", "message"):
            if isinstance(message, dict) and field in message:
                message[field] = block_list(message[field])
    return [Copy(value, outline.keys, kind="messages" if isinstance(value, list) else "opaque")]


def _entities(context: SpanContext, side: Side) -> list[Copy]:
    """Under LangChain, a graph's state is wrapped as `inputs` or `outputs`, beside tags and metadata."""
    copies = copies_at(context, _ENTITY_KEYS[side])
    if copies and context.kind != "tool":
        envelope, name = context.object(copies[0].keys[0]), f"{side}s"
        if isinstance(dig(envelope, name, "messages"), list) and envelope.keys().isdisjoint(envelope[name]):
            copies[0].content = {key: value for key, value in envelope.items() if key != name} | envelope[name]
    return copies


def _repair(context: SpanContext, copy: Copy, conversation: Conversation) -> None:
    if copy.kind != "messages":
        return
    for message in conversation.messages:
        if message.role != "assistant":
            continue
        if context.scope in (_LANGCHAIN, _BEDROCK):
            _read_disguised_blocks(message)
        elif context.scope == _OPENAI:
            message.parts = [piece for part in message.parts for piece in _summary_texts(part)]
        elif context.scope == _ANTHROPIC and message.sender_name == "thinking":
            message.sender_name = None
            message.parts = [Reasoning("text", p.text) if isinstance(p, Text) else p for p in message.parts]
    if (
        context.scope in (_ANTHROPIC, _BEDROCK)
        and conversation.messages
        and conversation.messages[0].source == "output"
    ):
        conversation.layout = "items"  # one entry for each block: these providers have no choices
        join_items(conversation)


def _read_disguised_blocks(message: Message) -> None:
    """A provider's block that it has no part for is written as text, sometimes beside the real call."""
    call_ids = {part.id for part in message.parts if isinstance(part, ToolCall) and part.id}
    parts: list[Part] = []
    for part in message.parts:
        block = decode(part.text) if isinstance(part, Text) and part.text.startswith("{") else None
        read = known_block(block) if isinstance(block, dict) and ("type" in block or len(block) == 1) else None
        if not read or isinstance(read[0], Text):
            parts.append(part)
        else:
            parts += [real for real in read if not (isinstance(real, ToolCall) and real.id in call_ids)]
    message.parts = parts


def _summary_texts(part: Part) -> list[Part]:
    """On Responses, a reasoning part holds the JSON text of the summary list."""
    entries = decode(part.value) if isinstance(part, Reasoning) and part.kind == "text" else None
    if not isinstance(entries, list) or not entries or any(dig(entry, "type") != "summary_text" for entry in entries):
        return [part]
    return [
        Reasoning("text", entry["text"]) if isinstance(entry.get("text"), str) else Reasoning("data", entry)
        for entry in entries
    ]


def _mark_exclusive(context: SpanContext, counts: Counts) -> None:
    counts.lacks_cache |= context.scope == _BEDROCK
    if context.scope == _GEMINI and counts.reasoning is None:  # it has no key for thoughts, but its total has them
        thoughts = (counts.total or 0) - (counts.input or 0) - (counts.output or 0)
        if thoughts > 0:
            counts.reasoning, counts.lacks_reasoning = thoughts, True


def _supply(context: SpanContext) -> Supplied | None:
    names_vendor = context.scope == _BEDROCK and context.text("gen_ai.provider.name") is None  # as 0.40 does
    return Supplied({"gen_ai.provider.name": "aws.bedrock"}) if names_vendor else None


def kind(context: SpanContext) -> str | None:
    of_entity = _ENTITY_KINDS.get(context.text("traceloop.span.kind") or "")
    return of_entity or _REQUEST_KINDS.get(context.text("llm.request.type") or "")


def _operation(context: SpanContext) -> str | None:
    """For Anthropic, Bedrock and Gemini it calls every chat a completion."""
    is_legacy = context.get("llm.request.type") == "completion" and context.scope == _OPENAI
    return "text_completion" if is_legacy and context.span.name.endswith(".completion") else None


ENTITY: Final = Place("traceloop.entity.*", "opaque", _ENTITY_KEYS["input"], _ENTITY_KEYS["output"], _entities)
DOTTED_MESSAGES: Final = Place(
    "gen_ai.prompt.*, gen_ai.completion.*",
    "messages",
    ("gen_ai.prompt.*",),
    ("gen_ai.completion.*",),
    _dotted,
)

EMITTER: Final[Emitter] = Emitter(
    "openllmetry",
    scopes=(_ANTHROPIC, _BEDROCK, _GEMINI, _LANGCHAIN, _OPENAI),
    keys=("traceloop.span.kind", "llm.request.type"),
    supply=_supply,
    places=(ENTITY, DOTTED_MESSAGES),
    other_content=("llm.request.functions.*", "traceloop.prompt.template*"),
    repair=_repair,
    kinds=(kind,),
    facts={
        "operation": (_operation,),
        "tool_name": ("traceloop.entity.name",),
        "workflow_name": ("traceloop.workflow.name",),
        "conversation_id": tuple(f"{_PROPERTY}{name}_id" for name in ("session", "conversation", "thread")),
        "user_id": (f"{_PROPERTY}user_id", "llm.user"),
        "first_chunk": (time_of_event("gen_ai.content.completion.chunk", "llm.content.completion.chunk"),),
    },
    parameters=lambda context: [{"stream": context.get("llm.is_streaming"), "top_k": context.get("llm.top_k")}],
    mark_exclusive=_mark_exclusive,
    kind_keys=("traceloop.span.kind",),
    name_keys=("traceloop.entity.name", "traceloop.workflow.name"),
)
