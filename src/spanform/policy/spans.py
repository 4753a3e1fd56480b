"""The policy for a request of spans. A span that no rule can touch stays the bytes that it came as."""

from collections.abc import Callable, Collection, Container
from typing import Any, Final

from opentelemetry.proto.common.v1.common_pb2 import InstrumentationScope
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from spanform import names
from spanform.otlp.schemas import message_classes
from spanform.policy.attributes import AttributeRules
from spanform.policy.envelopes import restrict_envelope
from spanform.policy.markers import REMOVED, SAMPLED_OUT
from spanform.policy.pairs import get, retain
from spanform.policy.sampling import Sampler
from spanform.policy.sieve import Sieve
from spanform.policy.span import SpanClass, is_from_llm_library, restrict_span
from spanform.reading.detect import is_genai

# A message that occurs twice is merged by its reader, so each occurrence of a resource or a scope is kept and checked.
_SCHEMA: Final = {
    "Request": {"resources": "1 *Resource"},
    "Resource": {"resource": "1 *bytes", "scopes": "2 *Scope"},
    "Scope": {"scope": "1 *bytes", "spans": "2 *bytes"},
    "Ids": {"trace_id": "1 bytes", "span_id": "2 bytes"},
}
_Request, _Ids = message_classes(_SCHEMA, "Request", "Ids")
_LARGE: Final = 1024 * 1024


class _ScopeSpans:
    """The spans of one scope, of which some have been parsed."""

    def __init__(self, wire: Any, rules: AttributeRules) -> None:
        """Takes the spans out of `wire`."""
        self.scope = InstrumentationScope.FromString(b"".join(wire.scope))
        self.serialized: list[bytes] = wire.spans[:]
        wire.ClearField("spans")
        self.opened: dict[int, tuple[Span, SpanClass]] = {}
        self._rules = rules

    def open(self, position: int) -> None:
        span = Span.FromString(self.serialized[position])
        if len(self.serialized[position]) > _LARGE:
            self.serialized[position] = b""  # it will be written anew
        if self.is_genai(span):
            self.opened[position] = span, "genai"
        else:
            self.opened[position] = span, "library" if is_from_llm_library(span, self._rules) else "ordinary"

    def open_those(self, wanted: Callable[[Any], bool]) -> None:
        """`wanted` is given a span's ids."""
        for position, span in enumerate(self.serialized):
            if position not in self.opened and wanted(_Ids.FromString(span)):
                self.open(position)

    def is_genai(self, span: Span) -> bool:
        return is_genai(span, self.scope, self._rules.registry) or REMOVED in str(get(span.attributes, names.WARNINGS))


class RequestRules:
    """Serves one request."""

    def __init__(self, rules: AttributeRules, unread: Collection[bytes], ancestors: Container[bytes] | None) -> None:
        self._rules = rules
        self._policy = rules.policy
        self._unread = unread if rules.redactor else ()
        self._ancestors = ancestors
        self._genai_traces: set[bytes] = set()
        self._sampler: Sampler | None = None
        self._is_changed = False

    def restrict(self, payload: bytes, span_keys: set[str] | None = None) -> tuple[bytes, int]:
        """What may leave, and the number of its spans. Raises DecodeError, also for text that is not UTF-8."""
        request = _Request.FromString(payload)
        scopes = [_ScopeSpans(scope, self._rules) for scope in _scopes_of(request)]
        request = _Request.FromString(request.SerializeToString())  # only this frees its copy of the spans
        self._open(scopes, Sieve(self._rules, span_keys))
        if self._policy.sampling:
            opened = (span for scope in scopes for span, _ in scope.opened.values())
            self._sampler = Sampler(self._policy.sampling, opened)
        for scope in scopes:
            self._restrict_scope(scope)
        count = sum(len(scope.serialized) for scope in scopes)
        for resource in request.resources:
            self._restrict_envelope(resource.resource, Resource)
            for wire in resource.scopes:
                self._restrict_envelope(wire.scope, InstrumentationScope)
        if not self._is_changed:
            return payload, count
        for scope, wire in zip(scopes, _scopes_of(request), strict=True):
            wire.spans.extend(scope.serialized)
            scope.serialized.clear()
        if self._policy.genai_only:
            for resource in request.resources:
                retain(resource.scopes, lambda wire: wire.spans)
            retain(request.resources, lambda resource: resource.scopes)
        restricted = request.SerializeToString()
        return payload if restricted == payload else restricted, count

    def _open(self, scopes: list[_ScopeSpans], sieve: Sieve) -> None:
        for scope in scopes:
            for position in sieve.may_change(scope.serialized, scope.scope.name):
                scope.open(position)
            if self._unread:
                scope.open_those(lambda ids: ids.trace_id + ids.span_id in self._unread)
            if self._policy.with_ancestors:
                scope.open_those(self._is_kept_ancestor)
        if self._policy.removes_content and not self._policy.genai_only:
            opened = (each for scope in scopes for each in scope.opened.values())
            self._genai_traces = {span.trace_id for span, span_class in opened if span_class != "ordinary"}
            for scope in scopes if self._genai_traces else ():
                scope.open_those(lambda ids: ids.trace_id in self._genai_traces)

    def _is_kept_ancestor(self, ids: Any) -> bool:
        ancestors = self._ancestors
        return self._policy.with_ancestors and (ancestors is None or ids.trace_id + ids.span_id in ancestors)

    def _restrict_scope(self, scope: _ScopeSpans) -> None:
        spans = scope.serialized
        if self._policy.genai_only:
            scope.opened = {
                position: (span, span_class)
                for position, (span, span_class) in sorted(scope.opened.items())
                if span_class == "genai" or self._is_kept_ancestor(span)
            }
        positions = list(scope.opened)
        for position in positions:
            span, span_class = scope.opened.pop(position)
            self._restrict_span(span, span_class, scope)
            if not _is_same(after := span.SerializeToString(), spans[position]):
                spans[position], self._is_changed = after, True
        if self._policy.genai_only and len(positions) < len(spans):
            spans[:], self._is_changed = [spans[position] for position in positions], True

    def _restrict_span(self, span: Span, span_class: SpanClass, scope: _ScopeSpans) -> None:
        rules = self._rules
        if span_class == "ordinary" and (self._policy.with_ancestors or span.trace_id in self._genai_traces):
            span_class = "near_genai"
        is_sampled_out = self._sampler is not None and not self._sampler.keeps_span(span)
        before = span.SerializeToString() if is_sampled_out else None
        withhold = span.trace_id + span.span_id in self._unread
        restrict_span(span, rules, span_class, self._policy.no_content or is_sampled_out, withhold)
        if is_sampled_out and (span_class == "genai" or span.SerializeToString() != before):
            rules.warnings.add(SAMPLED_OUT)
        if self._policy.genai_only and span_class == "genai" and not scope.is_genai(span):
            rules.warnings.add(REMOVED)  # a second pass must not take it for another span
        rules.write_warnings(span.attributes)
        if span_class == "genai":
            rules.drop_listed(span.attributes)  # now also what the policy added

    def _restrict_envelope(self, occurrences: Any, kind: type[Resource | InstrumentationScope]) -> None:
        if self._rules.redactor or self._policy.no_content:
            envelope = kind.FromString(b"".join(occurrences))
            before = envelope.SerializeToString()
            restrict_envelope(envelope, self._rules)
            if (after := envelope.SerializeToString()) != before:
                occurrences[:], self._is_changed = [after], True


def _scopes_of(request: Any) -> list[Any]:
    return [scope for resource in request.resources for scope in resource.scopes]


def _is_same(ours: bytes, theirs: bytes) -> bool:
    """Other encoders spell the same span differently."""
    return ours == theirs or ours == Span.FromString(theirs).SerializeToString()
