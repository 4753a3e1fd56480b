"""Some frameworks name a span after its task, its prompt or a log line. This tells those from names in code."""

import re
from typing import Final

_MAX_WORDS: Final = 3
_METHODS: Final = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
_VERBS: Final = (*_METHODS, "SELECT", "INSERT", "UPDATE")
_WORD: Final = re.compile(r"(?!.*://.*/)(?:[\w.:/\\()<>\[\]#$+=*-]|,(?=.*>)|@(?!.*\.)){1,128}", re.ASCII)
# What web frameworks put around their few words, as in `GET /orders/{id} http send`.
_ROUTING: Final = re.compile("|".join(_METHODS) + r"|-|\(\w+\)|/[\w.:/{}<>\[\]*$^()-]{0,128}", re.ASCII)
_ROUTE_TEMPLATE: Final = re.compile(r"[\w.^-]+/[\w.:/{}<>*$-]{1,128}", re.ASCII)
# Only code has a conversion or a format in its braces: `took {duration:.2f}s`. A prompt has `{name}` as often.
_FORMAT_FIELD: Final = re.compile(r"\{[\w.\[\]]{1,64}(?:![rsa]|:[\d.,]{0,5}[dfs])\}\w{0,2}", re.ASCII)


def is_code_name(name: str) -> bool:
    words = name.split(" ", 12)
    fields = sum(_FORMAT_FIELD.fullmatch(word) is not None for word in words)
    rest = [word for word in words if word and not (_ROUTING.fullmatch(word) or _FORMAT_FIELD.fullmatch(word))]
    is_short = len(rest) <= _MAX_WORDS + (fields > 1)
    return is_short and all(_WORD.fullmatch(word) or _ROUTE_TEMPLATE.fullmatch(word) for word in rest)


def plain_name(name: str) -> str:
    """What is left of a name that is not code: `SELECT` of a whole statement, `GET` of a whole URL."""
    return next((word for word in name.split(" ", 2)[:2] if word in _VERBS), "span")
