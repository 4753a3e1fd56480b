"""The fields of a removed request or response that no standard attribute holds."""

from typing import Final

from spanform.dialects.core.fields import FINISH_FIELDS, is_empty
from spanform.jsontext import Json, JsonObject
from spanform.model import Text
from spanform.reading.parameters import SECTIONS, is_written
from spanform.reading.span import Reading

_MODEL_FIELDS: Final = ("model", "modelId", "modelVersion", "model_version")
_ID_FIELDS: Final = ("id", "responseId", "response_id")
_USAGE_FIELDS: Final = ("usage", "usage_metadata", "usageMetadata")
_TEXT_FIELDS: Final = ("instructions", "system", "output_text", "text")


def unwritten_fields(fields: JsonObject, reading: Reading) -> JsonObject:
    extra: JsonObject = {}
    for name, value in fields.items():
        if name in SECTIONS and isinstance(value, dict):
            value = {k: v for k, v in value.items() if not is_empty(v) and not is_written(k, v, reading.parameters)}
        if not is_empty(value) and not _is_written(name, value, reading):
            extra[name] = value
    return extra


def _is_written(name: str, value: Json, reading: Reading) -> bool:
    facts = reading.facts
    if name in _MODEL_FIELDS:
        return reading.is_model_call and value in (facts.request_model, facts.response_model)
    if name in _ID_FIELDS:
        return bool(value == facts.response_id)
    if name in _USAGE_FIELDS:
        return reading.tokens is not None and reading.tokens.explain(value)
    if name in _TEXT_FIELDS:
        messages = reading.messages("input")[:1] + reading.messages("output")
        return any(isinstance(part, Text) and part.text == value for message in messages for part in message.parts)
    if name == "status" or name in FINISH_FIELDS:
        return any(
            message.finish_reason and message.finish_reason.raw == value for message in reading.messages("output")
        )
    return is_written(name, value, reading.parameters)
