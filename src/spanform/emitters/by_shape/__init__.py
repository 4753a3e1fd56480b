"""Libraries that no file here knows. An emitter is made for each set of keys, from what their names suggest.

A name only says where to look. The values must bear it out before anything is read.
"""

from collections.abc import Sequence
from functools import partial
from typing import Final

from spanform.emitters.by_shape.content import find_content, find_in_events, find_tools
from spanform.emitters.by_shape.counts import counts_at
from spanform.emitters.by_shape.kinds import shown_kind, stated_kind
from spanform.emitters.by_shape.names import FACTS, is_second_sign, is_worth_reading
from spanform.emitters.by_shape.survey import survey_of
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import Emitter, Fact, FactSource
from spanform.emitters.core.keys import Keys
from spanform.emitters.core.places import Place
from spanform.jsontext import Json, JsonObject

__all__ = [
    "CONTENT",
    "EVENTS",
    "SHAPE",
    "infer_emitter",
    "is_second_sign",
    "is_worth_reading",
    "shown_kind",
    "stated_kind",
]

SHAPE: Final = "shape"
CONTENT: Final = Place("by shape", "opaque", find=find_content)
EVENTS: Final = Place("events by shape", "opaque", find=find_in_events, in_events=True)


def infer_emitter(keys: Keys, with_events: bool) -> Emitter:
    """`with_events` is for a span that no library's emitter claims."""
    survey = survey_of(keys)
    counts, usages = survey.unread("count"), survey.unread("usage")
    has_content = any(map(survey.unread, ("input", "output", "calls", "instructions")))
    parameters, settings = survey.unread("parameter"), survey.unread("settings") if has_content or counts else []
    facts: dict[Fact, Sequence[FactSource]] = {fact: survey.unread(fact) for fact in FACTS}
    tools: list[FactSource] = [partial(find_tools, name) for name in survey.named("tools")]
    if settings:
        facts["model"] = [*facts["model"], partial(_setting, "model", settings)]
        tools.append(partial(_setting, "tools", settings))
    return Emitter(
        SHAPE,
        places=(CONTENT,) if has_content else (EVENTS,) if with_events else (),
        tool_carriers=tuple(tools),
        kinds=(stated_kind, shown_kind),
        facts=facts,
        parameters=partial(_parameters, parameters, settings) if parameters or settings else None,
        counts=partial(counts_at, counts, usages) if counts or usages else None,
    )


def _setting(name: str, objects: list[str], context: SpanContext) -> Json:
    return next(filter(None, (context.object(key).get(name) for key in objects)), None)


def _parameters(keys: list[str], objects: list[str], context: SpanContext) -> list[JsonObject]:
    return [{key.rpartition(".")[2]: context.json(key) for key in keys}, *map(context.object, objects)]
