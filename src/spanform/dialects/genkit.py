"""Genkit."""

from typing import Final

from spanform.dialects.core.dialect import Claim, Dialect
from spanform.dialects.core.fields import Fields, split_choices
from spanform.dialects.core.media import first_file
from spanform.dialects.core.parts import reasoning, tool_call, tool_result
from spanform.jsontext import JsonObject
from spanform.model import Part


def _claim_output(root: JsonObject) -> Claim | None:
    candidates = root.get("candidates")
    if not isinstance(candidates, list) or not candidates:
        return None
    items, unread = split_choices(candidates, "message")
    return Claim("candidates", items, "choices", unread=unread)


def _request(block: JsonObject) -> list[Part] | None:
    fields = Fields(block).open("toolRequest")
    return tool_call(fields.take_id("ref"), fields.take("name"), fields.take("input"), fields, "toolRequest")


def _response(block: JsonObject) -> list[Part] | None:
    if not isinstance(block["toolResponse"], dict):
        return None
    fields = Fields(block).open("toolResponse")
    return tool_result(fields.take_id("ref"), fields.take("output"), fields, fields.take_string("name"))


def _reasoning(block: JsonObject) -> list[Part] | None:
    # A structured answer often has a `reasoning` field beside others, and is no block.
    if not isinstance(block["reasoning"], str) or not block.keys() <= {"reasoning", "metadata", "custom"}:
        return None
    fields = Fields(block)
    return reasoning(fields.take("reasoning"), fields)


def _media(block: JsonObject) -> list[Part] | None:
    if not isinstance(block["media"], dict):
        return None
    fields = Fields(block).open("media")
    return first_file(fields, {"url": "url"}, fields.take_string("contentType"))


DIALECT: Final[Dialect] = Dialect(
    "genkit",
    claim_output=_claim_output,
    finish_reasons={"content-filter": ("blocked",), "other": ("interrupted",)},
    keyed_blocks={"toolRequest": _request, "toolResponse": _response, "reasoning": _reasoning, "media": _media},
)
