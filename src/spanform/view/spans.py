"""One span as the views show it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Final, NamedTuple

from spanform.dialects.core.normalize import normalize
from spanform.jsontext import Json, JsonObject, decode, to_text
from spanform.model import NormalizedIO
from spanform.policy import WARNINGS
from spanform.reading.warnings import EXPLANATIONS
from spanform.view.spend import Spend, read_spend
from spanform.write.records.chatml import to_chatml

_PARAMETER: Final = "gen_ai.request."


class Event(NamedTuple):
    name: str
    attributes: JsonObject


class Recorded(NamedTuple):
    """The parts of a span that spanform may change."""

    attributes: JsonObject
    events: list[Event]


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
    error: str | None = None  # the status message of a span that failed, which may be empty
    kind: str = "span"
    input_link: str | None = None
    output_link: str | None = None
    joined_logs: int = 0
    values: dict[str, Json] = field(default_factory=dict)  # raw input and output, to show when it is not a chat

    @property
    def duration(self) -> int:
        return max(self.end - self.start, 0)

    @property
    def model(self) -> str:
        return self.text("gen_ai.response.model") or self.text("gen_ai.request.model")

    @property
    def model_beside_name(self) -> str:
        """The model, if the span is a call to it and its name does not say so already."""
        is_call = self.spend or self.kind in ("generation", "embedding")
        return self.model if is_call and self.model not in self.name else ""

    @cached_property
    def spend(self) -> Spend | None:
        """What the span adds to the totals."""
        return None if self.repeats else read_spend(self.after.attributes, "gen_ai.usage.")

    @cached_property
    def repeated_spend(self) -> Spend | None:
        return read_spend(self.after.attributes, "gen_ai.aggregated_usage.")

    @property
    def duplicate_of(self) -> str:
        return self.text("spanform.duplicate_of")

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

    @cached_property
    def io(self) -> NormalizedIO:
        """The forwarded conversation, read back."""
        forwarded = self.after.attributes
        io = normalize(
            forwarded.get("gen_ai.input.messages"),
            forwarded.get("gen_ai.output.messages"),
            {"attributes": {"gen_ai.tool.definitions": forwarded.get("gen_ai.tool.definitions")}},
        )
        extra = decode(forwarded.get("spanform.input.extra"))
        io.additional_input = extra if isinstance(extra, dict) else {}
        return io

    @cached_property
    def chat(self) -> JsonObject:
        return to_chatml(self.io)

    def text(self, key: str) -> str:
        return to_text(self.after.attributes.get(key, ""))
