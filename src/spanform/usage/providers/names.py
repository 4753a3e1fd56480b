"""Providers under the names that the GenAI conventions give them."""

import re
from typing import Final

_SPELLINGS: Final = {
    "aws.bedrock": ("aws", "bedrock", "amazon-bedrock", "aws_bedrock", "amazon_bedrock", "bedrock_converse"),
    "gcp.gemini": ("gemini", "google", "google.generative-ai", "google-gla", "google_genai", "googleai"),
    "gcp.vertex_ai": ("vertex_ai", "vertexai", "google-vertex", "google_vertexai"),
    "azure.ai.openai": ("az.ai.openai", "azure", "azure.chat", "azure.responses"),
    "azure.ai.inference": ("az.ai.inference",),
    "mistral_ai": ("mistral", "mistralai"),
    "x_ai": ("xai",),
}
_BY_SPELLING: Final = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}
# These stand for any dotted suffix, as in `openai.responses`.
_FAMILIES: Final = {
    "openai.": "openai",
    "anthropic.": "anthropic",
    "google.vertex.": "gcp.vertex_ai",
    "mistral.": "mistral_ai",
    "xai.": "x_ai",
}
_MODEL_MAKERS: Final = {"gpt-": "openai", "claude-": "anthropic", "gemini-": "gcp.gemini"}
# Frameworks write the provider before its model. `openai/gpt-oss` is the name of weights that anyone may serve.
_OWN_PREFIX: Final = re.compile(r"\A(openai/(?=gpt-(?!oss))|anthropic/(?=claude-)|gemini/(?=gemini-))")
_BEDROCK_MODEL: Final = re.compile(
    r"arn:aws[\w-]*:bedrock:|([a-z-]{2,6}\.)?(anthropic|amazon|meta|mistral|cohere|ai21|deepseek|openai|qwen|writer)\.[a-z]"
)


def provider_name(spelling: str) -> str:
    name = spelling.lower()
    if "." in name:
        for prefix, family in _FAMILIES.items():
            if f"{name}.".startswith(prefix):
                return family
    return _BY_SPELLING.get(name, name)


def provider_of_model(model: str) -> str | None:
    if _BEDROCK_MODEL.match(model):
        return "aws.bedrock"
    model = _OWN_PREFIX.sub("", model)
    return next((maker for prefix, maker in _MODEL_MAKERS.items() if model.startswith(prefix)), None)
