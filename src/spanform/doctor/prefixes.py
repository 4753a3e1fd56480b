"""A long prefix that is sent again and again, and paid for in full each time."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Final
from zlib import crc32

from spanform.doctor.symptoms import Symptom, symptom_of, topic_of
from spanform.emitters.switches import switches_of
from spanform.genai_span import GenAiSpan
from spanform.jsontext import dumps
from spanform.ledger.prices.book import PriceBook
from spanform.model import NO_BILLING, Text, ToolResult, Usage

# Providers cache no prefix below this many tokens, and some models only larger ones.
_LEAST_TOKENS: Final = 1024
_LEAST_TOKENS_OF_SOME: Final = 4096
_SOME: Final = re.compile(r"(?i)haiku|opus|gemini.*pro")
_BYTES_PER_TOKEN: Final = 4  # about right for English, and too many for JSON and most other text: estimates stay low
_GROWTH: Final = 1.1  # of the lengths at which prefixes are compared


def uncached_prefix(reading: GenAiSpan, usage: Usage, prices: PriceBook) -> Symptom | None:
    """With digests of ever longer prefixes. Its size is the first one's tokens, its cost what caching them would save.

    A call that did read from the cache has a size of 0.
    """
    if usage.input_tokens < _LEAST_TOKENS:
        return None
    prompt = b"".join(_pieces(reading))
    least = _LEAST_TOKENS_OF_SOME if _SOME.search(usage.model or "") else _LEAST_TOKENS
    first = least * _BYTES_PER_TOKEN
    if len(prompt) < first:
        return None
    span = reading.span
    topic = topic_of("cache_unused", span, usage.model)._replace(scope="", version="")
    if usage.cache_read_tokens:
        return symptom_of(topic, span, digests=_digests(prompt[:first], first))
    switches = switches_of(span.scope.name, span.scope.version)
    if usage.cache_read_tokens is None and switches and switches.may_hide_cache:
        return None
    tokens = min(least, usage.input_tokens * first // len(prompt))
    usage = replace(usage, cache_write_tokens=None, billing=(usage.billing or NO_BILLING)._replace(cost=None))
    full = prices.cost(usage, span.start)
    cached = prices.cost(replace(usage, cache_read_tokens=tokens), span.start)
    if full is None or cached is None or cached >= full:  # the model has no cache, or none that is cheaper
        return None
    return symptom_of(topic, span, tokens, full - cached, _digests(prompt, first))


def shared_growth(ours: tuple[int, ...], theirs: tuple[int, ...]) -> float:
    """How many times longer than the first prefix the longest shared one is."""
    return _GROWTH ** (sum(a == b for a, b in zip(ours, theirs, strict=False)) - 1)


def _pieces(reading: GenAiSpan) -> Iterator[bytes]:
    """In the order in which providers cache them."""
    if reading.tool_definitions:
        yield dumps([[tool.name, tool.description, tool.input_schema] for tool in reading.tool_definitions])
    for message in reading.messages("input"):
        for part in message.parts:
            if isinstance(part, Text):
                yield part.text.encode(errors="replace")
            elif isinstance(part, ToolResult) and isinstance(part.output, str):
                yield part.output.encode(errors="replace")
            else:  # too dear to compare whole, so only something that differs where it does
                yield dumps(getattr(part, "id", None) or len(getattr(part, "content", "")))


def _digests(prompt: bytes, first: int) -> tuple[int, ...]:
    digests, digest, start, end = [], 0, 0, float(first)
    while end <= len(prompt):
        digest = crc32(prompt[start : int(end)], digest)
        digests.append(digest)
        start, end = int(end), end * _GROWTH
    return tuple(digests)
