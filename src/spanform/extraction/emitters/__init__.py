"""The emitters. A new one is one file and one line here. For a fact, the earlier emitter is asked first."""

from typing import Final

from spanform.extraction.emitters import (
    adk,
    ai_sdk,
    anthropic_sdk,
    claude_code,
    flue,
    generic,
    genkit,
    langfuse,
    langsmith,
    litellm,
    livekit,
    llama_index,
    logfire,
    logfire_agents,
    mlflow,
    openinference,
    openlit,
    openllmetry,
    otel,
    otel_contrib,
    pydantic_ai,
    strands,
)

STANDARD: Final = otel.EMITTER  # consulted on every span
EMITTERS: Final = (
    STANDARD,
    otel_contrib.EMITTER,
    langfuse.EMITTER,
    ai_sdk.EMITTER,
    openinference.EMITTER,
    llama_index.EMITTER,
    genkit.EMITTER,
    flue.EMITTER,
    adk.EMITTER,
    logfire.EMITTER,
    logfire_agents.EMITTER,
    livekit.EMITTER,
    mlflow.EMITTER,
    litellm.EMITTER,
    openllmetry.EMITTER,
    pydantic_ai.EMITTER,
    langsmith.EMITTER,
    openlit.EMITTER,
    strands.EMITTER,
    anthropic_sdk.EMITTER,
    claude_code.EMITTER,
    generic.EMITTER,
)
