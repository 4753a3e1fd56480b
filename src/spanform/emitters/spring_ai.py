"""Spring AI's tool spans. Its model calls follow the conventions."""

from typing import Final

from spanform.emitters.core.emitter import Emitter, kind_by
from spanform.emitters.core.places import Place

_TOOL: Final = "spring.ai.tool."

kind: Final = kind_by("spring.ai.kind", {"tool_call": "tool"})

TOOL_CALL: Final = Place(f"{_TOOL}call.*", "tool", (f"{_TOOL}call.arguments",), (f"{_TOOL}call.result",))

EMITTER: Final[Emitter] = Emitter(
    "spring_ai",
    keys=("spring.ai.kind",),
    places=(TOOL_CALL,),
    other_content=(f"{_TOOL}definition.schema",),
    kinds=(kind,),
    facts={
        "conversation_id": ("spring.ai.chat.client.conversation.id",),
        "tool_name": (f"{_TOOL}definition.name",),
        "tool_description": (f"{_TOOL}definition.description",),
        "tool_call_id": (f"{_TOOL}call.id",),
    },
    framework_names=("spring_ai",),
    kind_keys=("spring.ai.kind",),
    identifier_keys=(f"{_TOOL}definition.name", f"{_TOOL}call.id"),
    loggers=("org.springframework.ai",),
)
