"""From a file to a Config, or to one message that says what is wrong and where."""

import difflib
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Final, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from spanform.config.base import ConfigError, Section
from spanform.config.collector import KEY_HINTS
from spanform.config.document import Document, Place
from spanform.config.exporters import EXPORTER_TYPES
from spanform.config.root import Config

_MAPPING: Final = "expected keys and values"
_LIST: Final = "expected a list, such as [a, b]"
_SIZE: Final = "expected a size such as 65536, 64KiB or 1GiB"
_PROBLEMS: Final = {
    "missing": "this key is required",
    "model_type": _MAPPING,
    "dict_type": _MAPPING,
    "tuple_type": _LIST,
    "list_type": _LIST,
    "too_short": "the list cannot be empty",
    "int_parsing": "expected a whole number",
    "float_parsing": "expected a number",
    "bool_parsing": "expected true or false",
    "string_type": "expected text",
    "byte_size": _SIZE,
    "byte_size_unit": _SIZE,
}


def load_config(path: Path | None, before_reading: Callable[[Path], None] = lambda _: None) -> Config:
    """The file's settings, or the defaults. `before_reading` is told of each file. Raises ConfigError."""
    if path is None:
        return Config()
    document = Document(path, before_reading)
    try:
        return Config.model_validate(document.data)
    except ValidationError as error:
        # A misspelt key also shows as a missing one, and the spelling is the cause.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        place = tuple(step for step in first["loc"] if step != "[key]")
        if "headers" in place and re.search(r"[\s:=]", str(place[-1])):
            place = place[:-1]  # a mistyped header has its value in its name
        raise ConfigError(document.describe(place, problem(first))) from None


def problem(error: ErrorDetails) -> str:
    """What is wrong, without the value, which may be a secret."""
    if error["type"] == "extra_forbidden":
        *parents, key = error["loc"]
        if key in KEY_HINTS:
            return KEY_HINTS[key]
        known = sorted(_section_at(tuple(parents)).model_fields)
        close = difflib.get_close_matches(str(key).lower(), known, n=1)
        if not close and key in Config.model_fields:
            return "this key belongs at the top level"
        return f"unknown key; did you mean {close[0]}?" if close else f"unknown key; known here: {', '.join(known)}"
    message = error["msg"].removeprefix("Value error, ").replace("Input should be", "expected", 1)
    return _PROBLEMS.get(
        error["type"], message.replace("expected greater", "must be greater").replace("expected less", "must be less")
    )


def sections_in(annotation: object) -> Iterator[type[Section]]:
    """The sections that a field's type holds, looking through lists, maps and unions."""
    if arguments := get_args(annotation):
        for argument in arguments:
            yield from sections_in(argument)
    elif isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation


def _section_at(place: Place) -> type[Section]:
    section: type[Section] = Config
    if place[:1] == ("exporters",):
        section, place = EXPORTER_TYPES[str(place[1]).partition("/")[0]], place[2:]
    for step in place:
        if field := section.model_fields.get(str(step)):
            section = next(sections_in(field.annotation), section)
    return section
