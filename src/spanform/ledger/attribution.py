"""On whose account a call is: its dimensions come from the span, else its nearest ancestor, else its resource."""

from collections.abc import Sequence
from typing import NamedTuple

from spanform.ledger.bills import rank
from spanform.ledger.calls import CallSummary
from spanform.ledger.dimensions import Values
from spanform.ledger.lineage import Lineage


class Attribution(NamedTuple):
    values: Values
    from_spans: int  # how many of them no further span can change
    awaited: list[tuple[bytes, bytes]]  # the trace id and span id of each next ancestor that has not come


def attribute(lineage: Lineage, tenant: bytes, spans: Sequence[CallSummary]) -> Attribution:
    """`spans` are those of one call. A twin may lie in a trace of its own, where nothing says whose it is."""
    values: Values = {}
    of_resources: Values = {}
    awaited = []
    for span in sorted(spans, key=rank, reverse=True):
        inherited, missing = lineage.dimensions(tenant, span)
        if not span.signs.serves_the_call:
            values = inherited | values
        else:  # a gateway's own team or version must not pass for its client's
            of_resources = inherited | of_resources
        of_resources = (span.resource_dimensions or {}) | of_resources
        if missing:
            awaited.append((span.trace_id, missing))
    return Attribution(of_resources | values, len(values), awaited)
