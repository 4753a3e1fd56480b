"""The attributes that spanform writes."""

from collections.abc import Iterable
from typing import Final, Literal, get_args

from spanform.model import Side

Convention = Literal["genai", "openinference", "langfuse", "mlflow", "datadog"]
ALL_CONVENTIONS: Final[tuple[Convention, ...]] = get_args(Convention)
STANDARD_ONLY: Final[tuple[Convention, ...]] = ("genai",)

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
COST_SOURCE: Final = "spanform.cost_source"
BILLING: Final = "spanform.billing"
EXTRA: Final[dict[Side, str]] = {"input": "spanform.input.extra", "output": "spanform.output.extra"}
TOOL_CALLS: Final = "spanform.tool_calls"
CONTENT_DRAW: Final = "spanform.content_draw"
IO: Final = "spanform.io"
ORIGINAL: Final = "spanform.original."  # and the key whose value had to make way
CONVENTIONS: Final = "spanform.conventions"  # absent where it is just `genai`
KIND: Final = "spanform.kind"  # beside it, since no backend has a word for each of our kinds
# The key whose content a backend's input or output holds. Empty if that is only a copy.
MOVED_FROM: Final[dict[Side, str]] = {"input": "spanform.input.from", "output": "spanform.output.from"}
FROM_BELOW: Final = "spans below"  # in place of that key, on a root or an agent that had none of its own

# Where the backends' conventions have content. The keys that are never read back are with their writers.
LANGFUSE_SIDES: Final[dict[Side, str]] = {
    "input": "langfuse.observation.input",
    "output": "langfuse.observation.output",
}
LANGFUSE_EXTRA: Final[dict[Side, str]] = {
    "input": "langfuse.observation.metadata.input_extra",
    "output": "langfuse.observation.metadata.output_extra",
}
MLFLOW_SIDES: Final[dict[Side, str]] = {"input": "mlflow.spanInputs", "output": "mlflow.spanOutputs"}
MLFLOW_TOOLS: Final = "mlflow.chat.tools"
OPENINFERENCE_SIDES: Final[dict[Side, str]] = {"input": "input.value", "output": "output.value"}
OPENINFERENCE_TYPES: Final[dict[Side, str]] = {"input": "input.mime_type", "output": "output.mime_type"}
OPENINFERENCE_MESSAGES: Final[dict[Side, str]] = {"input": "llm.input_messages.", "output": "llm.output_messages."}
OPENINFERENCE_TOOLS: Final = "llm.tools."
OPENINFERENCE_DOCUMENTS: Final = "retrieval.documents."
OPENINFERENCE_RERANKED: Final = "reranker.output_documents."


def parse_conventions(values: Iterable[object]) -> tuple[Convention, ...]:
    """Each value is a name, or several with commas between them. Raises ValueError."""
    listed = {name.strip().lower() for value in values for name in str(value).split(",")} - {""}
    if not listed or not listed.issubset(ALL_CONVENTIONS):
        raise ValueError(f"expected one or more of {', '.join(ALL_CONVENTIONS)} (Phoenix reads openinference)")
    return tuple(name for name in ALL_CONVENTIONS if name in listed)
