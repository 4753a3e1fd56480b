"""Operations: the kind of span that each makes, and what else libraries call it."""

import re
from functools import lru_cache
from typing import Final

# The conventions' names, and ours for the four model calls that they do not name.
_OPERATIONS: Final = {
    "chat": (
        "generation",
        ("acompletion", "responses", "aresponses", "anthropic_messages", "llm_call", "chat_completion"),
    ),
    "generate_content": ("generation", ("agenerate_content",)),
    "text_completion": ("generation", ("atext_completion",)),
    "transcription": ("generation", ("atranscription", "transcribe", "speech_to_text", "stt")),
    "speech": ("generation", ("aspeech", "text_to_speech", "tts")),
    "image_generation": ("generation", ("aimage_generation", "generate_image", "image")),
    "embeddings": ("embedding", ("embedding", "aembedding", "embed")),
    "rerank": ("reranker", ("arerank", "reranking")),
    "retrieval": ("retriever", ("vector_db_retrieve",)),
    "execute_tool": ("tool", ("tool_call", "tool.execute")),
    "invoke_agent": ("agent", ("agent_call", "agent.run")),
    "create_agent": ("agent", ()),
    "invoke_workflow": ("chain", ("workflow.run",)),
}
_BY_SPELLING: Final = {spelling: name for name, (_, spellings) in _OPERATIONS.items() for spelling in spellings}
# The last three could be any of several operations, and stay as they are.
_KINDS: Final = {name: kind for name, (kind, _) in _OPERATIONS.items()} | {
    "completion": "generation",
    "generate": "generation",
    "agent_step": "agent",
}
_KINDS.update({spelling: _KINDS[name] for spelling, name in _BY_SPELLING.items()})
_BY_MODEL: Final = re.compile(
    r"(?i)(?P<transcription>whisper|transcribe)|(?P<speech>\btts\b)|(?P<image_generation>dall-e|gpt-image|\bimagen-)"
    r"|(?P<rerank>rerank)|(?P<embeddings>\bembed)"
)


def standard_operation(stated: str) -> str:
    return _BY_SPELLING.get(stated, stated)


def kind_of_operation(operation: str | None) -> str | None:
    return _KINDS.get(operation or "")


def operation_of_model(model: str | None) -> str | None:
    """Of a model that is made for one thing other than chat."""
    return _operation_of_model(model[:200]) if model else None


@lru_cache(maxsize=1024)
def _operation_of_model(model: str) -> str | None:
    found = _BY_MODEL.search(model)
    return found.lastgroup if found else None
