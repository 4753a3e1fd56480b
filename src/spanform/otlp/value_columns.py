"""Many attribute values at once, sorted by their type, with no object for each. `values.plain` reads a single one."""

from collections.abc import Iterable
from typing import Any, Final

from spanform.otlp.schemas import message_classes

_SCHEMA: Final = {
    "Values": {
        "texts": "1 *bytes",
        "whole_numbers": "3 *int64",
        "numbers": "4 *double",
        "lists": "5 Lists",
        "maps": "6 *bytes",
        "data": "7 *bytes",
    },
    "Lists": {"items": "1 *bytes"},
}
[_Values] = message_classes(_SCHEMA, "Values")


def value_columns(serialized: Iterable[bytes]) -> Any:
    """The items of lists stay serialized. Raises DecodeError."""
    return _Values.FromString(b"".join(serialized))
