"""The whole core as one function without I/O. The service's workers and the command line both call it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from spanform.genai_span import GenAiSpan
from spanform.gists import Gist, GistMemory, GistSource
from spanform.ledger.bills import price_entries
from spanform.ledger.entries import Entry
from spanform.ledger.ledger import Judge, Ledger
from spanform.ledger.tally import Tally
from spanform.names import STANDARD_ONLY
from spanform.otlp.signals import REQUEST_TYPES, Signal, count_items
from spanform.otlp.utf8 import parse_replacing
from spanform.otlp.wire import Selected, SpanEdit
from spanform.policy import Policy, apply_policy
from spanform.reading.awaited import AwaitedLogs
from spanform.reading.logs import ContentRecord, JoinedLogs, SpanOrigin, content_records
from spanform.reading.request import ReadRequest, SpanFailure, read_request
from spanform.reading.span import read_span
from spanform.settings import CoreSettings, price_book_for, registry_for
from spanform.summaries import summarize_request
from spanform.write.root import write_root
from spanform.write.span import SpanWriter, Style
from spanform.write.tops import Tops, find_tops


class Output(NamedTuple):
    payload: bytes  # the very object that came in, if nothing changed
    items: int


@dataclass(slots=True)
class Processed:
    items: int  # spans, log records or data points received
    outputs: list[Output]  # one for each policy, in order
    tally: Tally = field(default_factory=Tally)
    content_records: list[ContentRecord] = field(default_factory=list)


def process(
    signal: Signal,
    payload: bytes,
    settings: CoreSettings,
    policies: Sequence[Policy],
    logs: JoinedLogs,
    ledger: Judge | None = None,
    awaited: AwaitedLogs | None = None,
    gists: GistSource | None = None,
    examine: Callable[["NormalizedRequest"], object] | None = None,
) -> Processed:
    """Normalize a serialized request once and restrict it for each policy. Raises protobuf's DecodeError.

    Without a `ledger` and `gists`, the request is judged by itself. If `awaited` logs have not come,
    LacksContentError is raised before the ledger hears of anything. `examine` is shown a request of spans.
    """
    if signal == "traces":
        read = read_spans(payload, settings, logs, any(map(_looks_below, policies)), awaited)
        normalized = NormalizedRequest(read, settings, ledger or Ledger(), gists)
        normalized.look_below(policies)
        steps = {policy: normalized.last_step(policy) for policy in set(policies)}
        if examine:
            examine(normalized)
        items, tally = normalized.span_count, normalized.tally
        del read, normalized  # the readings of a large request must not be held while a policy makes its copies
        outputs = {policy: step() for policy, step in steps.items()}
        return Processed(items, [outputs[policy] for policy in policies], tally)
    try:
        request = REQUEST_TYPES[signal].FromString(payload)
    except DecodeError:  # one string that is not UTF-8 must not cost the batch
        request = parse_replacing(signal, payload)
        payload = request.SerializeToString()
    items = count_items(request)
    registry = registry_for(settings.sources)
    outputs = {policy: Output(*apply_policy(signal, payload, items, policy, (), registry)) for policy in set(policies)}
    processed = Processed(items, [outputs[policy] for policy in policies])
    if isinstance(request, ExportLogsServiceRequest):
        processed.content_records = [r for r in content_records(request) if settings.covers(r.origin.service)]
    return processed


def read_spans(
    payload: bytes, settings: CoreSettings, logs: JoinedLogs, reread: bool = False, awaited: AwaitedLogs | None = None
) -> ReadRequest:
    """With `reread`, our own output is read too, to give it another convention. Raises protobuf's DecodeError."""
    return read_request(payload, registry_for(settings.sources), logs, settings.covers, reread, awaited)


def _looks_below(policy: Policy) -> bool:
    return policy.with_ancestors or policy.conventions != STANDARD_ONLY


def _gets_gists(policy: Policy) -> bool:
    return policy.conventions != STANDARD_ONLY and not policy.no_content


def _style(policy: Policy) -> Style:
    fills_roots = _gets_gists(policy) and (policy.with_ancestors or not policy.genai_only)
    return Style(policy.conventions, policy.keep, policy.drop, policy.spare, fills_roots, policy.names_conventions)


class EnteredSpan(NamedTuple):
    selected: Selected
    reading: GenAiSpan
    entry: Entry


class NormalizedRequest:
    """A request of spans that has been read, entered in the ledger and written, each once."""

    def __init__(
        self, read: ReadRequest, settings: CoreSettings, ledger: Judge, gists: GistSource | None = None
    ) -> None:
        self._gists = gists or GistMemory()
        self._tops: Tops | None = None
        self.settings = settings
        self.registry = registry_for(settings.sources)
        self.wire = read.wire
        self._writers: list[SpanWriter] = []
        self._written: dict[Style, bytes] = {}
        self.span_count = read.wire.span_count()
        self.tally = Tally()
        self.spans: list[EnteredSpan] = []

        spans, calls, others, self.failures = summarize_request(read, settings)
        entries = ledger.enter(calls, others) if calls or others else []
        price_entries(entries, price_book_for(settings.prices))
        self.tally.costs = [(entry.cost, entry.remainder.cost) for entry in entries]
        if settings.prices:
            self.tally.price_rules = [entry.price_rule for entry in entries]
        for (selected, reading), entry in zip(spans, entries, strict=True):
            try:
                writer = SpanWriter(selected, reading, entry, settings)
                self._writers.append(writer)
                if not reading.is_normalized:
                    self._count(selected, reading, entry, writer.warnings)
                self.spans.append(EnteredSpan(selected, reading, entry))
            except Exception as error:
                self.failures.append((selected, SpanFailure.of(error)))
        for _, failure in self.failures:
            self.tally.failed[failure.reason] += 1
            self.tally.causes[failure.cause] += 1
        self.tally.passed_through = self.span_count - self.tally.normalized.total() - len(self.failures)

    @property
    def received(self) -> bytes:
        """The request as it came, but for any text that was not UTF-8."""
        return self.wire.payload

    def look_below(self, policies: Sequence[Policy]) -> None:
        """Once, and only if a policy needs it. Text is remembered only for an exporter that is to get it."""
        if self._tops is None and any(map(_looks_below, policies)):
            with_text = not self.settings.observe and any(map(_gets_gists, policies))
            unread = [selected for selected, _ in self.failures]
            self._tops = find_tops(self.wire, self.spans, unread, self._gists, with_text)

    def written(self, style: Style) -> bytes:
        """Normalized, and not yet restricted."""
        if style not in self._written:
            edits = [edit for writer in self._writers if (edit := self._edit(writer, style))]
            if style.fills_roots and self._tops:
                edits += filter(None, (self._edit_root(root, self._tops.gists, style) for root in self._tops.roots))
            self._written[style] = self.wire.edited(edits)
        return self._written[style]

    def forwarded(self, policy: Policy) -> Output:
        return self.last_step(policy)()

    def last_step(self, policy: Policy) -> Callable[[], Output]:
        """What remains to be done once the request is written. It holds no reading."""
        self.look_below([policy])
        return self._restriction(self.received if self.settings.observe else self.written(_style(policy)), policy)

    def restricted(self, payload: bytes, policy: Policy) -> Output:
        """`payload` is some form of this request."""
        return self._restriction(payload, policy)()

    def _restriction(self, payload: bytes, policy: Policy) -> Callable[[], Output]:
        unread = {selected.key for selected, _ in self.failures}
        if policy.with_ancestors:
            self.look_below([policy])
        ancestors = self._tops.gists if self._tops else ()
        keys = self.wire.ordinary_keys if payload is self.received else None
        apply = partial(
            apply_policy, "traces", payload, self.span_count, policy, unread, self.registry, ancestors, keys
        )
        return lambda: Output(*apply())

    def _edit(self, writer: SpanWriter, style: Style) -> SpanEdit | None:
        try:
            return writer.edit(style, self._tops.gists.get(writer.selected.key) if self._tops else None)
        except Exception as error:  # every backend makes something of the standard attributes
            self.tally.causes[SpanFailure.of(error).cause] += 1
            return writer.standard_edit(style.keep)

    def _edit_root(self, root: Selected, gists: dict[bytes, Gist], style: Style) -> SpanEdit | None:
        try:
            if root.key in gists and self.settings.covers(self.wire.scope(root).service):
                reading = read_span(self.wire.read(root), self.registry)
                return write_root(root, reading, gists[root.key], self.settings, style)
        except Exception as error:
            self.tally.causes[SpanFailure.of(error).cause] += 1
        return None

    def _count(self, selected: Selected, reading: GenAiSpan, entry: Entry, warnings: list[str]) -> None:
        tally = self.tally
        tally.normalized[reading.source] += 1
        for code in reading.warnings + warnings:
            tally.warnings[code] += 1
        if reading.span.logs:
            tally.joined.append(SpanOrigin(selected.key, entry.call.service, entry.call.scope))
        if reading.lacks_content and not (reading.signs.duplicate_of or entry.call.is_discounted):
            tally.lacking.append(SpanOrigin(selected.key, entry.call.service, entry.call.scope))
