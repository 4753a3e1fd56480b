"""The fields of a removed request or response that no standard attribute holds."""

from dataclasses import dataclass
from typing import Final

from spanform.dialects.core.fields import FINISH_FIELDS, is_empty
from spanform.genai_span import Facts
from spanform.jsontext import Json, JsonObject
from spanform.model import Message, Text
from spanform.reading.parameters import SECTIONS, is_written
from spanform.reading.tokens import Tokens

_MODEL_FIELDS: Final = ("model", "modelId", "modelVersion", "model_version")
_ID_FIELDS: Final = ("id", "responseId", "response_id")
_USAGE_FIELDS: Final = ("usage", "usage_metadata", "usageMetadata")
_TEXT_FIELDS: Final = ("instructions", "system", "output_text", "text")


@dataclass(slots=True)
class NamedFields:
    """What was read of a call, and will be written under standard names."""

    facts: Facts
    parameters: JsonObject
    tokens: Tokens | None
    messages: list[Message]  # the first of the input, and the output's
    is_model_call: bool

    def others(self, fields: JsonObject) -> JsonObject:
        extra: JsonObject = {}
        for name, value in fields.items():
            if name in SECTIONS and isinstance(value, dict):
                value = {k: v for k, v in value.items() if not is_empty(v) and not is_written(k, v, self.parameters)}
            if not is_empty(value) and not self._has(name, value):
                extra[name] = value
        return extra

    def _has(self, name: str, value: Json) -> bool:
        if name in _MODEL_FIELDS:
            return self.is_model_call and value in (self.facts.request_model, self.facts.response_model)
        if name in _ID_FIELDS:
            return bool(value == self.facts.response_id)
        if name in _USAGE_FIELDS:
            return self.tokens is not None and self.tokens.explain(value)
        if name in _TEXT_FIELDS:
            return any(isinstance(part, Text) and part.text == value for m in self.messages for part in m.parts)
        if name == "status" or name in FINISH_FIELDS:
            return any(m.source == "output" and m.finish_reason and m.finish_reason.raw == value for m in self.messages)
        return is_written(name, value, self.parameters)
