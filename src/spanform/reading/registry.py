"""Finding the few rules that have something to say about a span, by look-up and not by trying each."""

from collections.abc import Iterable
from typing import Final

from spanform.emitters.core.emitter import Emitter, Fact, FactSource, Link
from spanform.emitters.core.keys import Keys
from spanform.emitters.core.patterns import Patterns
from spanform.emitters.precedence import EMITTERS, STANDARD
from spanform.jsontext import JsonObject
from spanform.model import Side
from spanform.otlp.span import Span

_OUR_CONTENT: Final = ("spanform.input.extra", "spanform.output.extra", "spanform.io", "spanform.original.*")
# Keys come from users' spans, so the remembered profiles are bounded by their weight: about a tenth of their bytes.
_MAX_WEIGHT: Final = 2_000_000
_PROFILE_WEIGHT: Final = 1_000
_KEY_WEIGHT: Final = 30


class Profile:
    """The rules of some emitters that can apply to a span with these keys, merged and in order."""

    def __init__(self, emitters: list[Emitter], keys: Keys, has_events: bool) -> None:
        self.emitters = emitters
        self.keys = keys
        links = sorted([(link, e.name) for e in emitters for link in e.links], key=lambda pair: pair[0].rank)
        self.links: dict[Side, list[tuple[Link, str]]] = {
            "input": [(link, name) for link, name in links if _may_find(link, link.input, keys, has_events)],
            "output": [(link, name) for link, name in links if _may_find(link, link.output, keys, has_events)],
        }
        kinds = sorted([(rank, rule, e.name) for e in emitters for rank, rule in e.kinds], key=lambda rule: rule[0])
        self.kinds = [(rule, name) for _, rule, name in kinds]
        self.counts = [read for _, read in sorted([rule for e in emitters for rule in e.counts], key=lambda r: r[0])]
        self.repairs = [emitter.repair for emitter in emitters if emitter.repair]
        self.facts: dict[Fact, list[FactSource]] = {}
        for emitter in emitters:
            for fact, sources in emitter.facts.items():
                for source in sources:
                    if not isinstance(source, str) or keys.has(source):
                        self.facts.setdefault(fact, []).append(source)


def _may_find(link: Link, patterns: tuple[str, ...], keys: Keys, has_events: bool) -> bool:
    if link.input or link.output:
        return any(keys.has(pattern) for pattern in patterns)
    return has_events or not link.in_events


class Registry:
    def __init__(self, emitters: Iterable[Emitter]) -> None:
        self._emitters = tuple(emitters)
        self._always = 1 << self._emitters.index(STANDARD)
        self.scopes = Patterns([emitter.scopes for emitter in self._emitters])
        self.keys = Patterns([[*emitter.keys, *_link_keys(emitter)] for emitter in self._emitters])
        self.events = Patterns([emitter.events for emitter in self._emitters])
        content = [key for emitter in self._emitters for key in [*_link_keys(emitter), *emitter.other_content]]
        self.content_keys = Patterns([[*content, *_OUR_CONTENT]])
        self._profiles: dict[tuple[int, bool, tuple[str, ...]], Profile] = {}
        self._weight = 0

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
            profile = Profile(emitters, Keys(attributes), has_events)
            weight = _PROFILE_WEIGHT + sum(len(key) + _KEY_WEIGHT for key in attributes)
            if self._weight + weight > _MAX_WEIGHT:
                self._profiles, self._weight = {}, 0
            if weight <= _MAX_WEIGHT:
                self._profiles[shape] = profile
                self._weight += weight
        return profile


def _link_keys(emitter: Emitter) -> list[str]:
    return [key for link in emitter.links for key in [*link.input, *link.output]]


BUILT_IN: Final = Registry(EMITTERS)
