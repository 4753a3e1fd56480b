"""What a GenAI span gains and loses, apart from its tokens: each fact once, under its standard name."""

from dataclasses import dataclass, field
from typing import Final

from spanform.dialects.core.finish import finish_reason
from spanform.emitters.core.emitter import Found
from spanform.emitters.otel import RETRIEVAL_KEYS
from spanform.emitters.otel_events import DETAILS, MESSAGE_KEYS
from spanform.jsontext import Json, JsonObject, dumps, to_text
from spanform.model import FinishReason, Side
from spanform.reading.extras import unwritten_fields
from spanform.reading.facts import fact, provider_name
from spanform.reading.parameters import PREFIX, is_written
from spanform.reading.span import SIDES, Reading
from spanform.write.genai_messages import FINISH_WORDS, to_genai_definitions, to_genai_messages

_VALUE_KEYS: Final[dict[str, dict[Side, str]]] = {
    "tool": {"input": "gen_ai.tool.call.arguments", "output": "gen_ai.tool.call.result"},
    "retriever": RETRIEVAL_KEYS,
}
_DEFINITIONS: Final = "gen_ai.tool.definitions"
_FINISH_REASONS: Final = "gen_ai.response.finish_reasons"


@dataclass(slots=True)
class Rewrite:
    original: JsonObject  # the span's attributes, and those that its events or a user's mapping supplied
    warnings: list[str]
    written: JsonObject = field(default_factory=dict)  # JSON text is held as UTF-8
    copies: set[str] = field(default_factory=set)  # they go, unless an exporter keeps originals
    renamed: set[str] = field(default_factory=set)  # they go in any case
    copied_events: dict[int, str] = field(default_factory=dict)  # names by position
    finish_reasons: list[str] = field(default_factory=list)

    def write(self, key: str, value: Json) -> None:
        """Write a key that may already hold something else, which must not be lost."""
        if self.original.get(key) not in (None, "", value) and key not in self.copies and key not in self.renamed:
            self.written[f"spanform.original.{key}"] = _as_attribute(self.original[key])
            self.warn("attribute.moved")
        self.written[key] = value

    def warn(self, code: str) -> None:
        if code not in self.warnings:
            self.warnings.append(code)


def rewrite_span(reading: Reading, write_io: bool) -> Rewrite:
    context = reading.context
    rewrite = Rewrite(context.attributes, context.warnings)
    _mark_copies(rewrite, reading)
    _write_facts(rewrite, reading)
    for key, value in context.supplied.items():
        if key not in rewrite.copies:
            rewrite.written.setdefault(key, value)
    for side in SIDES:
        _write_side(rewrite, reading, side)
    if definitions := reading.tools.definitions():
        rewrite.write(_DEFINITIONS, dumps(to_genai_definitions(definitions)))
    _write_finish_reasons(rewrite, reading)
    if write_io:
        messages = [message.to_dict() for side in SIDES for message in reading.messages(side)]
        io = {"messages": messages, "toolDefinitions": [definition.to_dict() for definition in definitions]}
        rewrite.written["spanform.io"] = dumps(io)
    rewrite.written["spanform.source"] = reading.source
    return rewrite


def _mark_copies(rewrite: Rewrite, reading: Reading) -> None:
    """A key or an event that serves several values goes only if all of them are written."""
    context = reading.context
    rewrite.copies.update(context.copies)
    events = {event.position for event in context.span.events if event.name == DETAILS}
    unwritten: list[Found] = []
    for side in SIDES:
        absorbed = reading.absorbed(side)
        for found in reading.found[side]:
            if found in absorbed:
                rewrite.copies.update(found.keys, found.companions)
                events.update(found.events)
            else:
                unwritten.append(found)
    for found in unwritten:
        rewrite.copies.difference_update(found.keys)
        events.difference_update(found.events)
    for position in events.difference(context.kept_events):
        if position is not None:
            rewrite.copied_events[position] = context.span.events[position].name


def _write_facts(rewrite: Rewrite, reading: Reading) -> None:
    """Each was read from its own key first, so writing it at most respells what was there."""
    context, facts = reading.context, reading.facts
    named = {
        "gen_ai.operation.name": facts.operation,
        "gen_ai.provider.name": facts.provider,
        "gen_ai.response.id": facts.response_id,
        "gen_ai.conversation.id": facts.conversation_id,
        "gen_ai.agent.name": facts.agent_name,
    }
    if reading.is_model_call or context.kind == "agent":  # Langfuse takes any span that names a model for a call
        named["gen_ai.request.model"] = facts.request_model
        named["gen_ai.response.model"] = facts.response_model
    if context.kind == "tool":
        ids = [value.tool.call_id for value in reading.values.values() if value.tool.call_id]
        named["gen_ai.tool.name"] = fact(context, reading.profile, "tool_name") or context.span.name or None
        named["gen_ai.tool.call.id"] = fact(context, reading.profile, "tool_call_id") or next(iter(ids), None)
    rewrite.written = {key: value for key, value in named.items() if value is not None}
    for key, value in reading.parameters.items():
        if is_written(key.removeprefix(PREFIX), rewrite.original.get(key), reading.parameters):
            rewrite.renamed.add(key)
        rewrite.write(key, value)

    for key in ("gen_ai.provider.name", "gen_ai.system", "llm.provider", "llm.system"):
        if key in rewrite.original and (stated := context.text(key)):
            if provider_name(stated) == facts.provider:
                rewrite.copies.add(key)
            elif key.startswith("gen_ai.") and (
                key == "gen_ai.provider.name" or "gen_ai.provider.name" not in rewrite.original
            ):
                rewrite.copies.add(key)
                rewrite.warn("provider.corrected")
    rewrite.copies.discard("gen_ai.provider.name")


def _write_side(rewrite: Rewrite, reading: Reading, side: Side) -> None:
    extra: JsonObject = {}
    if messages := reading.messages(side):
        content = reading.contents[side]
        rewrite.write(MESSAGE_KEYS[side], dumps(to_genai_messages(messages)))
        extra = content.extra
        if content.differs:
            rewrite.warn(f"{side}.copy_differs")
    elif (value := reading.values.get(side)) is not None:
        rewrite.write(_VALUE_KEYS[reading.context.kind][side], _as_attribute(value.tool.value))
        extra = value.tool.extra
    if extra and (unwritten := unwritten_fields(extra, reading)):
        rewrite.written[f"spanform.{side}.extra"] = dumps(unwritten)


def _write_finish_reasons(rewrite: Rewrite, reading: Reading) -> None:
    answered = reading.contents.get("output")
    reasons = [message.finish_reason for message in reading.messages("output") if message.finish_reason]
    if not reasons and answered is not None:
        reasons = answered.conversation.silent_reasons[:1]
    if len(reasons) < len(reading.finish_reasons):  # the span knows of answers that it does not hold
        reasons = [reason for raw in reading.finish_reasons if (reason := finish_reason(raw))]
        if any(reason.type == "unknown" for reason in reasons):
            return
    if words := [FINISH_WORDS[reason.type] for reason in reasons if reason.type != "unknown"]:
        stated = {_meaning(reason) for raw in reading.finish_reasons if (reason := finish_reason(raw))}
        if stated <= {"stop", *map(_meaning, reasons)}:  # `stop` is only a default, and gives way to any other
            rewrite.renamed.add(_FINISH_REASONS)
        rewrite.write(_FINISH_REASONS, words)
        rewrite.finish_reasons = words


def _meaning(reason: FinishReason) -> str:
    return to_text(reason.raw) if reason.type == "unknown" else reason.type


def _as_attribute(value: Json) -> Json:
    return dumps(value) if value is None or isinstance(value, (dict, list)) else value
