"""Why a span was not normalized."""

from typing import NamedTuple

from spanform.doctor.sources import is_a_call, suggest_fields
from spanform.jsontext import JsonObject
from spanform.reading.registry import BUILT_IN


class PassedOver(NamedTuple):
    """A kind of span that was not normalized."""

    service: str
    name: str
    reason: str


def why_not_normalized(attributes: JsonObject, failure: str | None, is_covered: bool) -> str:
    """`failure` is the exception that reading it raised. `is_covered` says if the configuration takes its service."""
    if failure is not None:
        is_limit = failure.startswith(("PastLimitError", "RecursionError"))
        return "it is too large or too deeply nested to be read" if is_limit else f"reading it failed: {failure}"
    if not is_covered:
        return "the configuration's include or exclude leaves out its service"
    fields = suggest_fields(attributes)
    if is_a_call(attributes, fields):
        keys = ", ".join(fields.values())
        return f"it looks like a model call, but these keys are not known: {keys}. `spanform doctor` suggests a source"
    if known := [key for key in attributes if BUILT_IN.keys.match(key)]:
        return f"it has {', '.join(known[:3])}, but no operation, kind or conversation that shows a GenAI span"
    return "none of its attributes shows a GenAI span"
