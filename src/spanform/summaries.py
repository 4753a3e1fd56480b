"""A request, reduced to what the ledger needs."""

from typing import NamedTuple

from spanform.genai_span import GenAiSpan
from spanform.ledger.calls import CallSummary, OrdinarySpan, digest_process, summarize
from spanform.ledger.dimensions import dimensions_for
from spanform.otlp.wire import Selected
from spanform.reading.request import ReadRequest, SpanFailure
from spanform.settings import CoreSettings, matches


class RequestSummary(NamedTuple):
    spans: list[tuple[Selected, GenAiSpan]]
    calls: list[CallSummary]  # one for each of those
    others: list[OrdinarySpan]
    failures: list[tuple[Selected, SpanFailure]]


def summarize_request(read: ReadRequest, settings: CoreSettings) -> RequestSummary:
    summary = RequestSummary([], [], [], list(read.failures))
    dimensions = dimensions_for(settings.dimensions)
    processes: dict[bytes, int] = {}
    for selected, reading in read.spans:
        scope = reading.span.scope
        try:
            if selected.resource not in processes:
                processes[selected.resource] = digest_process(scope.resource)
            is_discounted = reading.is_model_call and matches(scope.name, settings.discounted_scopes)
            summary.calls.append(summarize(reading, processes[selected.resource], dimensions, is_discounted))
            summary.spans.append((selected, reading))
        except Exception as error:
            summary.failures.append((selected, SpanFailure.of(error)))

    # Where dimensions are wanted, any span may be the root of another request's calls.
    if (summary.calls or dimensions.names) and len(summary.calls) < read.wire.span_count():
        known = {(call.trace_id, call.span_id) for call in summary.calls}
        traces = None if dimensions.names else {call.trace_id for call in summary.calls}
        for trace_id, span_id, parent_id, found in read.wire.family(traces, dimensions.keys):
            if (trace_id, span_id) not in known:
                summary.others.append(
                    OrdinarySpan(trace_id, span_id, parent_id, dimensions.values(found) if found else {})
                )
    return summary
