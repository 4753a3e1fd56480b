"""Google's Agent Development Kit. Version 2 follows the conventions."""

from typing import Final

from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import Counts
from spanform.emitters.core.emitter import Emitter
from spanform.emitters.core.places import Copy, Place
from spanform.model import Side

_SCOPE: Final = "gcp.vertex.agent"
_KEYS: Final[dict[Side, tuple[str, str]]] = {
    "input": (f"{_SCOPE}.llm_request", f"{_SCOPE}.tool_call_args"),
    "output": (f"{_SCOPE}.llm_response", f"{_SCOPE}.tool_response"),
}


def _find(context: SpanContext, side: Side) -> list[Copy]:
    model_key, tool_key = _KEYS[side]
    spoken, of_tool = context.get(model_key), context.get(tool_key)
    is_placeholder = spoken == "{}"  # on tool spans, and wherever content capture is off
    copies = [] if spoken is None or is_placeholder else [Copy(spoken, [model_key])]
    if of_tool is not None:
        copies.append(Copy(of_tool, [tool_key, model_key] if is_placeholder else [tool_key], kind="tool"))
    return copies


def kind(context: SpanContext) -> str | None:
    """The span that gathers the results of parallel calls is no call itself."""
    return "span" if context.span.name == "execute_tool (merged)" else None


def _mark_exclusive(context: SpanContext, counts: Counts) -> None:
    counts.lacks_reasoning |= "gen_ai.usage.experimental.reasoning_tokens" in context.attributes


def _repeats_parent(context: SpanContext) -> bool:
    """In version 1, `generate_content` is always the child of a `call_llm` for the same call."""
    span = context.span
    is_inner_call = context.text("gen_ai.operation.name") == "generate_content" and span.name.startswith(
        "generate_content"
    )
    return is_inner_call and context.scope == _SCOPE and span.scope.version.startswith("1.") and bool(span.parent_id)


VALUES: Final = Place(f"{_SCOPE}.*", "value", _KEYS["input"], _KEYS["output"], _find)

EMITTER: Final[Emitter] = Emitter(
    "google_adk",
    scopes=(_SCOPE,),
    places=(VALUES,),
    other_content=(f"{_SCOPE}.data",),
    kinds=(kind,),
    facts={"conversation_id": (f"{_SCOPE}.session_id",)},
    mark_exclusive=_mark_exclusive,
    repeats_parent=_repeats_parent,
    framework_names=(_SCOPE,),
    loggers=("google_adk", "google.adk"),
    logging_scopes=(_SCOPE,),
)
