"""LangSmith's OpenTelemetry export. Its content is in `gen_ai.prompt` and `gen_ai.completion`."""

from typing import Final

from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import Counts, of_langchain
from spanform.emitters.core.emitter import Emitter, kind_by, time_of_event

_USAGE: Final = "langsmith.metadata.usage_metadata"
_KINDS: Final = {"llm": "generation", "prompt": "chain", "parser": "chain"} | {
    kind: kind for kind in ("chain", "tool", "retriever", "embedding")
}


def _counts(context: SpanContext) -> Counts:
    counts = of_langchain(context.json(_USAGE)) or Counts()
    counts.keys = [_USAGE, "gen_ai.usage.input_token_details", "gen_ai.usage.output_token_details"]
    return counts


kind: Final = kind_by("langsmith.span.kind", _KINDS)


EMITTER: Final[Emitter] = Emitter(
    "langsmith",
    keys=("langsmith.span.kind", _USAGE),
    kinds=(kind,),
    facts={
        "provider": ("langsmith.metadata.ls_provider",),
        "model": ("langsmith.metadata.ls_model_name",),
        "conversation_id": tuple(f"langsmith.metadata.{name}_id" for name in ("session", "thread", "conversation")),
        "user_id": ("langsmith.metadata.user_id",),
        "first_chunk": (time_of_event("new_token"),),
    },
    counts=_counts,
)
