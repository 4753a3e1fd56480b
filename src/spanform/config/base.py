"""The base of every section of the configuration, and the value types that they share."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Final, get_origin

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ByteSize,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)

MIB: Final = 1024 * 1024

_SECONDS: Final = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1.0, "m": 60.0, "h": 3600.0}
_DURATION_TERM: Final = re.compile(rf"(\d+(?:\.\d+)?|\.\d+)({'|'.join(_SECONDS)})")


class ConfigError(Exception):
    """A setting cannot be used. The message names it, and is all that the user needs to see."""


class Section(BaseModel):
    """Unknown keys are refused. The docstring under a field is its entry in the key reference."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        hide_input_in_errors=True,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
    )

    @model_validator(mode="before")
    @classmethod
    def _as_written(cls, value: object) -> object:
        """A bare key stands for the defaults, and a list may come from an environment variable as YAML text."""
        if not isinstance(value, dict):
            return {} if value is None else value
        value = dict(value)
        for name, field in cls.model_fields.items():
            if name in value and get_origin(field.annotation) in (dict, list, tuple):
                if value[name] is None:
                    del value[name]
                elif isinstance(value[name], str):
                    with suppress(yaml.YAMLError):
                        value[name] = yaml.load(value[name], yaml.BaseLoader)
        return value


def error_at(place: tuple[str, ...], problem: str) -> ValidationError:
    """For a validator to raise when the fault lies in a key below its own."""
    context = {"error": ValueError(problem)}
    return ValidationError.from_exception_data(
        "", [{"type": "value_error", "loc": place, "input": None, "ctx": context}]
    )


def _seconds(value: object) -> float:
    text = str(value)
    if text != "0" and (not text or _DURATION_TERM.sub("", text)):
        raise ValueError("expected a duration with a unit, such as 500ms, 5s or 1m30s")
    return sum(float(number) * _SECONDS[unit] for number, unit in _DURATION_TERM.findall(text))


def _path(value: object) -> str:
    if not (value and isinstance(value, str | Path)):  # an unset variable must not stand for the working directory
        raise ValueError("expected a path")
    return os.path.expanduser(value)


Duration = Annotated[float, BeforeValidator(_seconds), "duration"]  # written `5s`, held in seconds
Size = Annotated[int, ByteSize, Field(gt=0), AfterValidator(int), "size"]  # written `65536` or `64KiB`, held in bytes
FilePath = Annotated[Path, BeforeValidator(_path)]
Secret = SecretStr  # prints as asterisks; read it with get_secret_value()
