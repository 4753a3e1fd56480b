"""Who is asked first. A new emitter is one file, and a line in each list here to which it has something to add."""

from typing import Final

from spanform.emitters import (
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
    otel_events,
    others,
    pydantic_ai,
    smolagents,
    strands,
)

# The first place that has the input wins it, and likewise the output. A user's own sources come before all of these.
# In the main, an emitter's own keys come before the shared ones, since its copy there is the fuller.
CONTENT: Final = (
    otel.RETRIEVAL,
    langfuse.OBSERVATION,
    genkit.ACTION,
    ai_sdk.EXCHANGE,
    ai_sdk.TOOL_CALL,
    flue.VALUES,
    strands.TOOL_EVENTS,
    otel_events.DETAILS_EVENT,
    otel_events.MESSAGE_EVENTS,
    otel_events.EARLY_EVENTS,
    adk.VALUES,
    logfire.AGENT_RUN,
    livekit.VALUES,
    logfire_agents.EXCHANGE,
    logfire.EVENT_LIST,
    mlflow.VALUES,
    openllmetry.ENTITY,
    openinference.DOCUMENTS,
    openinference.VALUES,
    generic.VALUES,
    pydantic_ai.AGENT_RUN,
    pydantic_ai.TOOL_CALL,
    otel.PROMPT,
    litellm.WHOLE_ANSWER,
    openllmetry.DOTTED_MESSAGES,
    openinference.DOTTED_MESSAGES,
    otel.MESSAGES,
    logfire.EXCHANGE,
    otel.TOOL_CALL,
    otel.SYSTEM_INSTRUCTIONS,
    mlflow.INSTRUCTIONS,
    mlflow.STREAM,
)

# An opaque value that is no conversation, such as an `input.value` of `{"args": []}`, gives way to these.
MESSAGE_LISTS: Final = (openllmetry.DOTTED_MESSAGES, openinference.DOTTED_MESSAGES, otel.MESSAGES)

# The first rule that has an answer gives the kind: exceptions, then what an emitter states, then guesses.
KINDS: Final = (
    adk.kind,
    langfuse.kind,
    llama_index.kind,
    openinference.kind,
    otel.kind_by_operation,
    mlflow.kind,
    langsmith.kind,
    genkit.kind,
    ai_sdk.kind,
    logfire_agents.kind,
    otel.kind_by_tool,
    flue.kind,
    livekit.kind,
    openllmetry.kind,
    otel.kind_by_model,
)

# The first source with an input or output count gives the totals. Later ones add the break-outs that it lacks.
COUNTS: Final = (
    langfuse.EMITTER,
    genkit.EMITTER,
    otel.EMITTER,
    mlflow.EMITTER,
    ai_sdk.EMITTER,
    litellm.EMITTER,
    langsmith.EMITTER,
    claude_code.EMITTER,
)

STANDARD: Final = otel.EMITTER  # consulted on every span
# All of them, in the order in which they are asked for a fact or a parameter.
EMITTERS: Final = (
    STANDARD,
    otel_contrib.EMITTER,
    langfuse.EMITTER,
    ai_sdk.EMITTER,
    openinference.EMITTER,
    llama_index.EMITTER,
    smolagents.EMITTER,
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
    others.EMITTER,
    generic.EMITTER,
)
