"""OpenAI's Codex CLI. The span of a finished response has its counts, and nothing else."""

from typing import Final

from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import Counts, count
from spanform.emitters.core.emitter import Emitter

_KEYS: Final = ["codex.usage.total_tokens", "codex.usage.reasoning_output_tokens"]


def kind(context: SpanContext) -> str | None:
    return "generation" if context.get("gen_ai.usage.input_tokens") is not None else None


def _counts(context: SpanContext) -> Counts:
    total, reasoning = (count(context.get(key)) for key in _KEYS)
    return Counts(total=total, reasoning=reasoning, keys=_KEYS)


EMITTER: Final[Emitter] = Emitter("codex", keys=tuple(_KEYS), kinds=(kind,), counts=_counts, loggers=("codex",))
