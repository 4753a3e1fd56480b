"""Finding the few rules that have something to say about a span, by look-up and not by trying each."""

from collections.abc import Iterable, Sequence
from typing import Final, TypeVar

from spanform import names
from spanform.dialects.core.definitions import TOOL_ATTRIBUTES
from spanform.emitters import otel_usage
from spanform.emitters.by_shape import infer_emitter, is_second_sign, is_worth_reading
from spanform.emitters.by_shape.names import FACTS
from spanform.emitters.core.emitter import Emitter, Fact, FactSource
from spanform.emitters.core.keys import Keys
from spanform.emitters.core.patterns import Patterns
from spanform.emitters.core.places import Place
from spanform.emitters.precedence import BARE, CONTENT, COUNTS, EMITTERS, KINDS, STANDARD
from spanform.jsontext import JsonObject
from spanform.model import Side
from spanform.otlp.span import Span

T = TypeVar("T")

_OUR_CONTENT: Final = (*names.EXTRA.values(), names.IO, f"{names.ORIGINAL}*")
# Keys come from users' spans, so the remembered profiles are bounded by their weight: about a tenth of their bytes.
_MAX_WEIGHT: Final = 2_000_000
_PROFILE_WEIGHT: Final = 1_000
_KEY_WEIGHT: Final = 30
_NAMES_AND_IDS: Final = frozenset({*FACTS, "operation", "workflow_name"} - {"finish_reasons"})
_INHERITED: Final[tuple[Fact, ...]] = ("user_id", "conversation_id", "workflow_name")
# Libraries copy these onto every span in their context, so each spelling counts on any emitter's span.
INHERITED_FACTS: Final = {
    fact: [key for emitter in EMITTERS for key in emitter.facts.get(fact, ()) if isinstance(key, str)]
    for fact in _INHERITED
}


class Profile:
    """The rules of some emitters that can apply to a span with these keys, merged and in order."""

    def __init__(self, emitters: list[Emitter], keys: Keys, has_events: bool) -> None:
        self.emitters = emitters
        self.keys = keys
        places = _in_order([(place, e.name) for e in emitters for place in e.places], CONTENT, unlisted=-1)
        self.places: dict[Side, list[tuple[Place, str]]] = {
            "input": [(place, name) for place, name in places if _may_find(place, place.input, keys, has_events)],
            "output": [(place, name) for place, name in places if _may_find(place, place.output, keys, has_events)],
        }
        self.kinds = _in_order([(rule, e.name) for e in emitters for rule in e.kinds], KINDS, unlisted=len(KINDS))
        counting = _in_order([(emitter, emitter.name) for emitter in emitters], COUNTS, unlisted=len(COUNTS))
        self.counts = [emitter.counts for emitter, _ in counting if emitter.counts]
        self.usage_keys = [key for emitter in emitters for key in emitter.usage_keys if keys.has(key)]
        self.unit_keys = [item for emitter in emitters for item in emitter.unit_keys.items() if keys.has(item[0])]
        provider_keys = [names.PROVIDER, *(key for emitter in emitters for key in emitter.provider_keys)]
        self.provider_keys = [key for key in provider_keys if keys.has(key)]
        self.supplies = [(emitter.supply, emitter.name) for emitter in emitters if emitter.supply]
        self.tool_carriers = [source for emitter in emitters for source in emitter.tool_carriers]
        self.repairs = [emitter.repair for emitter in emitters if emitter.repair]
        self.facts: dict[Fact, list[FactSource]] = {}
        for emitter in emitters:
            for fact, sources in emitter.facts.items():
                for source in sources:
                    if not isinstance(source, str) or keys.has(source):
                        self.facts.setdefault(fact, []).append(source)
        for fact, spellings in INHERITED_FACTS.items():
            for key in filter(keys.has, spellings):
                self.facts.setdefault(fact, []).append(key)
        self.named_facts = [fact for fact in self.facts if fact in _NAMES_AND_IDS]


def _in_order(rules: list[tuple[T, str]], order: Sequence[T], unlisted: int) -> list[tuple[T, str]]:
    """`unlisted` is the position of the rules that come from a user's sources."""
    return sorted(rules, key=lambda rule: order.index(rule[0]) if rule[0] in order else unlisted)


def _may_find(place: Place, patterns: tuple[str, ...], keys: Keys, has_events: bool) -> bool:
    if place.input or place.output:
        return any(keys.has(pattern) for pattern in patterns)
    return has_events or not place.in_events


class Registry:
    def __init__(self, emitters: Iterable[Emitter]) -> None:
        self._emitters = tuple(emitters)
        self._always = 1 << self._emitters.index(STANDARD)
        self.scopes = Patterns([emitter.scopes for emitter in self._emitters])
        self.keys = Patterns([[*emitter.keys, *_place_keys(emitter)] for emitter in self._emitters], is_worth_reading)
        self.events = Patterns([emitter.events for emitter in self._emitters])
        content = [key for emitter in self._emitters for key in [*_place_keys(emitter), *emitter.other_content]]
        self.content_keys = Patterns([[*content, *_OUR_CONTENT]])
        self._read_keys = Patterns(map(_read_keys, self._emitters))
        known = [emitter for emitter in self._emitters if emitter is not BARE]
        self._signs = Patterns([[key for each in known for key in (*each.keys, *_place_keys(each))]], is_second_sign)
        inputs = [key for emitter in self._emitters for place in emitter.places for key in place.input]
        self.input_keys = frozenset(key for key in inputs if not key.endswith("*"))
        self.input_lists = sorted({key.rstrip(".*") + "." for key in inputs if key.endswith("*")})
        self._profiles: dict[tuple[int, bool, tuple[str, ...]], Profile] = {}
        self._weight = 0

    def has_sign(self, keys: Iterable[str | bytes]) -> bool:
        """False for keys such as `app.request` alone, whose span is ordinary unless a value is a conversation."""
        return any(not isinstance(key, str) or self._signs.match(key) for key in keys)

    def profile(self, span: Span, attributes: JsonObject) -> Profile:
        bits = self._always | self.scopes.match(span.scope.name)
        for event in span.events:
            bits |= self.events.match(event.name)
        has_events = bool(span.events or span.logs)
        shape = (bits, has_events, tuple(attributes))
        profile = self._profiles.get(shape)
        if profile is None:
            bits |= self.keys.match_any(attributes)
            emitters = [emitter for number, emitter in enumerate(self._emitters) if bits >> number & 1]
            keys = Keys(attributes, self._unknown(attributes, bits))
            profile = Profile([*emitters, infer_emitter(keys, with_events=emitters == [STANDARD])], keys, has_events)
            weight = _PROFILE_WEIGHT + sum(len(key) + _KEY_WEIGHT for key in attributes)
            if self._weight + weight > _MAX_WEIGHT:
                self._profiles, self._weight = {}, 0
            if weight <= _MAX_WEIGHT:
                self._profiles[shape] = profile
                self._weight += weight
        return profile

    def _unknown(self, attributes: JsonObject, bits: int) -> list[str]:
        return [key for key in attributes if not (self._read_keys.match(key) & bits or key.startswith(TOOL_ATTRIBUTES))]


def _place_keys(emitter: Emitter) -> list[str]:
    return [key for place in emitter.places for key in [*place.input, *place.output]]


def _read_keys(emitter: Emitter) -> list[str]:
    """The standard emitter is consulted on all of `gen_ai.*`, where libraries also put names of their own."""
    facts = [source for sources in emitter.facts.values() for source in sources if isinstance(source, str)]
    claimed = otel_usage.COUNT_KEYS if emitter is STANDARD else emitter.keys
    return [*claimed, *_place_keys(emitter), *emitter.other_content, *facts, *emitter.usage_keys, *emitter.unit_keys]


BUILT_IN: Final = Registry(EMITTERS)
