"""One span as the views show it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Final, NamedTuple

from spanform.genai_span import MODEL_CALLS, SIDES, GenAiSpan
from spanform.jsontext import Json, JsonObject, to_text
from spanform.ledger.entries import Entry
from spanform.ledger.spend import Spend
from spanform.policy import WARNINGS
from spanform.reading.warnings import EXPLANATIONS
from spanform.view.spelling import Spellings

_PARAMETER: Final = "gen_ai.request."


class RecordedEvent(NamedTuple):
    name: str
    attributes: JsonObject


class Recorded(NamedTuple):
    """The parts of a span that spanform may change."""

    attributes: JsonObject
    events: list[RecordedEvent]


@dataclass(eq=False)
class SpanView:
    """All that is in here has passed the policy."""

    trace_id: str
    id: str
    parent_id: str
    name: str
    start: int
    end: int
    before: Recorded
    after: Recorded
    service: str = ""
    scope: str = ""
    resource: JsonObject = field(default_factory=dict)
    error: str | None = None  # the status message of a span that failed, which may be empty
    reading: GenAiSpan | None = None
    entry: Entry | None = None
    failure: str | None = None  # why it could not be normalized
    is_covered: bool = True  # by the configuration's include and exclude
    joined_logs: Sequence[RecordedEvent] = ()
    dimensions: dict[str, str] = field(default_factory=dict)  # from `assign_dimensions`

    @property
    def kind(self) -> str:
        return self.reading.kind if self.reading else "span"

    @property
    def input_place(self) -> str | None:
        return self.reading.input.place if self.reading and self.reading.input else None

    @property
    def output_place(self) -> str | None:
        return self.reading.output.place if self.reading and self.reading.output else None

    @cached_property
    def values(self) -> dict[str, Json]:
        """The input and output, to show when they are not a chat."""
        contents = {side: self.reading.content(side) for side in SIDES} if self.reading else {}
        shown = {side: each.raw if each.value is None else each.value for side, each in contents.items() if each}
        return {side: value for side, value in shown.items() if value is not None}

    @cached_property
    def spellings(self) -> Spellings:
        holders = [self.before.attributes, *(event.attributes for event in (*self.before.events, *self.joined_logs))]
        return Spellings(value for attributes in holders for value in attributes.values())

    @property
    def duration(self) -> int:
        return max(self.end - self.start, 0)

    @property
    def model(self) -> str:
        return self.text("gen_ai.response.model") or self.text("gen_ai.request.model")

    @property
    def model_beside_name(self) -> str:
        """The model, if the span is a call to it and its name does not say so already."""
        is_call = self.spend or self.kind in MODEL_CALLS
        return self.model if is_call and self.model not in self.name else ""

    @cached_property
    def spend(self) -> Spend | None:
        """What the span adds to the totals."""
        if self.entry is None:
            return None
        spend = Spend.of(self.entry)
        spend.calls *= self.entry.is_call  # a tool's run is no model call
        return spend if spend.calls or spend.tokens or spend.cost else None

    @property
    def repeated_spend(self) -> Spend | None:
        spend = Spend.own(self.entry) if self.entry and self.entry.verdict != "counted" else None
        return spend if spend and (spend.tokens or spend.cost) else None

    @property
    def errors(self) -> int:
        """A call that two spans record has failed once."""
        return Spend.of(self.entry).errors if self.entry else int(self.error is not None)

    @property
    def duplicate_of(self) -> str:
        return self.entry.duplicate_of.hex() if self.entry else ""

    @property
    def repeats(self) -> str | None:
        """`twin` or `roll-up`, if the span's tokens are counted on other spans."""
        return "twin" if self.duplicate_of else "roll-up" if self.repeated_spend else None

    @property
    def parameters(self) -> JsonObject:
        return {
            key.removeprefix(_PARAMETER): value
            for key, value in self.after.attributes.items()
            if key.startswith(_PARAMETER) and key != "gen_ai.request.model"
        }

    @property
    def warnings(self) -> dict[str, str]:
        """Each warning's code, and what it means."""
        codes = self.after.attributes.get("spanform.warnings")
        meanings = EXPLANATIONS | WARNINGS
        return {str(code): meanings.get(str(code), "") for code in codes} if isinstance(codes, list) else {}

    def text(self, key: str) -> str:
        return to_text(self.after.attributes.get(key, ""))
