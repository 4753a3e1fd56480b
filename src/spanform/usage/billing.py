"""What a provider's response says about its price, beyond the five counts. Units have the names of `genai-prices`."""

import math
import re
from collections.abc import Iterator
from typing import Final

from spanform.dialects.core.fields import dig, double, first
from spanform.jsontext import Json, JsonObject
from spanform.model import Billing

_INPUT_DETAILS: Final[JsonObject] = {
    "audio_tokens": "input_audio_tokens",
    "image_tokens": "input_image_tokens",
    "video_tokens": "input_video_tokens",
    "cached_tokens_details": {"audio_tokens": "cache_audio_read_tokens", "image_tokens": "cache_image_read_tokens"},
    "audio": "input_audio_tokens",  # this and the next are LangChain's
    "ephemeral_1h_input_tokens": "cache_write_1h_tokens",
}
_OUTPUT_DETAILS: Final[JsonObject] = {
    "audio_tokens": "output_audio_tokens",
    "image_tokens": "output_image_tokens",
    "audio": "output_audio_tokens",
}
# A usage object of any provider, with the unit in the place of each figure.
_UNITS: Final[JsonObject] = {
    **dict.fromkeys(("prompt_tokens_details", "input_tokens_details", "input_token_details"), _INPUT_DETAILS),
    **dict.fromkeys(("completion_tokens_details", "output_tokens_details", "output_token_details"), _OUTPUT_DETAILS),
    "cache_creation": {"ephemeral_1h_input_tokens": "cache_write_1h_tokens"},
    "server_tool_use": {"web_search_requests": "web_searches"},
    "num_search_queries": "web_searches",
    "seconds": "input_audio_seconds",
    "prompt_audio_seconds": "input_audio_seconds",
    "billable_audio_seconds": "audio_seconds",
    "input_text_messages": "input_text_messages",
    "pages_processed": "input_document_pages",
}
# Gemini lists its tokens by modality, and bills the pages of a document as images.
_BY_MODALITY: Final = {
    **dict.fromkeys(("promptTokensDetails", "prompt_tokens_details"), "input_{}_tokens"),
    **dict.fromkeys(("toolUsePromptTokensDetails", "tool_use_prompt_tokens_details"), "input_{}_tokens"),
    **dict.fromkeys(("cacheTokensDetails", "cache_tokens_details"), "cache_{}_read_tokens"),
    **dict.fromkeys(("candidatesTokensDetails", "candidates_tokens_details"), "output_{}_tokens"),
}
_MODALITIES: Final = {"AUDIO": "audio", "IMAGE": "image", "DOCUMENT": "image", "VIDEO": "video"}
_USAGE_FIELDS: Final = ("usage", "usageMetadata", "usage_metadata", "usage_info")
_TIER_FIELDS: Final = ("service_tier", "serviceTier", "trafficType", "traffic_type")
_TIER_SPELLINGS: Final = {"standard": "default", "standard_only": "default", "on_demand": "default"}
_WORD: Final = re.compile(r"[a-z0-9_-]{1,40}")
_TICKS_PER_DOLLAR: Final = 10**10
_LARGEST: Final = 2**53


def billing_of(response: JsonObject) -> Billing | None:
    usage = first(response, *_USAGE_FIELDS)
    usage = usage if isinstance(usage, dict) else {}
    units: dict[str, float] = {}
    for unit, figure in _figures(usage, _UNITS):
        units[unit] = units.get(unit, 0) + figure
    if "input_document_pages" in units and response.get("document_annotation"):
        units["input_annotated_document_pages"] = units["input_document_pages"]
    if not usage and "text" in response and (seconds := amount(response.get("duration"))):  # a verbose transcript
        units["input_audio_seconds"] = seconds
    if "candidates" in response and (searches := _grounding_queries(response["candidates"])):
        units["web_searches"] = searches
    tier = tier_of(response) or tier_of(usage)
    billing = Billing(units, tier, word(usage.get("speed")), cost=_billed(usage))
    return billing if units or tier or billing.speed or billing.cost is not None else None


def to_words(billing: Billing) -> list[str]:
    """Such as `service_tier=flex`. The requested model and the cost have attributes of their own."""
    tier = None if billing.service_tier == "default" else billing.service_tier
    units = {name: int(figure) if figure == int(figure) else figure for name, figure in billing.units.items()}
    named = {"service_tier": tier, "speed": billing.speed, "seller": billing.seller, **units}
    return [f"{name}={value}" for name, value in named.items() if value]


def from_words(words: list[Json]) -> Billing:
    named = dict(each.split("=", 1) for each in words if isinstance(each, str) and "=" in each)
    settings = [word(named.pop(name, None)) for name in ("service_tier", "speed", "seller")]
    units = {unit: figure for unit, text in named.items() if word(unit) and (figure := amount(double(text)))}
    return Billing(units, settings[0], settings[1], settings[2])


def tier_of(fields: JsonObject) -> str | None:
    """The service tier in a request, a response or its usage."""
    stated = first(fields, *_TIER_FIELDS)
    return tier_name(stated.get("type") if isinstance(stated, dict) else stated)  # an object, for Bedrock


def tier_name(stated: Json) -> str | None:
    name = word(stated)
    if name is None or name == "auto":  # it leaves the choice to the provider
        return None
    return _TIER_SPELLINGS.get(name) or name.removeprefix("on_demand_")


def word(value: Json) -> str | None:
    """Anything longer is not a setting, and must not travel with a value that is taken to hold no content."""
    return value.lower() if isinstance(value, str) and _WORD.fullmatch(value.lower()) else None


def amount(value: Json) -> float | None:
    if type(value) is int or (type(value) is float and math.isfinite(value)):
        return value if 0 <= value <= _LARGEST else None
    return None


def _figures(usage: JsonObject, units: JsonObject) -> Iterator[tuple[str, float]]:
    for name, value in usage.items():
        if not value:
            continue
        if isinstance(value, list):
            yield from _listed(name, value)
        elif (unit := units.get(name)) is None:
            continue
        elif isinstance(unit, dict):
            if isinstance(value, dict):
                yield from _figures(value, unit)
        elif figure := amount(value):
            yield unit, figure


def _listed(name: str, items: list[Json]) -> Iterator[tuple[str, float]]:
    for item in items:
        if not isinstance(item, dict):
            continue
        if name == "cacheDetails" and item.get("ttl") == "1h" and (written := amount(item.get("inputTokens"))):
            yield "cache_write_1h_tokens", written
        modality = _MODALITIES.get(str(item.get("modality")))
        if name in _BY_MODALITY and modality and (tokens := amount(first(item, "tokenCount", "token_count"))):
            yield _BY_MODALITY[name].format(modality), tokens


def _grounding_queries(candidates: Json) -> int:
    candidate = candidates[0] if isinstance(candidates, list) and candidates else None
    queries = dig(candidate, "groundingMetadata", "webSearchQueries") or dig(
        candidate, "grounding_metadata", "web_search_queries"
    )
    return sum(map(bool, queries)) if isinstance(queries, list) else 0


def _billed(usage: JsonObject) -> float | None:
    if ticks := amount(usage.get("cost_in_usd_ticks")):  # xAI
        return ticks / _TICKS_PER_DOLLAR
    stated = usage.get("cost")
    cost = amount(stated.get("total_cost") if isinstance(stated, dict) else stated)  # Perplexity, OpenRouter
    if cost is not None and usage.get("is_byok") is True:
        # With the caller's own key, OpenRouter charges only its fee, and the provider sends a bill of its own.
        upstream = amount(dig(usage, "cost_details", "upstream_inference_cost"))
        return None if upstream is None else cost + upstream
    return cost
