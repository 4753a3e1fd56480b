"""The policy for spans."""

import re
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from typing import Final

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import InstrumentationScope
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from spanform.emitters.precedence import EMITTERS
from spanform.policy import trees
from spanform.policy.allowed import is_code_name
from spanform.policy.attributes import WARNINGS_KEY, AttributeRules, Attributes, get, put, retain
from spanform.policy.markers import REMOVED, WITHHELD
from spanform.policy.settings import Policy
from spanform.reading import is_content_event
from spanform.reading.detect import is_genai
from spanform.reading.registry import Registry

# An address can be spread over several of these events, so that no single one can be checked.
_STREAM_EVENT: Final = re.compile(r"(?i)chunk|delta|new_token")
_KIND_KEYS: Final = frozenset(key for emitter in EMITTERS for key in emitter.kind_keys)
_NAMED_AFTER: Final = ("gen_ai.request.model", "gen_ai.tool.name", "gen_ai.agent.name")


def restrict_spans(
    request: ExportTraceServiceRequest, policy: Policy, unread: Collection[bytes], registry: Registry
) -> None:
    rules = AttributeRules(policy, registry)
    for resource in request.resource_spans:
        for scope in resource.scope_spans:
            is_genai_here = partial(_is_genai, scope=scope.scope, registry=registry)
            if policy.genai_only:
                retain(scope.spans, is_genai_here)
            for span in scope.spans:
                withhold = policy.redaction is not None and span.trace_id + span.span_id in unread
                genai = policy.genai_only or is_genai_here(span)
                _restrict(span, rules, genai, withhold)
                if policy.genai_only and not is_genai_here(span):  # a second pass must not take it for another span
                    rules.warnings.add(REMOVED)
                rules.write_warnings(span.attributes)
                if genai:
                    rules.drop_listed(span.attributes)  # now also what the policy added
        if policy.genai_only:
            retain(resource.scope_spans, lambda scope: scope.spans)
    if policy.genai_only:
        retain(request.resource_spans, lambda resource: resource.scope_spans)


def _is_genai(span: Span, scope: InstrumentationScope, registry: Registry) -> bool:
    return is_genai(span, scope, registry) or REMOVED in str(get(span.attributes, WARNINGS_KEY))


def _restrict(span: Span, rules: AttributeRules, genai: bool, withhold: bool) -> None:
    if genai:
        for attributes in _attribute_lists(span):
            rules.drop_listed(attributes)
    if not withhold:
        try:
            if genai or _carries_content(span, rules):
                _restrict_content(span, rules, rules.policy.no_content)
            else:
                rules.restrict_ordinary(span.attributes)
        except Exception:  # whatever went wrong, the content has not been checked
            withhold = True
    if withhold:
        _withhold(span, rules)


def _attribute_lists(span: Span) -> list[Attributes]:
    return [span.attributes, *(event.attributes for event in span.events), *(link.attributes for link in span.links)]


def _carries_content(span: Span, rules: AttributeRules) -> bool:
    """True for an LLM library's span of a kind that is not normalized, such as a wrapper or a reranker."""
    return (
        any(pair.key in _KIND_KEYS for pair in span.attributes)
        or rules.has_genai_content(span.attributes)
        or any(is_content_event(event.name) or rules.has_genai_content(event.attributes) for event in span.events)
    )


def _withhold(span: Span, rules: AttributeRules) -> None:
    try:
        _restrict_content(span, rules, remove=True)
    except Exception:
        for field in ("attributes", "events", "links"):
            del getattr(span, field)[:]
        span.name = "withheld"
        _clear_status_message(span)
    rules.warnings = {WITHHELD}


def _restrict_content(span: Span, rules: AttributeRules, remove: bool) -> None:
    if remove:
        _remove_content(span, rules)
    rules.restrict_all(span.attributes)
    for event in span.events:
        if rules.redactor and _STREAM_EVENT.search(event.name):
            rules.remove_content(event.attributes)
        rules.restrict_all(event.attributes, is_content_event(event.name))
        event.name = rules.redacted(event.name)
    for link in span.links:
        rules.restrict_all(link.attributes)
    span.name = rules.redacted(span.name)
    if span.status.message:
        span.status.message = rules.restricted("", span.status.message)


def _remove_content(span: Span, rules: AttributeRules) -> None:
    with suppress(RecursionError):
        if names := _called_tools(span):
            put(span.attributes, "spanform.tool_calls", names)
    retain(span.events, lambda event: is_code_name(event.name) and not is_content_event(event.name))
    for attributes in _attribute_lists(span):
        rules.remove_content(attributes)
    _clear_status_message(span)
    if not is_code_name(span.name):
        subject = next(filter(None, (get(span.attributes, key) for key in _NAMED_AFTER)), "")
        span.name = f"{get(span.attributes, 'gen_ai.operation.name') or 'gen_ai'} {subject}".strip()


def _clear_status_message(span: Span) -> None:
    if span.status.message:  # assigning would give a span without a status an empty one
        span.status.message = ""


def _called_tools(span: Span) -> list[str]:
    value = get(span.attributes, "gen_ai.output.messages")
    messages = trees.parse(value) or value
    return [
        part["name"]
        for message in (messages if isinstance(messages, list) else ())
        if isinstance(message, dict) and isinstance(message.get("parts"), list)
        for part in message["parts"]
        if isinstance(part, dict) and part.get("type") == "tool_call" and isinstance(part.get("name"), str)
    ]
