"""The OpenTelemetry GenAI conventions: each fact once, under its standard name."""

from typing import Final

from spanform import names
from spanform.genai_span import SIDES, GenAiSpan
from spanform.jsontext import JsonObject, dumps
from spanform.ledger.dimensions import attribute_of
from spanform.ledger.entries import Entry
from spanform.reading.earlier.conventions import restore
from spanform.settings import CoreSettings
from spanform.write.forms import StandardForms
from spanform.write.genai_usage import write_usage
from spanform.write.rewrite import Rewrite, as_attribute

VALUE_KEYS: Final = {"tool": names.TOOL_VALUES, "retriever": names.RETRIEVAL_VALUES, "reranker": names.RETRIEVAL_VALUES}


def write_genai(reading: GenAiSpan, entry: Entry, settings: CoreSettings, forms: StandardForms) -> Rewrite:
    rewrite = Rewrite(reading, _facts(reading))
    for key, value in reading.parameters.items():
        rewrite.write(key, value)
    for key, value in reading.supplied.items():
        if key not in reading.consumed.keys:
            rewrite.written.setdefault(key, value)
    for key, value in _content(reading, forms).items():
        rewrite.write(key, value)
    for side in SIDES:
        if (content := reading.content(side)) and content.extra:
            rewrite.written[names.EXTRA[side]] = dumps(content.extra)
    if reading.finish_reasons:
        rewrite.write(names.FINISH_REASONS, [reason.word for reason in reading.finish_reasons])
    if settings.write_io:
        messages = [message.to_dict() for side in SIDES for message in reading.messages(side)]
        definitions = [definition.to_dict() for definition in reading.tool_definitions]
        rewrite.written[names.IO] = dumps({"messages": messages, "toolDefinitions": definitions})
    for name, value in entry.dimensions.items():
        if rewrite.original(key := attribute_of(name)) is None:
            rewrite.written.setdefault(key, value)
    rewrite.written[names.SOURCE] = reading.source
    write_usage(rewrite, entry, settings.cache_write_name)
    if codes := reading.warnings + rewrite.warnings:
        earlier = rewrite.original(names.WARNINGS)  # from the content policy of an instance that only observed
        rewrite.written[names.WARNINGS] = (earlier if isinstance(earlier, list) else []) + codes
    return rewrite


def restore_genai(reading: GenAiSpan, forms: StandardForms) -> Rewrite:
    """For our own output: takes back what a backend's convention did to the content, and changes nothing else."""
    if names.CONVENTIONS not in reading.span.attributes:
        return Rewrite(reading)
    restored, content = restore(reading.span.attributes), _content(reading, forms)
    written = {key: content.get(key) or as_attribute(value) for key, value in restored.added.items()}
    return Rewrite(reading, written, set(restored.hidden))


def _facts(reading: GenAiSpan) -> JsonObject:
    """Each was read from its own key first, so writing it at most respells what was there."""
    facts = reading.facts
    named = {
        names.OPERATION: facts.operation,
        names.PROVIDER: facts.provider,
        names.RESPONSE_ID: facts.response_id,
        names.CONVERSATION_ID: facts.conversation_id,
        names.AGENT_NAME: facts.agent_name,
        names.TOOL_NAME: facts.tool_name,
        names.TOOL_CALL_ID: facts.tool_call_id,
        names.TOOL_DESCRIPTION: facts.tool_description,
        names.WORKFLOW_NAME: facts.workflow_name,
        names.TIME_TO_FIRST_CHUNK: facts.first_chunk_seconds,
        names.ERROR_TYPE: facts.error_type,
    }
    if reading.is_model_call or reading.kind == "agent":  # Langfuse takes any span that names a model for a call
        named[names.REQUEST_MODEL] = facts.request_model
        named[names.RESPONSE_MODEL] = facts.response_model
    return {key: value for key, value in named.items() if value is not None}


def _content(reading: GenAiSpan, forms: StandardForms) -> JsonObject:
    written: JsonObject = {}
    for side in SIDES:
        if forms.messages[side]:
            written[names.MESSAGES[side]] = forms.text(side)
        elif (content := reading.content(side)) and content.form == "value":
            written[VALUE_KEYS[reading.kind][side]] = as_attribute(content.value)
    if forms.definitions:
        written[names.TOOL_DEFINITIONS] = dumps(forms.definitions)
    return written
