"""JSON values that remember what a plain one would lose. They extend built-in types, which compiled code cannot."""

from typing import Any


class ExactNumber(float):
    """It counts as the nearest double, and is written with the digits that it came with."""

    digits: str


class PrintedObject(dict[str, Any]):
    """The fields of an object that Python printed."""

    class_name: str


def number(digits: str) -> float:
    nearest = float(digits)
    if repr(nearest) == digits:
        return nearest
    exact = ExactNumber(nearest)
    exact.digits = digits
    return exact


def printed(class_name: str, fields: dict[str, Any]) -> dict[str, Any]:
    value = PrintedObject(fields)
    value.class_name = class_name
    return value
