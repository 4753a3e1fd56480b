"""What the ledger says of a span."""

from dataclasses import dataclass

from spanform.genai_span import Verdict
from spanform.ledger.calls import CallSummary
from spanform.model import CostSource, Usage


@dataclass(slots=True, eq=False)
class Entry:
    call: CallSummary
    verdict: Verdict  # only the tokens and cost of a `counted` span add up to the bill
    usage: Usage | None  # with any count that only a twin knew
    cost: float | None  # in US dollars
    duplicate_of: bytes = b""  # the span id of the twin that has the tokens
    cost_source: CostSource | None = None
    price_rule: str | None = None  # the label of the configured price that gave the cost

    @property
    def lacks_usage(self) -> bool:
        """It was billed, for nobody knows how much. Every total that it is in is a lower bound."""
        return self.call.signs.lacks_usage and self.verdict == "counted" and (self.usage is None or self.usage.is_empty)
