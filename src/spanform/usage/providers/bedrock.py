"""Amazon Bedrock Converse. Its input figure leaves out what was read from or written to the cache."""

from spanform.dialects.core.fields import dig
from spanform.jsontext import JsonObject
from spanform.model import Usage
from spanform.usage.counts import ProviderUsage, count, model_name, required_count


def has_counts(response: JsonObject) -> bool:
    return dig(response, "usage", "inputTokens") is not None and dig(response, "usage", "outputTokens") is not None


def read(response: JsonObject) -> ProviderUsage:
    uncached = required_count(response, "usage", "inputTokens")
    cache_read = count(response, "usage", "cacheReadInputTokens")
    cache_write = count(response, "usage", "cacheWriteInputTokens")
    usage = Usage(
        input_tokens=uncached + (cache_read or 0) + (cache_write or 0),
        output_tokens=required_count(response, "usage", "outputTokens"),
        cache_read_tokens=cache_read,
        cache_write_tokens=cache_write,
        provider="aws.bedrock",
        model=model_name(response, "modelId", "model"),
        operation="chat",
        source="bedrock",
    )
    return ProviderUsage(usage, (uncached, usage.output_tokens))
