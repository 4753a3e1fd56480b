"""OpenAI Chat Completions, Responses and embeddings. The totals already include cache and reasoning."""

from spanform.dialects.core.fields import dig
from spanform.jsontext import JsonObject
from spanform.model import Usage
from spanform.usage.counts import ProviderUsage, count, has_pair, model_name, required_count


def is_response(response: JsonObject) -> bool:
    return response.get("object") == "response" and has_pair(response)


def has_response_details(response: JsonObject) -> bool:
    return has_pair(response) and _has_either(response, "input_tokens_details", "output_tokens_details")


def has_chat_counts(response: JsonObject) -> bool:
    return _has_either(response, "prompt_tokens", "completion_tokens")


def read(response: JsonObject) -> ProviderUsage:
    return read_chat(response) if has_chat_counts(response) else read_response(response)


def read_chat(response: JsonObject) -> ProviderUsage:
    return _read(response, "prompt_tokens", "completion_tokens")


def read_response(response: JsonObject) -> ProviderUsage:
    return _read(response, "input_tokens", "output_tokens")


def _has_either(response: JsonObject, first: str, second: str) -> bool:
    return dig(response, "usage", first) is not None or dig(response, "usage", second) is not None


def _read(response: JsonObject, input_key: str, output_key: str) -> ProviderUsage:
    embeddings = response.get("object") == "list"
    usage = Usage(
        input_tokens=required_count(response, "usage", input_key),
        output_tokens=0 if embeddings else required_count(response, "usage", output_key),
        cache_read_tokens=count(response, "usage", f"{input_key}_details", "cached_tokens"),
        cache_write_tokens=count(response, "usage", f"{input_key}_details", "cache_write_tokens"),
        reasoning_tokens=count(response, "usage", f"{output_key}_details", "reasoning_tokens"),
        provider="openai",
        model=model_name(response, "model"),
        operation="embeddings" if embeddings else "chat",
        source="openai",
    )
    return ProviderUsage(usage, (usage.input_tokens, usage.output_tokens))
