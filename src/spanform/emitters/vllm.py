"""vLLM, and SGLang, which took over its names. A request's span has counts and times, and often no model."""

from typing import Final

from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import Emitter


def kind(context: SpanContext) -> str | None:
    return "generation" if context.keys.under("gen_ai.latency.") else None


EMITTER: Final[Emitter] = Emitter(
    "vllm",
    keys=("gen_ai.latency.*",),
    kinds=(kind,),
    facts={"response_id": ("gen_ai.request.id",), "first_chunk": ("gen_ai.latency.time_to_first_token",)},
    serves_the_call=lambda _: True,
    loggers=("vllm", "sglang"),
)
