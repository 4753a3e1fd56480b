"""Signs on one span that its instrumentation records less than it could."""

from typing import Final

from spanform import names
from spanform.doctor.sources import suggest_fields
from spanform.doctor.symptoms import Symptom, Topic, symptom_of, topic_of
from spanform.emitters.switches import CUT_MARKS, MASKS, switches_of
from spanform.genai_span import SIDES, GenAiSpan
from spanform.ledger.entries import Entry
from spanform.model import File, Message, Side, Text, ToolResult
from spanform.policy import markers
from spanform.reading.registry import BUILT_IN

_CUT: Final = frozenset(f"{side}.truncated_json" for side in SIDES)
_AWAITED: Final = frozenset({"input.logs_missing", "output.logs_missing", "output.incomplete"})
_REMOVED: Final = frozenset({markers.REMOVED, markers.SAMPLED_OUT, markers.WITHHELD})
_LEAST_LIMIT: Final = 100  # characters


def cut_content(reading: GenAiSpan) -> Symptom | None:
    span = reading.span
    if span.dropped_attributes:
        return symptom_of(topic_of("content_cut", span, cause="count"), span, span.dropped_attributes)
    for mark in CUT_MARKS:
        if span.attributes.get(mark) is True:
            return symptom_of(topic_of("content_cut", span, cause=mark), span)
    if not _CUT.isdisjoint(_warnings(reading)) or _has_cut_texts(reading):
        length = max((len(value) for value in span.attributes.values() if isinstance(value, str)), default=0)
        is_limit = length >= _LEAST_LIMIT and not reading.is_normalized
        return symptom_of(topic_of("content_cut", span, cause="length"), span, length if is_limit else 0)
    return None


def gaps(reading: GenAiSpan, entry: Entry) -> list[Symptom]:
    """Of a call that counts. Another span of the same call may still make up for them."""
    span, usage = reading.span, entry.usage
    topics = [content] if (content := _missing_content(reading)) else []
    if entry.lacks_usage:
        topics.append(topic_of("usage_missing", span, cause=_why_no_usage(reading)))
    is_partial = topics or (reading.kind == "generation" and not (reading.input and reading.output))
    if is_partial and (fields := _unread_fields(reading, entry)):
        topics = [topic_of("span_unrecognized", span, cause="partly")._replace(fields=fields)]
    if entry.cost is None and usage is not None and not usage.is_empty and usage.has_tokens:
        topics.append(topic_of("model_unpriced", span, usage.model)._replace(scope="", version=""))
    return [symptom_of(topic, span) for topic in topics]


def has_words(messages: list[Message]) -> bool:
    """With capture off, some libraries still record the roles, and the names of the tools that were called."""
    for message in reversed(messages):
        for part in message.parts:
            if isinstance(part, File) or (isinstance(part, Text) and part.text and part.text not in MASKS):
                return True
    return False


def _why_no_usage(reading: GenAiSpan) -> str:
    scope, facts = reading.span.scope, reading.facts
    if reading.parameters.get(f"{names.REQUEST}stream") is not True:
        return "" if reading.kind == "generation" else "no chat"
    if (switches := switches_of(scope.name, scope.version)) and switches.loses_stream_usage:
        return "stream"
    if reading.messages("output") and not reading.finish_reasons:
        return "abandoned"
    is_chat_api = facts.provider in ("openai", "azure.ai.openai") and not (facts.response_id or "").startswith("resp_")
    return "openai stream" if is_chat_api else "stream"


def _lacks_records(reading: GenAiSpan, warnings: list[str]) -> bool:
    """Some have come. A call that produced no tokens has no answer to send."""
    if _AWAITED.isdisjoint(warnings) or not (reading.span.logs or reading.is_normalized):
        return False
    return "input.logs_missing" in warnings or reading.usage is None or reading.usage.output_tokens > 0


def _missing_content(reading: GenAiSpan) -> Topic | None:
    span, usage = reading.span, reading.usage
    if reading.kind != "generation" or reading.signs.serves_the_call or (usage and not usage.has_tokens):
        return None
    warnings = _warnings(reading)
    if has_words(reading.messages("input")) or has_words(reading.messages("output")):
        return topic_of("logs_missing", span, cause="some") if _lacks_records(reading, warnings) else None
    if span.failed or not (_CUT.isdisjoint(warnings) and _REMOVED.isdisjoint(warnings)):
        return None
    if span.dropped_attributes or any(_is_recorded(reading, side) for side in SIDES):
        return None
    switches = switches_of(span.scope.name, span.scope.version)
    has_records = span.logs or reading.input or (reading.is_normalized and _AWAITED.isdisjoint(warnings))
    if switches and switches.logs and not has_records:
        return topic_of("logs_missing", span)
    return topic_of("content_off", span, cause="stored" if reading.is_normalized else "")


def _is_recorded(reading: GenAiSpan, side: Side) -> bool:
    """As something other than words: a tool's result, or a value that is no conversation."""
    content = reading.content(side)
    if content is None:
        return False
    if not content.messages:
        return bool(content.decoded) and content.form != "messages" and str(content.decoded) not in MASKS
    parts = (part for message in content.messages for part in message.parts)
    return any(isinstance(part, ToolResult) and part.output and str(part.output) not in MASKS for part in parts)


def _warnings(reading: GenAiSpan) -> list[str]:
    if reading.is_normalized and isinstance(stored := reading.span.attributes.get(names.WARNINGS), list):
        return [code for code in stored if isinstance(code, str)]
    return reading.warnings


def _has_cut_texts(reading: GenAiSpan) -> bool:
    """Where each text has an attribute of its own, a limit shows as several that stop at one round length."""
    if reading.input is None or len(reading.input.raw_keys) < 2:
        return False
    texts = [value for value in reading.span.attributes.values() if type(value) is str and len(value) >= _LEAST_LIMIT]
    longest = max(map(len, texts), default=1)
    is_round = longest % 50 == 0 or longest % 64 in (0, 63)
    return is_round and len({text for text in texts if len(text) == longest and text[-1] not in ".?!}]\n"}) > 1


def _unread_fields(reading: GenAiSpan, entry: Entry) -> tuple[tuple[str, str], ...]:
    """In-house instrumentation often has one standard key, and the rest under names of its own."""
    span = reading.span
    if span.failed or switches_of(span.scope.name, span.scope.version):
        return ()
    lacking = {
        "input": reading.input is None,
        "output": reading.output is None,
        "model": reading.facts.model is None,
        "provider": reading.facts.provider is None,
    }
    known = reading.consumed.keys
    unread = {k: value for k, value in span.attributes.items() if k not in known and not BUILT_IN.content_keys.match(k)}
    fields = {field: key for field, key in suggest_fields(unread).items() if lacking.get(field, entry.lacks_usage)}
    return tuple(fields.items()) if fields.keys() - {"provider"} else ()
