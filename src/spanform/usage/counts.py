"""What the providers' readers share."""

from typing import NamedTuple

from spanform.dialects.core.fields import dig
from spanform.jsontext import JsonObject
from spanform.model import Usage
from spanform.usage.errors import InvalidCountError


class ProviderUsage(NamedTuple):
    usage: Usage
    base: tuple[int, int]  # the provider's own input and output figures, before anything is added


def has_pair(response: JsonObject) -> bool:
    """Whether the usage has the two names that Anthropic and OpenAI Responses share."""
    return dig(response, "usage", "input_tokens") is not None and dig(response, "usage", "output_tokens") is not None


def count(response: JsonObject, *path: str) -> int | None:
    value = dig(response, *path)
    if value is None:
        return None
    if (type(value) is int or (type(value) is float and value.is_integer())) and value >= 0:
        return int(value)
    raise InvalidCountError(f"{'.'.join(path)} must be a non-negative whole number")


def required_count(response: JsonObject, *path: str) -> int:
    value = count(response, *path)
    if value is None:
        raise InvalidCountError(f"{'.'.join(path)} is missing")
    return value


def model_name(response: JsonObject, *keys: str) -> str | None:
    for key in keys:
        name = response.get(key)
        if name and isinstance(name, str):
            return name
    return None
