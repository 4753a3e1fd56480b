"""What a user can change about normalization."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache

from spanform.emitters.configured import UserSource
from spanform.emitters.precedence import EMITTERS
from spanform.ledger.prices.book import Price, PriceBook
from spanform.reading.registry import BUILT_IN, Registry


@dataclass(frozen=True, slots=True)
class CoreSettings:
    include: tuple[str, ...] = ()  # globs over service names; none means all
    exclude: tuple[str, ...] = ()
    observe: bool = False  # count everything, change nothing
    sources: tuple[UserSource, ...] = ()
    prices: tuple[Price, ...] = ()
    cache_write_name: str = "cache_creation"
    discounted_scopes: tuple[str, ...] = ()  # globs
    write_io: bool = False
    dimensions: tuple[str, ...] = ()

    def covers(self, service: str) -> bool:
        return (not self.include or matches(service, self.include)) and not matches(service, self.exclude)


def matches(name: str, globs: tuple[str, ...]) -> bool:
    return bool(globs) and any(fnmatchcase(name, glob) for glob in globs)


@lru_cache(8)
def registry_for(sources: tuple[UserSource, ...]) -> Registry:
    return Registry((*EMITTERS, *(source.emitter() for source in sources))) if sources else BUILT_IN


@lru_cache(8)
def price_book_for(prices: tuple[Price, ...]) -> PriceBook:
    return PriceBook(prices)
