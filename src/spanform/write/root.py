"""A trace's root that is no GenAI span, such as a request's. A list of traces shows its input and output."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import Final

from spanform import names
from spanform.genai_span import GenAiSpan
from spanform.gists import Gist
from spanform.jsontext import JsonObject
from spanform.model import Side
from spanform.otlp.encoding import encode_attribute
from spanform.otlp.wire import Selected, SpanEdit
from spanform.settings import CoreSettings, price_book_for
from spanform.write.conventions import datadog, langfuse, mlflow, openinference
from spanform.write.conventions.material import Changes, Material
from spanform.write.forms import StandardForms
from spanform.write.span import Style

_WRITERS: Final[dict[names.Convention, tuple[Callable[[Changes, Material], None], dict[Side, str]]]] = {
    "openinference": (openinference.write_sides, names.OPENINFERENCE_SIDES),
    "langfuse": (langfuse.write_sides, names.LANGFUSE_SIDES),
    "mlflow": (mlflow.write_sides, names.MLFLOW_SIDES),
    "datadog": (datadog.write_sides, names.MESSAGES),
}


def write_root(
    selected: Selected, reading: GenAiSpan, gist: Gist, settings: CoreSettings, style: Style
) -> SpanEdit | None:
    """It only gains attributes: a copy of its own value where it has one, else what the spans below it said."""
    attributes = reading.span.attributes
    material = Material(reading, None, StandardForms(reading), price_book_for(settings.prices))
    material.tools, material.sides = (
        [],
        {
            side: replace(shown, key="", copy_of=shown.known_as(side))
            for side, shown in material.sides.items()
            if attributes.get(names.MOVED_FROM[side]) != names.FROM_BELOW
        },
    )
    material = material.with_gist(gist).without(style.drops, attributes)
    gained: JsonObject = {}
    for convention in style.conventions:
        if convention in _WRITERS:
            write, keys = _WRITERS[convention]
            changes, lacking = Changes(), copy(material)
            lacking.sides = {side: shown for side, shown in material.sides.items() if keys[side] not in attributes}
            write(changes, lacking)
            for prefix in changes.encoded:
                gained |= changes.decoded(prefix)
            gained |= changes.written | {names.MOVED_FROM[side]: key for side, key in changes.sides.items()}
    if material.facts.conversation_id and not style.drops("session.id"):
        gained["session.id"] = material.facts.conversation_id
    added = [
        encode_attribute(key, value) for key, value in gained.items() if key not in attributes and not style.drops(key)
    ]
    return SpanEdit(selected, (), added, ()) if added else None
