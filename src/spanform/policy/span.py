"""The policy for one span."""

import re
from contextlib import suppress
from typing import Final, Literal

from opentelemetry.proto.trace.v1.trace_pb2 import Span

from spanform import names
from spanform.emitters.precedence import EMITTERS
from spanform.otlp.values import attributes as values_of
from spanform.policy.attributes import AttributeRules
from spanform.policy.chat_shapes import called_tools
from spanform.policy.markers import WITHHELD
from spanform.policy.pairs import Attributes, get, put, retain
from spanform.policy.span_names import is_code_name, plain_name
from spanform.reading import is_content_event

# `library` is an LLM library's span of a kind that is not normalized, such as a wrapper.
# `near_genai` is an ordinary span whose trace is known to hold one of those two.
SpanClass = Literal["genai", "library", "near_genai", "ordinary"]
_LLM_CLASSES: Final = ("genai", "library")

KIND_KEYS: Final = frozenset(key for emitter in EMITTERS for key in emitter.kind_keys)
# An address can be spread over several of these events, so that no single one can be checked.
is_stream_event: Final = re.compile(r"(?i)chunk|delta|new_token").search
_NAMED_AFTER: Final = (names.REQUEST_MODEL, names.TOOL_NAME, names.AGENT_NAME)


def is_from_llm_library(span: Span, rules: AttributeRules) -> bool:
    return (
        any(pair.key in KIND_KEYS for pair in span.attributes)
        or rules.has_genai_content(span.attributes)
        or any(is_content_event(event.name) or rules.has_genai_content(event.attributes) for event in span.events)
    )


def restrict_span(
    span: Span, rules: AttributeRules, span_class: SpanClass, remove_content: bool, withhold: bool
) -> None:
    if span_class == "genai":
        for attributes in _attribute_lists(span):
            rules.drop_listed(attributes)
    if not withhold:
        try:
            _restrict(span, rules, span_class, remove_content)
        except Exception:  # whatever went wrong, the content has not been checked
            withhold = True
    if withhold:
        _withhold(span, rules)


def _attribute_lists(span: Span) -> list[Attributes]:
    return [span.attributes, *(event.attributes for event in span.events), *(link.attributes for link in span.links)]


def _withhold(span: Span, rules: AttributeRules) -> None:
    try:
        _restrict(span, rules, "genai", remove_content=True)
    except Exception:
        for field in ("attributes", "events", "links"):
            del getattr(span, field)[:]
        span.name, span.trace_state = "withheld", ""
        _clear_status_message(span)
    rules.warnings = {WITHHELD}


def _restrict(span: Span, rules: AttributeRules, span_class: SpanClass, remove_content: bool) -> None:
    _remove(span, rules, span_class, remove_content)
    if rules.redactor or rules.policy.limits:
        _redact_and_shorten(span, rules, span_class in _LLM_CLASSES)
        _remove(span, rules, span_class, remove_content)  # a number that became a label is text now


def _remove(span: Span, rules: AttributeRules, span_class: SpanClass, all_content: bool) -> None:
    is_llm = span_class in _LLM_CLASSES
    if all_content and is_llm:
        _remove_content(span, rules)
    elif all_content:
        _remove_ordinary_content(span, rules, span_class == "near_genai")
    elif rules.redactor:
        for event in span.events:
            if is_stream_event(event.name):
                (rules.remove_content if is_llm else rules.remove_ordinary_content)(event.attributes)


def _redact_and_shorten(span: Span, rules: AttributeRules, is_llm: bool) -> None:
    restrict_all = rules.restrict_all if is_llm else rules.restrict_ordinary
    restrict_all(span.attributes)
    for event in span.events:
        if is_content_event(event.name):
            rules.restrict_all(event.attributes, all_content=True)
        else:
            restrict_all(event.attributes)
        event.name = rules.redacted(event.name)
    for link in span.links:
        restrict_all(link.attributes)
        link.trace_state = rules.redacted_identifier(link.trace_state)
    span.name, span.trace_state = rules.redacted(span.name), rules.redacted_identifier(span.trace_state)
    if span.status.message:
        span.status.message = (rules if is_llm else rules.redaction_only).restricted("", span.status.message)


def _remove_content(span: Span, rules: AttributeRules) -> None:
    with suppress(RecursionError):
        if tools := called_tools(values_of(span.attributes)):
            put(span.attributes, names.TOOL_CALLS, tools)
    retain(span.events, lambda event: is_code_name(event.name) and not is_content_event(event.name))
    for attributes in _attribute_lists(span):
        rules.remove_content(attributes)
    _clear_status_message(span)
    if not is_code_name(span.name):
        subject = next(filter(None, (get(span.attributes, key) for key in _NAMED_AFTER)), "")
        operation = get(span.attributes, names.OPERATION) or "gen_ai"
        span.name = f"{operation} {subject}".strip()


def _remove_ordinary_content(span: Span, rules: AttributeRules, near_genai: bool) -> None:
    retain(span.events, lambda event: is_code_name(event.name))
    for attributes in _attribute_lists(span):
        rules.remove_ordinary_content(attributes, near_genai)
    if "exception.message" not in rules.policy.spare:  # SDKs write the same text in both places
        _clear_status_message(span)
    if not is_code_name(span.name):
        span.name = plain_name(span.name)


def _clear_status_message(span: Span) -> None:
    if span.status.message:  # assigning would give a span without a status an empty one
        span.status.message = ""
