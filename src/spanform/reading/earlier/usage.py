"""What an earlier pass of spanform settled. Its counts are corrected already, so no emitter's habits apply to them."""

from contextlib import suppress
from typing import Final, get_args

from spanform import names
from spanform.emitters.core.counts import count
from spanform.genai_span import Verdict
from spanform.jsontext import JsonObject
from spanform.model import Billing, CostSource, Usage
from spanform.usage.billing import from_words

_REPEATS: Final[tuple[Verdict, ...]] = ("duplicate", "discounted", "rollup", "unbilled")


def earlier_verdict(attributes: JsonObject) -> Verdict:
    codes = attributes.get(names.WARNINGS)
    noted = (verdict for verdict in _REPEATS if isinstance(codes, list) and f"usage.{verdict}" in codes)
    return "duplicate" if names.DUPLICATE_OF in attributes else next(noted, "counted")


def earlier_twin(attributes: JsonObject) -> bytes:
    with suppress(ValueError, TypeError):
        return bytes.fromhex(attributes.get(names.DUPLICATE_OF, ""))
    return b""


def earlier_usage(attributes: JsonObject, verdict: Verdict) -> Usage | None:
    prefix = names.USAGE if verdict == "counted" else names.AGGREGATED_USAGE

    def tokens(*spellings: str) -> int | None:
        return count(*[attributes.get(prefix + name) for name in spellings])

    asked, answered = tokens(names.INPUT_TOKENS), tokens(names.OUTPUT_TOKENS)
    if asked is None and answered is None:
        return None
    read, written = tokens(names.CACHE_READ_TOKENS), tokens(*names.CACHE_WRITE_TOKENS.values())
    return Usage(asked or 0, answered or 0, read, written, tokens(names.REASONING_TOKENS))


def earlier_cost_source(attributes: JsonObject) -> CostSource | None:
    source: CostSource | None = attributes.get(names.COST_SOURCE)
    return source if source in get_args(CostSource) else None


def earlier_billing(attributes: JsonObject) -> Billing | None:
    words = attributes.get(names.BILLING)
    return from_words(words) if isinstance(words, list) else None
