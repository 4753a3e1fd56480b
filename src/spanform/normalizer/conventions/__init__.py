"""The dialects, in the order in which they are asked. A new one is one file and one line here."""

from typing import Final

from spanform.normalizer.conventions import (
    agno,
    ai_sdk,
    anthropic,
    bedrock,
    gemini,
    generic,
    genkit,
    koog,
    langchain,
    openai,
    openinference,
    otel,
    pydantic_ai,
    semantic_kernel,
    traceloop,
)

GENERIC: Final = generic.CONVENTION
CONVENTIONS: Final = (
    GENERIC,
    openai.CONVENTION,
    anthropic.CONVENTION,
    gemini.CONVENTION,
    langchain.CONVENTION,
    ai_sdk.CONVENTION,
    otel.CONVENTION,
    pydantic_ai.CONVENTION,
    semantic_kernel.CONVENTION,
    agno.CONVENTION,
    bedrock.CONVENTION,
    openinference.CONVENTION,
    traceloop.CONVENTION,
    genkit.CONVENTION,
    koog.CONVENTION,
)
