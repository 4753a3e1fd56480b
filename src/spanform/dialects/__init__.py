"""The dialects, in the order in which they are asked. A new one is one file and one line here."""

from typing import Final

from spanform.dialects import (
    agno,
    ai_sdk,
    anthropic,
    bedrock,
    gemini,
    generic,
    genkit,
    haystack,
    koog,
    langchain,
    openai,
    openinference,
    otel,
    pydantic_ai,
    semantic_kernel,
    traceloop,
)

GENERIC: Final = generic.DIALECT
DIALECTS: Final = (
    GENERIC,
    openai.DIALECT,
    anthropic.DIALECT,
    gemini.DIALECT,
    langchain.DIALECT,
    ai_sdk.DIALECT,
    otel.DIALECT,
    pydantic_ai.DIALECT,
    semantic_kernel.DIALECT,
    agno.DIALECT,
    bedrock.DIALECT,
    openinference.DIALECT,
    traceloop.DIALECT,
    genkit.DIALECT,
    koog.DIALECT,
    haystack.DIALECT,
)
