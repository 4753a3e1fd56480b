"""A span's inclusive usage: the totals of its first source, corrected at most once, and only on evidence."""

from dataclasses import dataclass
from typing import Final

from spanform.dialects.core.parts import tool_arguments
from spanform.emitters.by_shape.counts import counts_in
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import Counts, count, of_langchain, of_usage
from spanform.jsontext import Json
from spanform.model import Message, Usage
from spanform.reading.notes import Notes
from spanform.reading.registry import Profile
from spanform.usage.counts import ProviderUsage
from spanform.usage.responses import find_usage

_MAX_DEPTH: Final = 8


@dataclass(slots=True)
class Tokens:
    usage: Usage
    figures: set[int]  # every number that follows from the usage, and so is no news where it stands again

    def explain(self, value: Json, depth: int = 0) -> bool:
        """Whether a value holds nothing but these figures."""
        if value is None or type(value) is int:
            return value is None or value in self.figures
        if isinstance(value, dict):
            return depth < _MAX_DEPTH and all(self.explain(inner, depth + 1) for inner in value.values())
        if isinstance(value, str) and value.startswith("{"):  # JSON text, or a Python repr
            parsed = tool_arguments(value)[0]
            return isinstance(parsed, dict) and self.explain(parsed, depth)
        return count(value) in self.figures


def read_tokens(
    context: SpanContext, profile: Profile, responses: list[Json], answer: list[Message], notes: Notes
) -> Tokens | None:
    """`responses` are values that may be a provider's response. The usage names the provider whose response it was."""
    sources = [source for read in profile.counts if (source := read(context)) is not None]
    for source in sources:
        for code in source.warnings:
            notes.warn(code)
    billed = [(own, response) for response in responses if (own := find_usage(response)) is not None]
    sources += [of_usage(own.usage, []) for own, _ in billed]
    for holder in responses + [message.metadata for message in answer]:
        if isinstance(holder, dict) and (counts := of_langchain(holder.get("usage_metadata"))) is not None:
            sources.append(counts)
    counts = _merge(sources)
    if counts is None or (counts.cache_read is None and counts.reasoning is None):
        counts = _merge([*sources, *filter(None, map(counts_in, responses))])
    if counts is None:
        return None

    for emitter in profile.emitters:
        if emitter.mark_exclusive and not counts.is_inclusive:
            emitter.mark_exclusive(context, counts)
    stated = (counts.input or 0, counts.output or 0)
    usage = Usage(*stated, counts.cache_read, counts.cache_write, counts.reasoning, _provider(billed))
    if not counts.is_inclusive:
        _correct(notes, usage, counts, billed)
    tokens = Tokens(usage, figures_of(usage, stated))
    # Backends prefer a left-over count to ours, or add it on top.
    keys = [key for source in sources for key in source.keys] + profile.usage_keys
    notes.consume("usage", [key for key in keys if key in context.attributes and tokens.explain(context.json(key))])
    return tokens


def _provider(billed: list[tuple[ProviderUsage, Json]]) -> str | None:
    # JavaScript frameworks name their counts as Bedrock does, so those names alone say nothing of the provider.
    for own, response in billed:
        if own.usage.source != "bedrock" or "stopReason" in response:
            return own.usage.provider
    return None


def _merge(sources: list[Counts]) -> Counts | None:
    counts = next((source for source in sources if source.input is not None or source.output is not None), None)
    if counts is not None:
        for other in sources:
            if counts.cache_read is None:
                counts.cache_read = other.cache_read
            if counts.cache_write is None:
                counts.cache_write = other.cache_write
            if counts.reasoning is None:
                counts.reasoning = other.reasoning
            if counts.total is None and (other.input, other.output) == (counts.input, counts.output):
                counts.total = other.total
    return counts


def _correct(notes: Notes, usage: Usage, counts: Counts, billed: list[tuple[ProviderUsage, Json]]) -> None:
    stated_input, stated_output = usage.input_tokens, usage.output_tokens
    cache, reasoning = (counts.cache_read or 0) + (counts.cache_write or 0), counts.reasoning or 0
    surplus = (counts.total or 0) - stated_input - stated_output
    # Where the two counts are equal, a surplus of that size does not say which one is missing.
    both, one = surplus == cache + reasoning, cache != reasoning
    if counts.lacks_cache or cache > stated_input or both or (one and surplus == cache):
        usage.input_tokens += cache
    if counts.lacks_reasoning or reasoning > stated_output or both or (one and surplus == reasoning):
        usage.output_tokens += reasoning

    # The provider's own figures settle it either way, where the span's are one of the two.
    for (own, (base_input, base_output)), _ in billed:
        if base_input != own.input_tokens and stated_input in (base_input, own.input_tokens):
            usage.input_tokens = own.input_tokens
        if base_output != own.output_tokens and stated_output in (base_output, own.output_tokens):
            usage.output_tokens = own.output_tokens

    if usage.input_tokens != stated_input:
        notes.warn("usage.cache_added" if usage.input_tokens == stated_input + cache else "usage.input_corrected")
    if usage.output_tokens != stated_output:
        notes.warn("usage.reasoning_added")


def figures_of(usage: Usage, stated: tuple[int, int]) -> set[int]:
    read, write, reasoning = usage.cache_read_tokens or 0, usage.cache_write_tokens or 0, usage.reasoning_tokens or 0
    uncached, visible = usage.input_tokens - read - write, usage.output_tokens - reasoning
    totals = (usage.input_tokens + usage.output_tokens, sum(stated), uncached + usage.output_tokens)
    return {0, usage.input_tokens, usage.output_tokens, read, write, reasoning, uncached, visible, *stated, *totals}
