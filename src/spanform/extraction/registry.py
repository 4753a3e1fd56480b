"""Finding the few emitters that have something to say about a span, by look-up and not by trying each."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Final

from spanform.extraction.emitter import Emitter, Fact, FactSource
from spanform.extraction.emitters import EMITTERS, STANDARD
from spanform.extraction.patterns import Patterns
from spanform.otlp.span import Span

_OUR_CONTENT: Final = ("spanform.input.extra", "spanform.output.extra", "spanform.io", "spanform.original.*")


class Profile:
    """The rules of some emitters, merged and in order."""

    def __init__(self, emitters: list[Emitter]) -> None:
        self.emitters = emitters
        self.links = sorted(((link, e.name) for e in emitters for link in e.links), key=lambda pair: pair[0].rank)
        kinds = sorted(((rank, rule, e.name) for e in emitters for rank, rule in e.kinds), key=lambda rule: rule[0])
        self.kinds = [(rule, name) for _, rule, name in kinds]
        self.counts = [read for _, read in sorted((rule for e in emitters for rule in e.counts), key=lambda r: r[0])]
        self.facts: dict[Fact, list[FactSource]] = {}
        for emitter in emitters:
            for fact, sources in emitter.facts.items():
                self.facts.setdefault(fact, []).extend(sources)


class Registry:
    def __init__(self, emitters: Iterable[Emitter]) -> None:
        self._emitters = tuple(emitters)
        self._always = 1 << self._emitters.index(STANDARD)
        self.scopes = Patterns(emitter.scopes for emitter in self._emitters)
        self.keys = Patterns((*emitter.keys, *_link_keys(emitter)) for emitter in self._emitters)
        self.events = Patterns(emitter.events for emitter in self._emitters)
        content = [key for emitter in self._emitters for key in (*_link_keys(emitter), *emitter.other_content)]
        self.content_keys = Patterns([(*content, *_OUR_CONTENT)])
        self._profile = lru_cache(256)(self._build_profile)

    def profile(self, span: Span) -> Profile:
        bits = self._always | self.scopes.match(span.scope.name) | self.keys.match_any(span.attributes)
        for event in span.events:
            bits |= self.events.match(event.name)
        return self._profile(bits)

    def _build_profile(self, bits: int) -> Profile:
        return Profile([emitter for number, emitter in enumerate(self._emitters) if bits >> number & 1])


def _link_keys(emitter: Emitter) -> list[str]:
    return [key for link in emitter.links for key in (*link.input, *link.output)]


BUILT_IN: Final = Registry(EMITTERS)
