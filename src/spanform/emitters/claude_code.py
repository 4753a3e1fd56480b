"""Claude Code, which writes Anthropic's own counts under bare names."""

from typing import Final

from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import Counts, count
from spanform.emitters.core.emitter import Emitter, milliseconds_at

_KEYS: Final = ["input_tokens", "output_tokens", "cache_read_tokens", "cache_creation_tokens"]


def kind(context: SpanContext) -> str | None:
    return "generation" if context.span.name.endswith("llm_request") else None


def _counts(context: SpanContext) -> Counts:
    input, output, read, write = (count(context.get(key)) for key in _KEYS)
    return Counts(input, output, None, read, write, keys=_KEYS)


def _mark_exclusive(context: SpanContext, counts: Counts) -> None:
    counts.lacks_cache |= counts.input == count(context.get("input_tokens"))


EMITTER: Final[Emitter] = Emitter(
    "claude_code",
    scopes=("com.anthropic.claude_code*",),
    other_content=("user_prompt",),
    kinds=(kind,),
    facts={"first_chunk": (milliseconds_at("ttft_ms"),)},
    counts=_counts,
    mark_exclusive=_mark_exclusive,
)
