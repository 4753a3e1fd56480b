"""OpenRouter's Broadcast, the gateway's own record of a call."""

from typing import Final

from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import Emitter
from spanform.emitters.core.places import Copy, Place, copies_at
from spanform.model import Side

_KEYS: Final[dict[Side, tuple[str, str]]] = {
    "input": ("gen_ai.prompt", "span.input"),
    "output": ("gen_ai.completion", "span.output"),
}


def _find(context: SpanContext, side: Side) -> list[Copy]:
    """The answer is one object with the text, the reasoning and the calls, and some of the request."""
    copies = copies_at(context, _KEYS[side])
    for copy in copies:
        if "completion" in (rest := dict(context.object(copy.keys[0]))):
            answer = {name: rest.pop(name, None) for name in ("reasoning", "toolCalls")}
            copy.content = {"message": answer | {"role": "assistant", "content": rest.pop("completion")}, **rest}
    return copies


EXCHANGE: Final = Place("span.input, span.output", "value", find=_find)

EMITTER: Final[Emitter] = Emitter(
    "openrouter",
    scopes=("openrouter",),
    keys=("trace.metadata.openrouter.*",),
    places=(EXCHANGE,),
    other_content=("span.input", "span.output", "trace.input", "trace.output"),
    serves_the_call=lambda _: True,
)
