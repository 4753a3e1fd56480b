"""Traceloop's flattened tool definitions. The general rules cover its messages."""

import re
from collections.abc import Iterator
from typing import Final

from spanform.dialects.core.dialect import Dialect
from spanform.jsontext import Json, JsonObject

_FUNCTION_KEY: Final = re.compile(r"llm\.request\.functions\.([0-9]{1,18})\.(.+)")


def _attribute_tools(attributes: JsonObject) -> Iterator[tuple[Json, list[str]]]:
    functions: dict[int, dict[str, str]] = {}
    for key in attributes:
        if found := _FUNCTION_KEY.fullmatch(key):
            functions.setdefault(int(found[1]), {})[found[2]] = key
    for _, keys in sorted(functions.items()):
        yield [{field: attributes[key] for field, key in keys.items()}], list(keys.values())


DIALECT: Final[Dialect] = Dialect(
    "traceloop", attribute_tools=_attribute_tools, tool_attributes=("llm.request.functions.",)
)
