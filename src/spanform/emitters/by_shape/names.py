"""What the name of an unknown attribute suggests that it holds."""

import re
from functools import lru_cache
from typing import Final, NamedTuple

from spanform.emitters.core.emitter import Fact

AI_WORDS: Final = frozenset({"gen", "genai", "llm", "ai"})
FACTS: Final[tuple[Fact, ...]] = (
    *("request_model", "response_model", "model", "provider", "response_id", "finish_reasons"),
    *("tool_name", "tool_call_id", "tool_description", "agent_name", "conversation_id", "user_id"),
)
# The general conventions, whose requests and responses are no model's; and our own attributes.
_OTHER_FIELDS: Final = frozenset(
    {"http", "url", "rpc", "grpc", "graphql", "db", "messaging", "net", "network", "process", "code", "thread", "faas"}
    | {"aws", "k8s", "cloud", "device", "host", "os", "exception", "error", "otel", "telemetry", "cicd", "spanform"}
)
_WORD: Final = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_INDEX: Final = re.compile(r"\.[0-9]+(?:\.|\Z)")
_FILLERS: Final = ("value", "data", "json", "body", "raw", "text", "content", "payload", "str")
_MAY_MATTER: Final = re.compile(r"(?i)put|re[qsp]|prompt|message|co[mn]|choice|candid|generat|answer|question|to[ok]")
_LONGEST: Final = 200
# Each is matched against the end of a key's words, and the first that fits decides.
_MEANINGS: Final = {
    "parameter": "temperature|top [pk]|max( output| completion)? tokens|(frequency|presence) penalty|seed|stream",
    "instructions": "system (prompt|message)|instructions?",
    "usage": "usage( details| metadata| object)?|tokens|token counts?|metrics",
    "output": "(outputs?|response|completion|generated) messages?|outputs?|responses?|completions?|choices"
    "|candidates|generations|replies|reply|resp|answer|results?|return",
    "input": "inputs?|request|req|prompts?|messages|contents|conversation|history|question|query|arguments|args|kwargs",
    "calls": "(tool|function) calls",
    "reasoning": "reasoning|thinking",
    "tools": "tools|functions|tool definitions|gen ai tool",
    "type": "^(llm|gen ai) (request )?(type|operation)"
    "|(span|observation|run|entity|operation|step|action|metadata|span attributes) (type|kind|subtype)",
    "request_model": "request model( name| id)?",
    "response_model": "response model( name| id)?",
    "model": "model( name| id)?",
    "provider": "provider( name)?|vendor",
    "response_id": "(response|completion) id",
    "finish_reasons": "(finish|stop) reasons?",
    "tool_name": "tool( call| definition)? name",
    "tool_call_id": "tool( call| use)? id",
    "tool_description": "tool( definition)? description",
    "agent_name": "agent name",
    "conversation_id": "(session|conversation) id",
    "user_id": "user id",
    "settings": "(invocation|model|request) (parameters|settings|config)|params|metadata",
}
_ENDINGS: Final = [(meaning, re.compile(rf"(?:^|(?<= ))(?:{ending})\Z")) for meaning, ending in _MEANINGS.items()]
# Too common to be worth reading a span for, unless they are a tool's.
_WEAK: Final = ("return", "result", "results", "args", "kwargs", "arguments", "query", "history", "contents")
_SECOND_SIGNS: Final = ("count", "usage", "type", "model", "request_model")

_COUNTS: Final = {
    "cache_write": {"write", "creation"},
    "cache_read": {"cache", "cached"},
    "reasoning": {"reasoning", "thinking", "thoughts"},
    "input": {"input", "prompt", "in"},
    "output": {"output", "completion", "candidates", "generated", "out"},
    "total": {"total"},
}
_COUNT_WORDS: Final = frozenset({"token", "tokens", "count", "num", "usage", "llm", "read", "hit", "content"}).union(
    *_COUNTS.values()
)
_NOT_BILLED: Final = frozenset(
    {
        "max",
        "limit",
        "ratelimit",
        "remaining",
        "estimated",
        "cumulative",
        "aggregated",
        "cost",
        "audio",
        "image",
        "video",
        "text",
    }
)


class KeyName(NamedTuple):
    key: str
    meaning: str
    words: tuple[str, ...]  # up to an index, and without fillers at the end
    family: str  # the first word, if the key has a prefix
    list_prefix: str | None  # of a key that is one field of a list, such as `acme.messages.` in `acme.messages.0.role`


def words_of(text: str) -> tuple[str, ...]:
    return tuple([word.lower() for word in _WORD.findall(text)])


def is_general(key: str) -> bool:
    first, dot, _ = key.partition(".")
    return bool(dot) and first in _OTHER_FIELDS


def name_of(key: str) -> KeyName | None:
    if len(key) > _LONGEST:
        return None
    index = _INDEX.search(key)
    if index is None:
        return _name_of(key)
    name = _name_of(key[: index.start()])
    if name is None or name.meaning not in ("input", "output", "calls", "tools"):
        return None
    return name._replace(key=key, list_prefix=f"{name.key}.")


@lru_cache(maxsize=8192)
def _name_of(key: str) -> KeyName | None:
    words = words_of(key)
    if not words or ("." in key and words[0] in _OTHER_FIELDS):
        return None
    family = words[0] if "." in key or ":" in key else ""
    if count_named(key):
        return KeyName(key, "count", words, family, None)
    while len(words) > 1 and words[-1] in _FILLERS:
        words = words[:-1]
    phrase = " ".join(words)
    meaning = next((meaning for meaning, ending in _ENDINGS if ending.search(phrase)), None)
    return None if meaning is None else KeyName(key, meaning, words, family, None)


def count_named(key: str) -> str | None:
    """The field of `Counts` that a key or a path names, such as `input` for `usage.promptTokens`."""
    return _count_named(key) if len(key) <= _LONGEST else None


@lru_cache(maxsize=1024)
def _count_named(key: str) -> str | None:
    words, last = set(words_of(key)), set(words_of(key.rpartition(".")[2]))
    if words.isdisjoint(("token", "tokens", "usage")) or not last <= _COUNT_WORDS or not _NOT_BILLED.isdisjoint(words):
        return None
    return next((field for field, spellings in _COUNTS.items() if not spellings.isdisjoint(last)), None)


def is_worth_reading(key: str) -> bool:
    """Whether this key alone is a reason to look at a span's values."""
    if not _MAY_MATTER.search(key) or (name := name_of(key)) is None:
        return False
    if name.meaning in ("input", "output"):
        return name.words[-1] not in _WEAK or "tool" in name.words
    return name.meaning == "tool_name" or (name.meaning in ("count", "usage") and any("token" in w for w in name.words))


def is_second_sign(key: str) -> bool:
    """Whether a span with this key could be GenAI even if none of its values is a conversation."""
    name = name_of(key)
    return name is not None and (name.meaning in _SECOND_SIGNS or name.list_prefix is not None or "tool" in name.words)
