"""A span as the normalizer's result, with the raw input, output and metadata that extraction found."""

from spanform.dialects.core.answers import apply_finish_reasons
from spanform.dialects.core.fields import dig
from spanform.jsontext import Json, decode, to_text
from spanform.model import NormalizedIO
from spanform.otlp.span import Span
from spanform.reading.chain import Content, read_content
from spanform.reading.facts import finish_reasons
from spanform.reading.registry import Registry
from spanform.reading.span import open_span, read_definitions


def normalize_span(span: Span, registry: Registry) -> NormalizedIO:
    """Whatever the span's kind, each side is read as messages: a tool's arguments become a data part."""
    reading = open_span(span, registry)
    context = reading.context
    for side, candidates in reading.found.items():
        if (content := read_content(context, reading.profile, candidates, side)) is not None:
            reading.contents[side] = content
    read_definitions(reading)
    apply_finish_reasons(reading.messages("output"), finish_reasons(context, reading.profile))

    asked, answered = reading.contents.get("input"), reading.contents.get("output")
    consumed = {
        key for content in reading.contents.values() if not content.winner.is_part for key in content.winner.keys
    }
    for side, candidates in reading.found.items():  # a key that holds both sides, of which one lost
        read = [reading.winner(side), *reading.absorbed(side)]
        consumed.difference_update(*(found.keys for found in candidates if found not in read))
    scope = span.scope
    raw = {
        "input": _with_instructions(asked, consumed) if asked else None,
        "output": answered.winner.value if answered else None,
        "metadata": {
            "attributes": {key: value for key, value in span.attributes.items() if key not in consumed},
            "resourceAttributes": scope.resource,
            "scope": {"name": scope.name, "version": scope.version, "attributes": scope.attributes},
        },
    }
    messages = reading.messages("input") + reading.messages("output")
    return NormalizedIO(messages, reading.tools.definitions(), raw, asked.conversation.rest if asked else {})


def _with_instructions(asked: Content, consumed: set[str]) -> Json:
    """The raw input, with separate system instructions put in front of a list that has none."""
    value = asked.winner.value
    instructions = next((found for found in asked.absorbed if found.holds == "instructions"), None)
    if instructions is None or asked.winner.holds != "messages" or not isinstance(items := decode(value), list):
        return value
    if any(dig(item, "role") == "system" for item in items):
        return value
    consumed.update(instructions.keys)
    items = instructions.value + items
    return to_text(items) if isinstance(value, str) else items
