"""On whose account each call is: the ledger's rule, applied to the values that the policy lets the views show."""

import math
import sys
from collections import defaultdict
from collections.abc import Sequence
from typing import Final

from spanform.ledger.attribution import attribute
from spanform.ledger.calls import CallSummary, OrdinarySpan
from spanform.ledger.dimensions import Dimensions, dimensions_for
from spanform.ledger.lineage import Lineage
from spanform.ledger.recent import Bounds
from spanform.view.spans import SpanView

_UNBOUNDED: Final = Bounds(sys.maxsize, math.inf, float)


def assign_dimensions(spans: Sequence[SpanView], names: tuple[str, ...]) -> None:
    """Give every span that adds to the totals a value for each dimension, which is empty if there is none.

    All the spans are needed at once: a root comes after its calls, and a twin may lie in another trace.
    """
    if not names:
        return
    dimensions = dimensions_for(names)
    summaries = {span: _summary(span, dimensions) for span in spans}
    lineage = Lineage(_UNBOUNDED)
    lineage.add(b"", list(summaries.values()))
    twins = defaultdict(list)  # by the id of the span that has their tokens
    for span, summary in summaries.items():
        if span.duplicate_of and isinstance(summary, CallSummary):
            twins[span.duplicate_of].append(summary)
    for span, summary in summaries.items():
        if span.spend and isinstance(summary, CallSummary):
            values = attribute(lineage, b"", [summary, *twins.get(span.id, ())]).values
            span.dimensions = dict.fromkeys(names, "") | values


def _summary(span: SpanView, dimensions: Dimensions) -> CallSummary | OrdinarySpan:
    forwarded = dimensions.values(span.after.attributes)
    if span.entry is None:
        trace_id, span_id, parent_id = map(bytes.fromhex, (span.trace_id, span.id, span.parent_id))
        return OrdinarySpan(trace_id, span_id, parent_id, forwarded)
    # A forwarded span also has what was known of its ancestors and its resource, which a late root overrules.
    call = span.entry.call
    own = {name: value for name, value in forwarded.items() if name in call.dimensions}
    return call._replace(
        dimensions=dimensions.values(span.before.attributes) | own,
        resource_dimensions=dimensions.values(span.resource) | forwarded,
    )
