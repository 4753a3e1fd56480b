"""The attributes that spanform writes."""

from typing import Final

from spanform.model import Side

# The OpenTelemetry GenAI conventions
OPERATION: Final = "gen_ai.operation.name"
PROVIDER: Final = "gen_ai.provider.name"
REQUEST: Final = "gen_ai.request."  # and a parameter's name
REQUEST_MODEL: Final = "gen_ai.request.model"
RESPONSE_MODEL: Final = "gen_ai.response.model"
RESPONSE_ID: Final = "gen_ai.response.id"
FINISH_REASONS: Final = "gen_ai.response.finish_reasons"
TIME_TO_FIRST_CHUNK: Final = "gen_ai.response.time_to_first_chunk"
ERROR_TYPE: Final = "error.type"
CONVERSATION_ID: Final = "gen_ai.conversation.id"
AGENT_NAME: Final = "gen_ai.agent.name"
WORKFLOW_NAME: Final = "gen_ai.workflow.name"
TOOL_NAME: Final = "gen_ai.tool.name"
TOOL_DESCRIPTION: Final = "gen_ai.tool.description"
TOOL_CALL_ID: Final = "gen_ai.tool.call.id"
TOOL_DEFINITIONS: Final = "gen_ai.tool.definitions"
MESSAGES: Final[dict[Side, str]] = {"input": "gen_ai.input.messages", "output": "gen_ai.output.messages"}
TOOL_VALUES: Final[dict[Side, str]] = {"input": "gen_ai.tool.call.arguments", "output": "gen_ai.tool.call.result"}
RETRIEVAL_VALUES: Final[dict[Side, str]] = {
    "input": "gen_ai.retrieval.query.text",
    "output": "gen_ai.retrieval.documents",
}

# Tokens that add up to the bill, and tokens that only repeat those of other spans. Each is followed by a count's name.
USAGE: Final = "gen_ai.usage."
AGGREGATED_USAGE: Final = "gen_ai.aggregated_usage."
INPUT_TOKENS: Final = "input_tokens"
OUTPUT_TOKENS: Final = "output_tokens"
CACHE_READ_TOKENS: Final = "cache_read.input_tokens"
CACHE_WRITE_TOKENS: Final = {name: f"{name}.input_tokens" for name in ("cache_creation", "cache_write")}
REASONING_TOKENS: Final = "reasoning.output_tokens"
COST: Final = "cost"

# Our own
SOURCE: Final = "spanform.source"
WARNINGS: Final = "spanform.warnings"
DUPLICATE_OF: Final = "spanform.duplicate_of"
EXTRA: Final[dict[Side, str]] = {"input": "spanform.input.extra", "output": "spanform.output.extra"}
TOOL_CALLS: Final = "spanform.tool_calls"
CONTENT_DRAW: Final = "spanform.content_draw"
IO: Final = "spanform.io"
ORIGINAL: Final = "spanform.original."  # and the key whose value had to make way
