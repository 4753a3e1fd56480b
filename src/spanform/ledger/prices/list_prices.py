"""Finding a model in the data bundled with `genai-prices`."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Final

from genai_prices.data import providers
from genai_prices.data_snapshot import find_provider_by_id
from genai_prices.types import Provider

from spanform.ledger.prices.tariff import Tariff
from spanform.model import SELF_HOSTED

# The conventions' provider names that the package does not recognise, or takes for another provider.
_PROVIDER_IDS: Final = {
    "azure.ai.openai": "azure",
    "azure.ai.inference": "azure",
    "az.ai.openai": "azure",
    "az.ai.inference": "azure",
    "azure_openai": "azure",
    "gcp.gen_ai": "google",
    "x_ai": "x-ai",
    "fireworks_ai": "fireworks",
}
# These names stand for an API that others speak too, or for a cloud that resells at about the maker's price. Any other
# provider that the data knows has prices of its own, and a model that is missing from them stays unpriced.
_SERVE_OTHERS: Final = frozenset({"openai", "anthropic", "aws", "azure", "google"})
_HOSTS: Final = ("cerebras", "cloudflare", "databricks", "fireworks")  # known by their models' names, yet not makers
# A model on one's own hardware does not cost what its maker charges.
_SELF_HOSTED: Final = frozenset(
    {SELF_HOSTED, "ollama", "ollama_chat", "vllm", "hosted_vllm", "lm_studio", "lmstudio", "llama.cpp", "llamafile"}
    | {"tgi", "sglang", "localai"}
)
_LOCAL_BUILD: Final = re.compile(r":(latest|[\d.x]+[bm])\b|\b(gguf|awq|gptq|mlx|q\d_\w+)\b")  # `deepseek-r1:7b`
# The data matches many names by how they begin, which would give these the price of the model that they came from.
_DERIVED: Final = re.compile(r"distil|^ft:|[.:-]ft[:-]|fine-?tun|\blora\b")
# Makers publish weights under their own name too. Those have their size in the name, or capitals.
_WEIGHTS: Final = re.compile(r"[A-Z]|[-x]\d+(\.\d+)?b\b")
# Bare names under which anyone may serve a model. Only a maker's own API has aliases such as `-latest`.
_OPEN_WEIGHTS: Final = re.compile(
    r"(?!.*-(latest|preview|turbo|highspeed|flashx|airx|plus|long)\b)"
    r"(gpt-oss|gemma|llama|qwen|phi-|glm-|kimi-k|minimax-(m|01)|deepseek-[rv]\d|c4ai-|command-[ar]|r1-1776"
    r"|mixtral|ministral|devstral|pixtral|mistral-(nemo|small)|(magistral|voxtral)-small|.*[-x]\d+(\.\d+)?b\b)"
)
_BEDROCK_PROFILE: Final = re.compile(r"(^|/)[a-z-]{2,6}\.[a-z0-9]+\.[a-z]")  # `global.anthropic.claude-…`


def find_tariff(provider: str, model: str, requested: str, tier: str | None, speed: str | None) -> Tariff | None:
    """The provider is in lower case. It may be empty, and so may the requested model."""
    # On Bedrock the price depends on the inference profile, which only the request names.
    is_profile = _BEDROCK_PROFILE.search(requested) and not _BEDROCK_PROFILE.search(model)
    for spelled in (requested, model) if is_profile else (model,):
        for seller, name in _sellers(provider, spelled):
            found = seller.find_model(name, all_providers=providers)
            if found and (not _DERIVED.search(name) or _DERIVED.search(found.id.lower())):
                return Tariff(seller, found, tier, speed)
    return None


def _sellers(provider: str, spelled: str) -> Iterator[tuple[Provider, str]]:
    """Whose price list may hold the model, and under which name, the best evidence first."""
    model = spelled.lower()
    prefix, _, rest = model.partition("/")
    if provider in _SELF_HOSTED or (rest and prefix in _SELF_HOSTED):
        return
    bare = model.rpartition("/")[2]  # `models/gemini-…`, a gateway's `vendor/model`, the end of an ARN
    named, routed = _provider(provider), _provider(prefix) if rest else None
    # `org/Model` names weights that anyone may serve, so only a provider that is known to serve them has their price.
    is_repository = "/" not in rest and bool(rest) and prefix != "models" and bool(_WEIGHTS.search(spelled))
    is_open = bool(_OPEN_WEIGHTS.match(bare))
    if named and not (is_open and named.id == "openai"):  # the data prices `gpt-oss`, which others serve, under OpenAI
        yield named, model
        if bare != model and not (is_repository and named.id == "openai"):
            yield named, bare
        if named.id not in _SERVE_OTHERS:
            return
    if _LOCAL_BUILD.search(model):
        return
    if routed and (routed.id in _HOSTS or not routed.model_match or not is_repository):  # `groq/llama-3.3-70b`
        yield routed, rest
    if is_repository:
        return
    makers = [maker for maker in providers if maker.id in _HOSTS or not is_open]
    for name in dict.fromkeys((model, bare)):
        yield from ((maker, name) for maker in makers if maker.model_match and maker.model_match.is_match(name))
    if "." in bare and (bedrock := _provider("aws")):  # `us.anthropic.claude-…`
        yield bedrock, bare
    if bare.startswith(("text-embedding-", "ft:gpt-")) and (openai := _provider("openai")):
        yield openai, bare


@lru_cache(256)
def _provider(name: str) -> Provider | None:
    return find_provider_by_id(providers, _PROVIDER_IDS.get(name, name))
