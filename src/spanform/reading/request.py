"""Enriching the spans of one request. A span that cannot be normalized, for any reason, stays as it came."""

from typing import Final

from spanform.ledger.calls import Call, call_of
from spanform.ledger.tally import SpanOrigin, Tally
from spanform.ledger.twins import mark_repeats
from spanform.otlp.encoding import encode_attribute
from spanform.otlp.span import Span
from spanform.otlp.wire import Selected, SpanEdit, TraceRequest
from spanform.reading.logs import JoinedLogs, as_event
from spanform.reading.registry import Registry
from spanform.reading.span import Reading, is_genai, read_span
from spanform.settings import CoreSettings, matches, registry_for
from spanform.write.genai import Rewrite, rewrite_span
from spanform.write.genai_usage import count_call, write_usage

MAX_SPAN_BYTES: Final = 64 * 1024 * 1024
MAX_ATTRIBUTES: Final = 100_000
_WARNINGS: Final = "spanform.warnings"


class PastLimitError(Exception):
    """A span is too large or too deeply nested to be read."""


def select(request: TraceRequest, registry: Registry, logs: JoinedLogs) -> list[Selected]:
    """The spans that may be GenAI spans."""
    return request.select(registry.scopes.match_any, registry.keys.match_any, registry.events.match_any, logs)


def load_span(request: TraceRequest, selected: Selected, logs: JoinedLogs) -> Span:
    too_large = len(request.payload) > MAX_SPAN_BYTES and request.size(selected) > MAX_SPAN_BYTES
    if too_large or len(selected.attribute_keys) > MAX_ATTRIBUTES:
        raise PastLimitError
    span = request.read(selected)
    if records := logs.get(selected.key):
        span.logs = [as_event(record) for record in records]
    return span


class Enrichment:
    """A request, normalized once. It can be written out with different originals kept."""

    def __init__(self, payload: bytes, settings: CoreSettings, logs: JoinedLogs) -> None:
        """Raises protobuf's DecodeError."""
        self._request = TraceRequest(payload)
        self._settings = settings
        self._registry = registry_for(settings.sources)
        self._changes: list[tuple[Selected, Rewrite, list[bytes]]] = []
        self.span_count = self._request.span_count()
        self.unread: set[bytes] = set()  # the spans that failed or were past a limit
        self.tally = Tally()

        by_resource: dict[bytes, list[tuple[Selected, Call]]] = {}
        for selected in select(self._request, self._registry, logs):
            try:
                if (call := self._read(selected, logs)) is not None:
                    by_resource.setdefault(selected.resource, []).append((selected, call))
            except Exception as error:
                self._fail(selected, error)
        for calls in by_resource.values():
            mark_repeats([call for _, call in calls])
            for selected, call in calls:
                try:
                    self._finish(selected, call)
                except Exception as error:
                    self._fail(selected, error)
        self.tally.passed_through = self.span_count - self.tally.normalized.total() - self.tally.failed.total()

    def encode(self, keep: tuple[str, ...]) -> bytes:
        """`keep` has globs of the attributes and events that stay although all that they say is written."""
        edits = []
        for selected, rewrite, added in self._changes:
            copies, events = rewrite.copies, rewrite.copied_events
            if keep:
                copies = {key for key in copies if not matches(key, keep)}
                events = {position: name for position, name in events.items() if not matches(name, keep)}
            edits.append(SpanEdit(selected, copies | rewrite.renamed, added, events))
        return self._request.edited(edits)

    def _read(self, selected: Selected, logs: JoinedLogs) -> Call | None:
        if "spanform.source" in selected.attribute_keys:
            return None
        service = self._request.scope(selected).service
        if not self._settings.covers(service):
            return None
        reading = read_span(load_span(self._request, selected, logs), self._registry)
        if reading.context.too_deep:
            raise PastLimitError
        if not is_genai(reading):
            return None
        call = call_of(reading, rewrite_span(reading, self._settings.write_io))
        if reading.is_model_call and matches(reading.context.scope, self._settings.discounted_scopes):
            call.standing = "discounted"
        if call.span.logs:
            self.tally.joined.append(SpanOrigin(selected.key, service, reading.context.scope))
        if call.standing == "counted" and _lacks_content(reading):
            self.tally.lacking.append(SpanOrigin(selected.key, service, reading.context.scope))
        return call

    def _finish(self, selected: Selected, call: Call) -> None:
        rewrite, original = call.rewrite, call.span.attributes
        write_usage(call, self._settings)
        if rewrite.warnings:
            earlier = original.get(_WARNINGS)  # from the content policy of an instance that only observed
            rewrite.written[_WARNINGS] = (earlier if isinstance(earlier, list) else []) + rewrite.warnings
        added: list[bytes] = []
        for key, value in rewrite.written.items():
            known = original.get(key)
            if type(known) is type(value) and known == value:  # it is right as it stands
                rewrite.copies.discard(key)
                rewrite.renamed.discard(key)
            else:
                rewrite.renamed.add(key)
                added.append(encode_attribute(key, value))
        if not self._settings.observe:
            self._changes.append((selected, rewrite, added))
        count_call(self.tally, call, call.span.scope.service)
        self.tally.normalized[rewrite.written["spanform.source"]] += 1
        for code in rewrite.warnings:
            self.tally.warnings[code] += 1

    def _fail(self, selected: Selected, error: Exception) -> None:
        self.unread.add(selected.key)
        self.tally.failed["limit" if isinstance(error, (PastLimitError, RecursionError)) else "error"] += 1


def _lacks_content(reading: Reading) -> bool:
    """Whether log records could still complete a model call. One that failed has no answer to wait for."""
    if reading.context.kind != "generation":
        return False
    has_input = any(found.holds != "instructions" for found in reading.found["input"])
    return not has_input or not (reading.found["output"] or reading.context.span.failed)
