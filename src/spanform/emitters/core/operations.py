"""Operations: the kind of span that each makes, and what else libraries call it."""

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
    "execute_tool": ("tool", ("tool_call",)),
    "invoke_agent": ("agent", ("agent_call",)),
    "create_agent": ("agent", ()),
    "invoke_workflow": ("chain", ()),
}
_BY_SPELLING: Final = {spelling: name for name, (_, spellings) in _OPERATIONS.items() for spelling in spellings}
# The last three could be any of several operations, and stay as they are.
_KINDS: Final = {name: kind for name, (kind, _) in _OPERATIONS.items()} | {
    "completion": "generation",
    "generate": "generation",
    "agent_step": "agent",
}


def standard_operation(stated: str) -> str:
    return _BY_SPELLING.get(stated, stated)


def kind_of_operation(operation: str | None) -> str | None:
    return _KINDS.get(operation or "")
