"""What an attribute's key says about its value, whichever library wrote it."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Final, Literal, TypeVar

Result = TypeVar("Result")
Meaning = Literal["content", "private", "measure", "other"]

_WORDS: Final = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def _words(text: str) -> frozenset[str]:
    return frozenset(word + ending for word in text.split() for ending in ("", "s"))


# All that lies below one of these is content, as in `acme.input.city` or `tool_args.0.amount`.
_HOLDS_CONTENT: Final = _words(
    "input output prompt completion argument arg kwarg param parameter variable body payload document doc embedding "
    "choice history transcript instruction reasoning thinking thought"
) | {"messages", "contents", "results", "parts"}
# These are content only at the end of a key: `acme.response` is, `http.response.status_code` is not.
_IS_CONTENT: Final = _words(
    "message msg content text request response result question answer reply query search term keyword topic "
    "chunk delta context task goal backstory summary description template utterance caption snippet observation "
    "expression vector filter where metadata return retval cmdline sql cypher gql req resp prediction sentence "
    "passage phrase concept comment"
) | {"queries", "tools", "functions"}
_IS_PRIVATE: Final = _words(
    "exception stacktrace stack traceback error email phone password secret authorization cookie credential"
)
_ENDS_PRIVATELY: Final = re.compile(r"(?i)(?:api.?key|token|(?:full|first|last|given|family).?name)\Z")
_NAMES_AN_ITEM: Final = re.compile(r"(?i)(?:doc|document|prompt|completion)[._]?id\Z")
# They add nothing to the word before them, as in `response_json`.
_FILLERS: Final = _words("value data json raw str string repr preview full list")
_MEASURES: Final = _words("token usage cost size length len count byte duration latency ms second dimension")
_DESCRIBES_CONTENT: Final = re.compile(r"(?i)(?:(?:mime|content|media|output)[._-]?type|model(?:_name)?|encoding)\Z")
_LONGEST_REMEMBERED: Final = 200


def by_key(function: Callable[[str], Result]) -> Callable[[str], Result]:
    """Remembers a function of a key. Keys come from users' spans, so their number and length are bounded."""
    remembered = lru_cache(maxsize=8192)(function)
    return lambda key: remembered(key) if len(key) <= _LONGEST_REMEMBERED else function(key)


@by_key
def meaning_of(key: str) -> Meaning:
    """`measure` is a figure about content, such as `acme.prompt.tokens`. `private` is an error's text or a secret."""
    words = [word.lower() for word in _WORDS.findall(_NAMES_AN_ITEM.sub("id", key))]
    last = next((word for word in reversed(words) if word not in _FILLERS), "")
    if last in _IS_CONTENT or not (_HOLDS_CONTENT.isdisjoint(words) or _DESCRIBES_CONTENT.search(key)):
        if not _IS_PRIVATE.isdisjoint(words):
            return "private"
        return "content" if _MEASURES.isdisjoint(words) else "measure"
    return "private" if last in _IS_PRIVATE or _ENDS_PRIVATELY.search(key) else "other"
