"""Anthropic Messages. Its input figure leaves out what was read from or written to the cache."""

from spanform.dialects.core.fields import dig
from spanform.jsontext import JsonObject
from spanform.model import Usage
from spanform.usage.counts import ProviderUsage, count, has_pair, model_name, required_count

_CACHE_READ = ("usage", "cache_read_input_tokens")
_CACHE_WRITE = ("usage", "cache_creation_input_tokens")
_THINKING = ("usage", "output_tokens_details", "thinking_tokens")


def is_message(response: JsonObject) -> bool:
    return response.get("type") in ("message", "message_start") and has_pair(_unnested(response))


def has_own_counts(response: JsonObject) -> bool:
    return has_pair(response) and any(
        dig(response, *path) is not None for path in (_CACHE_READ, _CACHE_WRITE, _THINKING)
    )


def read(response: JsonObject) -> ProviderUsage:
    response = _unnested(response)
    uncached = required_count(response, "usage", "input_tokens")
    cache_read, cache_write = count(response, *_CACHE_READ), count(response, *_CACHE_WRITE)
    usage = Usage(
        input_tokens=uncached + (cache_read or 0) + (cache_write or 0),
        output_tokens=required_count(response, "usage", "output_tokens"),
        cache_read_tokens=cache_read,
        cache_write_tokens=cache_write,
        reasoning_tokens=count(response, *_THINKING),
        provider="anthropic",
        model=model_name(response, "model"),
        operation="chat",
        source="anthropic",
    )
    return ProviderUsage(usage, (uncached, usage.output_tokens))


def _unnested(response: JsonObject) -> JsonObject:
    """The first event of a stream has its usage and model under `message`."""
    if response.get("type") != "message_start":
        return response
    return {key: response.get(key) or dig(response, "message", key) for key in ("usage", "model")}
