"""What the ledger says of a span."""

from dataclasses import dataclass, field
from typing import Final, NamedTuple

from spanform.genai_span import Verdict
from spanform.ledger.calls import CallSummary
from spanform.ledger.dimensions import Values
from spanform.model import CostSource, Usage

# What a span adds to the totals, as bits. Besides its own figures, only what no other span of its call has added.
FIGURES: Final = 1
CALL: Final = 2
ERROR: Final = 4
FINISH_REASONS: Final = 8
TOOL_CALLS: Final = 16
FIRST_CHUNK: Final = 32


class Remainder(NamedTuple):
    """What a twin adds to the bill, if it knows more than the span that had already left with the tokens."""

    input: int = 0
    output: int = 0
    cost: float = 0.0


NO_REMAINDER: Final = Remainder()


@dataclass(slots=True, eq=False)
class Entry:
    call: CallSummary
    verdict: Verdict  # the tokens and cost of a `counted` span add up to the bill, and of any other its remainder
    usage: Usage | None  # with any count that only a twin knew
    cost: float | None  # in US dollars
    duplicate_of: bytes = b""  # the span id of the twin that has the tokens
    remainder: Remainder = NO_REMAINDER
    bills: "tuple[Entry, Entry] | None" = None  # the call as it left and as it is known now, until they are priced
    dimensions: Values = field(default_factory=dict)  # as far as they were known when it was entered
    adds: int = 0  # once it is acknowledged. Nothing, if it has come before
    cost_source: CostSource | None = None
    price_rule: str | None = None  # the label of the configured price that gave the cost

    @property
    def is_call(self) -> bool:
        """A model call, or an agent whose span is the only record of its tokens."""
        return self.call.is_model_call or (self.verdict == "counted" and self.usage is not None)

    @property
    def lacks_usage(self) -> bool:
        """It was billed, for nobody knows how much. Every total that it is in is a lower bound."""
        return self.call.signs.lacks_usage and self.verdict == "counted" and (self.usage is None or self.usage.is_empty)


def contributions(entry: Entry) -> int:
    """What the span would add if it were the only one of its call."""
    call = entry.call
    if entry.verdict == "discounted" or (entry.verdict == "rollup" and call.is_model_call):
        return 0
    if call.signs.earlier_verdict == "duplicate":
        return FIGURES
    adds = FIGURES | CALL | ERROR * call.failed
    if entry.verdict != "rollup":
        adds |= FINISH_REASONS * bool(call.finish_reasons) | TOOL_CALLS * bool(call.tool_calls)
        adds |= FIRST_CHUNK * (call.facts.first_chunk_seconds is not None)
    return adds
