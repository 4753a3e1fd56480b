"""Laminar. Its model calls follow the conventions."""

from typing import Final

from spanform.emitters.core.emitter import Emitter, kind_by
from spanform.emitters.core.places import Place

_TYPE: Final = "lmnr.span.type"
_PROPERTY: Final = "lmnr.association.properties."

kind: Final = kind_by(_TYPE, {"LLM": "generation", "TOOL": "tool", "EVALUATOR": "evaluator"})

VALUES: Final = Place("lmnr.span.*", "opaque", ("lmnr.span.input",), ("lmnr.span.output",))

EMITTER: Final[Emitter] = Emitter(
    "laminar",
    keys=(_TYPE,),
    places=(VALUES,),
    kinds=(kind,),
    facts={"conversation_id": (f"{_PROPERTY}session_id",), "user_id": (f"{_PROPERTY}user_id",)},
    kind_keys=(_TYPE,),
    name_keys=("lmnr.span.path",),
    loggers=("lmnr",),
)
