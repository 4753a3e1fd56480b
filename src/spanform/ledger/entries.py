"""What the ledger says of a span."""

from dataclasses import dataclass

from spanform.genai_span import Verdict
from spanform.ledger.calls import CallSummary
from spanform.model import Usage


@dataclass(slots=True, eq=False)
class Entry:
    call: CallSummary
    verdict: Verdict  # only the tokens and cost of a `counted` span add up to the bill
    usage: Usage | None  # with any count that only a twin knew
    cost: float | None  # in US dollars
    duplicate_of: bytes = b""  # the span id of the twin that has the tokens
