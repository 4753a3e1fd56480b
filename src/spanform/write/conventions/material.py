"""What the backends' writers have in common, worked out once for a span."""

import re
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Final, Literal

from opentelemetry.proto.common.v1.common_pb2 import KeyValue

from spanform import names
from spanform.emitters.precedence import CONTENT
from spanform.genai_span import SIDES, GenAiSpan
from spanform.gists import Gist, Paid
from spanform.jsontext import Json, JsonObject
from spanform.ledger.entries import Entry
from spanform.ledger.prices.book import PriceBook
from spanform.model import Side, Usage
from spanform.otlp import values
from spanform.write.conventions.chat import plain_message, to_chat, to_chat_tools
from spanform.write.forms import StandardForms
from spanform.write.genai import VALUE_KEYS

_EMPTY: Final = re.compile(r'(?:[\s\[\]{}(),:]|"(?:args|kwargs|inputs|tags|metadata)"|null|None)*+')
_WHOLE_VALUES: Final = {
    side: [key for place in CONTENT if place.kind != "instructions" for key in getattr(place, side) if "*" not in key]
    for side in SIDES
}


@dataclass(slots=True)
class Shown:
    """The input or the output."""

    form: Literal["messages", "value", "state"]
    value: Json  # chat messages; a tool's or a retrieval's value; the application's state as it stood
    key: str  # the attribute that has it under the GenAI conventions; empty if this is only a copy
    copy_of: Sequence[str] = ()

    @property
    def is_empty(self) -> bool:
        """As a decorator records a function that has no arguments, or returns nothing."""
        return self.form == "state" and isinstance(self.value, str) and _EMPTY.fullmatch(self.value) is not None

    def known_as(self, side: Side) -> list[str]:
        """The keys by which an exporter's settings may know it."""
        return [names.MESSAGES[side] if self.key in ("", names.FROM_BELOW) else self.key, *self.copy_of]


class Material:
    def __init__(self, reading: GenAiSpan, entry: Entry | None, standard: StandardForms, prices: PriceBook) -> None:
        """A root that is not a GenAI span has no `entry`."""
        self.span = reading.span
        self.kind = reading.kind
        self.is_model_call = reading.is_model_call
        self.facts = reading.facts
        self.parameters = {key.removeprefix(names.REQUEST): value for key, value in reading.parameters.items()}
        self.tools = to_chat_tools(standard.definitions)
        self.sides: dict[Side, Shown] = {}
        for side in SIDES:
            if shown := _shown(reading, side, standard) or _unread(reading, side):
                self.sides[side] = shown
        texts = reading.input.value if reading.input and reading.kind == "embedding" else None
        self.embedded_texts: list[str] = texts or []

        # Tokens that an earlier pass let count still do, although the spans that it saw beside them may be gone.
        self.verdict = (reading.usage and reading.signs.earlier_verdict) or (entry.verdict if entry else "counted")
        self._prices, self._billed = prices, entry.usage if entry else None
        self.usage: Usage | None = None
        self.cost: float | None = None
        if entry and self.verdict == "counted":
            self.usage, self.cost = entry.usage if entry.usage and entry.usage.has_tokens else None, entry.cost
        elif entry and any(entry.remainder):  # a twin that knows more than the span that has left with the tokens
            self.usage, self.cost = Usage(entry.remainder.input, entry.remainder.output), entry.remainder.cost
            self._billed = None
        self.paid_below: Paid | None = None
        self.states_cost = reading.stated_cost is not None
        # The emitter's own counts, which are still there for an exporter that keeps originals.
        self.count_keys = [key for key, rule in reading.consumed.keys.items() if rule == "usage"]

    @property
    def is_twin(self) -> bool:
        """Whether it is a model call that costs nothing."""
        return self.verdict not in ("counted", "rollup")

    def output_cost(self) -> float | None:
        """None if the model's prices are not known."""
        share = self._prices.output_share(self._billed, self.span.start)
        return None if share is None or self.cost is None else self.cost * share

    def with_gist(self, gist: Gist) -> "Material":
        """The sides that a root or an agent lacks, from the spans below it."""
        filled = copy(self)
        said: dict[Side, Shown] = {}
        if gist.question:
            said["input"] = Shown("messages", [plain_message("user", gist.question)], names.FROM_BELOW)
        if gist.answer:
            said["output"] = Shown("messages", [plain_message("assistant", gist.answer)], names.FROM_BELOW)
        filled.paid_below = gist.paid
        own = {side: shown for side, shown in self.sides.items() if side not in said or not shown.is_empty}
        filled.sides = said | own
        if gist.session and not self.facts.conversation_id:
            filled.facts = replace(self.facts, conversation_id=gist.session)
        return filled

    def without(self, is_dropped: Callable[[str], bool], attributes: JsonObject) -> "Material":
        """What an exporter drops under one name must not reach it under another."""
        left = copy(self)
        left.sides = {
            side: shown for side, shown in self.sides.items() if not any(map(is_dropped, shown.known_as(side)))
        }
        left.parameters = {name: v for name, v in self.parameters.items() if not is_dropped(names.REQUEST + name)}
        if "input" not in left.sides or is_dropped(names.MESSAGES["input"]):
            left.embedded_texts = []
        if is_dropped(names.TOOL_DEFINITIONS):
            left.tools = []
        if is_dropped(names.USAGE + names.COST):
            left.cost = None
        dropped = {str(value) for key, value in attributes.items() if isinstance(value, (str, int)) and is_dropped(key)}
        personal = ("user_id", "conversation_id", "tool_description")
        left.facts = replace(self.facts, **{name: None for name in personal if getattr(self.facts, name) in dropped})
        if is_dropped(names.CONVERSATION_ID):
            left.facts.conversation_id = None
        return left


def _shown(reading: GenAiSpan, side: Side, standard: StandardForms) -> Shown | None:
    if (content := reading.content(side)) is None:
        return None
    if content.messages:
        return Shown("messages", to_chat(standard.messages[side]), names.MESSAGES[side])
    if content.form == "value":
        return Shown("value", content.value, VALUE_KEYS[reading.kind][side])
    if content.form == "messages" and not content.rest:  # an empty conversation
        return None
    value = content.decoded if isinstance(content.decoded, str) else content.raw
    key = content.raw_keys[0] if len(content.raw_keys) == 1 else ""
    if key in ("", names.MESSAGES[side]):  # under that key, it would be read back as a conversation
        return Shown("state", content.value or value, "", content.raw_keys)
    return Shown("state", value, key)


def _unread(reading: GenAiSpan, side: Side) -> Shown | None:
    """Half a value, as an SDK's length limit leaves it, is better than none."""
    attributes = reading.span.attributes
    if reading.content(side) is None:
        for key in _WHOLE_VALUES[side]:
            if attributes.get(key) and key not in reading.consumed.keys:
                return Shown("state", attributes[key], key)
    return None


@dataclass(slots=True)
class Changes:
    """What one convention does to a span. Whatever has to make way is kept, under `spanform.original.`."""

    written: JsonObject = field(default_factory=dict)  # JSON text is held as UTF-8
    encoded: dict[str, list[bytes]] = field(default_factory=dict)  # long lists of attributes, by their prefix
    defaults: JsonObject = field(default_factory=dict)  # the emitter's own value stays, if there is one
    lists: list[str] = field(default_factory=list)  # prefixes of dotted keys that were written, and cannot be mixed
    misread: list[str] = field(default_factory=list)  # keys that would mislead the backend
    sides: dict[Side, str] = field(default_factory=dict)  # those that it wrote, each with the key that it stands for
    taken: list[str] = field(default_factory=list)  # other standard keys that the backend does not need any more
    renamed: dict[str, str] = field(default_factory=dict)  # standard keys that it needs under another name

    def decoded(self, prefix: str) -> JsonObject:
        return values.attributes(map(KeyValue.FromString, self.encoded[prefix]))

    def default(self, key: str, value: Json) -> None:
        if value is not None:
            self.defaults[key] = value
