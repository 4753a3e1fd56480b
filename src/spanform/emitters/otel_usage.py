"""Token counts under the conventions' names, and under the many other spellings that emitters give them there."""

from typing import Final

from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import Counts, count
from spanform.emitters.core.keys import Keys
from spanform.emitters.openinference import TOKEN_COUNT
from spanform.emitters.openllmetry import TOTAL_TOKENS

# Every spelling of each count, in order of preference. They follow `gen_ai.usage.` or OpenInference's prefix.
_SPELLINGS: Final = (
    ("prompt_tokens", "input_tokens", "prompt"),
    ("completion_tokens", "output_tokens", "completion"),
    ("total_tokens", "total"),
    (
        *("cache_read.input_tokens", "cache_read_input_tokens", "cache_read_tokens", "details.cache_read_tokens"),
        *("details.cache_read_input_tokens", "prompt_details.cache_read", "input_cached_tokens", "cached_tokens"),
        *("input_tokens.cached", "details.cached_content_tokens"),
    ),
    (
        *(
            "cache_creation.input_tokens",
            "cache_creation_input_tokens",
            "cache_write_tokens",
            "details.cache_write_tokens",
        ),
        *("details.cache_creation_input_tokens", "prompt_details.cache_write", "input_cache_creation"),
        *("cache_write.input_tokens", "cache_write_input_tokens", "cache_creation_tokens", "input_tokens.cache_write"),
    ),
    (
        *("reasoning.output_tokens", "completion_details.reasoning", "reasoning_tokens", "details.reasoning_tokens"),
        *("details.thoughts_tokens", "experimental.reasoning_tokens", "output_tokens.reasoning"),
    ),
)
_COUNT_KEYS: Final = [
    [prefix + name for name in names for prefix in ("gen_ai.usage.", TOKEN_COUNT)] for names in _SPELLINGS
]
_COUNT_KEYS[2].append(TOTAL_TOKENS)
_SLOTS: Final = {key: (slot, rank) for slot, keys in enumerate(_COUNT_KEYS) for rank, key in enumerate(keys)}
_MEDIA_SPELLINGS: Final = {
    "input_{}_tokens": (
        *("gen_ai.usage.{}.input_tokens", TOKEN_COUNT + "prompt_details.{}"),
        *("gen_ai.usage.details.input_{}_tokens", "gen_ai.usage.details.{}_prompt_tokens"),
    ),
    "output_{}_tokens": (
        *("gen_ai.usage.{}.output_tokens", TOKEN_COUNT + "completion_details.{}"),
        *("gen_ai.usage.details.output_{}_tokens", "gen_ai.usage.details.{}_candidates_tokens"),
    ),
    "cache_{}_read_tokens": (
        *("gen_ai.usage.{}.cache_read.input_tokens", "gen_ai.usage.details.cache_{}_read_tokens"),
        "gen_ai.usage.details.{}_cache_tokens",
    ),
}
UNIT_KEYS: Final = {
    key.format(media): unit.format(media)
    for media in ("audio", "image", "video")
    for unit, keys in _MEDIA_SPELLINGS.items()
    for key in keys
}
COUNT_KEYS: Final = tuple(_SLOTS)


def _count_keys(keys: Keys, _: str) -> list[str]:
    return sorted(_SLOTS.keys() & keys.names, key=_SLOTS.__getitem__)


def read_counts(context: SpanContext) -> Counts | None:
    keys = context.keys.derive(_count_keys)
    if not keys:
        return None
    values: list[int | None] = [None] * len(_COUNT_KEYS)
    warnings: list[str] = []
    for key in keys:
        slot, value = _SLOTS[key][0], count(context.attributes[key])
        if value is None:
            warnings.append("usage.unreadable")
        elif values[slot] is None:
            values[slot] = value
    return Counts(values[0], values[1], values[2], values[3], values[4], values[5], keys=keys, warnings=warnings)
