"""Everything that extraction learns about one span."""

from dataclasses import dataclass, field

from spanform.dialects.core.answers import apply_finish_reasons, join_items, most_specific
from spanform.dialects.core.definitions import TOOL_ATTRIBUTES, Toolbox
from spanform.dialects.core.fields import dig, string
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import Found
from spanform.emitters.core.keys import Keys
from spanform.jsontext import Json, JsonObject
from spanform.model import Message, Side, Text
from spanform.otlp.span import Span
from spanform.reading.chain import Content, content_of, find_copies, read_content
from spanform.reading.facts import Facts, finish_reasons, is_framework, read_facts, read_kind
from spanform.reading.parameters import read_parameters
from spanform.reading.registry import Profile, Registry
from spanform.reading.retrieval import read_retrieval_side
from spanform.reading.tokens import Tokens, read_tokens
from spanform.reading.tool_spans import ToolSide, read_tool_side

SIDES: tuple[Side, Side] = ("input", "output")


@dataclass(slots=True)
class Reading:
    context: SpanContext
    profile: Profile
    kind_emitter: str | None
    found: dict[Side, list[Found]]
    # A side is in at most one of these two: messages, or the value of a tool or retrieval span.
    contents: dict[Side, Content] = field(default_factory=dict)
    values: dict[Side, ToolSide] = field(default_factory=dict)
    tools: Toolbox = field(default_factory=Toolbox)
    facts: Facts = field(default_factory=Facts)
    parameters: JsonObject = field(default_factory=dict)
    finish_reasons: list[Json] = field(default_factory=list)  # as the span states them
    tokens: Tokens | None = None
    is_wrapper: bool = False

    def messages(self, side: Side) -> list[Message]:
        content = self.contents.get(side)
        return content.conversation.messages if content else []

    def winner(self, side: Side) -> Found | None:
        read = self.contents.get(side) or self.values.get(side)
        return read.winner if read else None

    def absorbed(self, side: Side) -> list[Found]:
        """The copies that say nothing more than what is written for this side."""
        if side in self.values:
            return self.values[side].absorbed
        return self.contents[side].absorbed if self.messages(side) else []

    @property
    def is_model_call(self) -> bool:
        return self.context.kind in ("generation", "embedding")

    @property
    def source(self) -> str:
        winner = self.winner("input") or self.winner("output")
        emitter = winner.emitter if winner else self.kind_emitter
        return self.context.mapped_by or emitter or self.profile.emitters[0].name


def open_span(span: Span, registry: Registry) -> Reading:
    """The span's kind and where its content lies, with nothing read yet."""
    profile = registry.profile(span, span.attributes)
    context = SpanContext(span, profile.keys)
    for emitter in profile.emitters:
        if emitter.prepare:
            emitter.prepare(context)
    if context.supplied:
        profile = registry.profile(span, context.attributes)
        context.keys = profile.keys
    context.kind, kind_emitter = read_kind(context, profile)
    asked, answered = find_copies(context, profile, "input"), find_copies(context, profile, "output")
    return Reading(context, profile, kind_emitter, {"input": asked, "output": answered})


def read_span(span: Span, registry: Registry) -> Reading:
    reading = open_span(span, registry)
    context, profile = reading.context, reading.profile
    for side, candidates in reading.found.items():
        if candidates:
            _read_side(reading, candidates, side)
    for emitter in profile.emitters:
        if emitter.is_wrapper and emitter.is_wrapper(context):
            reading.is_wrapper = True
    if is_genai(reading):
        _read_call(reading)
    return reading


def is_genai(reading: Reading) -> bool:
    return reading.context.kind != "span" or reading.is_wrapper or any(reading.messages(side) for side in SIDES)


def _read_side(reading: Reading, candidates: list[Found], side: Side) -> None:
    context, profile = reading.context, reading.profile
    if context.kind == "tool":
        value = read_tool_side(context, profile, candidates, side)
    elif context.kind == "retriever":
        value = read_retrieval_side(context, candidates, side)
    else:
        value = None
        spoken = [found for found in candidates if found.holds != "tool" and context.kind != "embedding"]
        if (content := read_content(context, profile, spoken, side)) and _is_conversation(content, context):
            reading.contents[side] = content
    if value is not None:
        reading.values[side] = value


def _is_conversation(content: Content, context: SpanContext) -> bool:
    """Application state on a chain or an agent stays where it is."""
    if content.winner.holds == "instructions" and "input.truncated_json" in context.warnings:
        return False  # the system prompt alone would pass for the whole input
    kind = context.kind
    if kind == "generation" or content.conversation.is_chat or content.winner.holds == "messages":
        return True
    return kind == "agent" and all(
        message.metadata is None and all(isinstance(part, Text) for part in message.parts)
        for message in content.conversation.messages
    )


def _read_call(reading: Reading) -> None:
    context, profile = reading.context, reading.profile
    is_call = reading.is_model_call
    read_definitions(reading)
    asked, answered = reading.contents.get("input"), reading.contents.get("output")
    request = asked.extra | asked.conversation.rest if asked else {}
    responses = [content_of(context, found) for found in reading.found["output"]] if is_call else []

    reading.facts = facts = read_facts(context, profile, request if is_call else {}, _response_of(responses))
    if context.kind != "tool":
        reading.parameters = read_parameters(context, profile, request if is_call or reading.is_wrapper else {})
    reading.finish_reasons = finish_reasons(context, profile)
    if answered is not None:
        if is_call and not reading.parameters.get("gen_ai.request.choice.count"):
            if answered.conversation.layout == "unknown" and _is_responses_api(context, facts):
                answered.conversation.layout = "items"
            items = len(answered.conversation.messages)
            join_items(answered.conversation)
            if len(answered.conversation.messages) == 1 < items == len(reading.finish_reasons):
                reading.finish_reasons = [most_specific(reading.finish_reasons)]
        apply_finish_reasons(answered.conversation.messages, reading.finish_reasons)

    answer = reading.messages("output") if is_call else []
    if answer and facts.response_id is None:  # LangChain
        facts.response_id = string(dig(answer[0].metadata, "response_metadata", "id"))
    reading.tokens = read_tokens(context, profile, responses, answer)
    if reading.tokens is not None:
        usage = reading.tokens.usage
        if facts.provider is None or is_framework(facts.provider):
            facts.provider = usage.provider or facts.provider
        usage.provider, usage.model, usage.operation = facts.provider, facts.model, facts.operation


def _is_responses_api(context: SpanContext, facts: Facts) -> bool:
    """It has no choices, so several answers are the items of one, even if each has a finish reason."""
    return (facts.response_id or "").startswith("resp_") or context.text("openai.api.type") == "responses"


def read_definitions(reading: Reading) -> None:
    context, tools = reading.context, reading.tools
    for content in reading.contents.values():
        for toolbox in content.tools:
            for definition in toolbox.definitions():
                tools.merge(definition)
    if carriers := context.keys.derive(_tool_keys):
        context.copies += tools.add_attributes({key: context.attributes[key] for key in carriers})
    for emitter in reading.profile.emitters:
        for source in emitter.tool_carriers:
            if not isinstance(source, str):
                tools.add(source(context))
            elif tools.add(context.get(source)):
                context.copies.append(source)
    for event in context.span.events + context.span.logs:
        if (carrier := event.attributes.get("gen_ai.tool.definitions")) is not None and not tools.add(carrier):
            context.warn("tools.unreadable")
            if event.position is not None:
                context.kept_events.append(event.position)


def _tool_keys(keys: Keys, _: str) -> list[str]:
    return [key for key in keys.names if key.startswith(TOOL_ATTRIBUTES)]


def _response_of(values: list[Json]) -> JsonObject:
    """The first value that is a provider's whole response, and not just a message with an id."""
    for value in values:
        if isinstance(value, dict) and ("model" in value or "modelVersion" in value or "model_version" in value):
            return value
    return {}
