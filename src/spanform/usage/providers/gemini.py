"""Gemini. Its prompt figure includes the cache; tool results and thoughts are counted apart, and zeros are left out."""

from spanform.jsontext import JsonObject
from spanform.model import Usage
from spanform.usage.counts import ProviderUsage, count, model_name
from spanform.usage.errors import InvalidCountError


def has_metadata(response: JsonObject) -> bool:
    return isinstance(response.get("usageMetadata"), dict) or isinstance(response.get("usage_metadata"), dict)


def read(response: JsonObject) -> ProviderUsage:
    metadata = "usageMetadata" if isinstance(response.get("usageMetadata"), dict) else "usage_metadata"

    def either(api_name: str, python_sdk_name: str) -> int | None:
        value = count(response, metadata, api_name)
        return count(response, metadata, python_sdk_name) if value is None else value

    prompt = either("promptTokenCount", "prompt_token_count")
    if prompt is None:
        raise InvalidCountError("usageMetadata.promptTokenCount is missing")
    input_tokens = prompt + (either("toolUsePromptTokenCount", "tool_use_prompt_token_count") or 0)
    candidates = either("candidatesTokenCount", "candidates_token_count") or 0
    thoughts = either("thoughtsTokenCount", "thoughts_token_count")
    # Where the total adds up without the thoughts, they are inside the candidates already.
    thoughts_inside = either("totalTokenCount", "total_token_count") == input_tokens + candidates
    usage = Usage(
        input_tokens=input_tokens,
        output_tokens=candidates if thoughts_inside else candidates + (thoughts or 0),
        cache_read_tokens=either("cachedContentTokenCount", "cached_content_token_count"),
        reasoning_tokens=thoughts,
        provider="gcp.gemini",
        model=model_name(response, "modelVersion", "model_version", "model"),
        operation="chat",
        source="gemini",
    )
    return ProviderUsage(usage, (prompt, candidates))
