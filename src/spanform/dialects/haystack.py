"""Haystack. The general rules cover its text and its calls."""

from typing import Final

from spanform.dialects.core.dialect import Dialect
from spanform.dialects.core.fields import Fields, call_id, dig, string
from spanform.dialects.core.media import first_file
from spanform.dialects.core.parts import tool_result
from spanform.jsontext import Json, JsonObject
from spanform.model import Part


def _result(block: JsonObject) -> list[Part] | None:
    """Its `origin` repeats the call that it answers."""
    fields = Fields(block).open("tool_call_result")
    call = fields.take("origin")
    if "result" not in fields.left or not (name := string(dig(call, "tool_name"))):
        return None
    failed = fields.take_flag("error")
    return tool_result(call_id(call.get("id")), fields.take("result"), fields, name, failed or None)


def _image(block: JsonObject) -> list[Part] | None:
    fields = Fields(block)
    return first_file(fields, {"base64_image": "base64"}, fields.take_string("mime_type"), "image")


def _serialized_tool(item: JsonObject) -> list[Json] | None:
    """`type` is the class, and `data` its fields."""
    return [item["data"]] if item.keys() == {"type", "data"} and dig(item, "data", "name") else None


DIALECT: Final[Dialect] = Dialect(
    "haystack",
    keyed_blocks={"tool_call_result": _result, "origin": _result, "base64_image": _image},
    definition_unwrappers={"data": _serialized_tool},
)
