"""Guessing the `sources` entry that would read a span. A person checks it, so it is bolder than reading by shape."""

import re
from collections.abc import Iterable
from typing import Final

import yaml

from spanform.doctor.symptoms import MAX_NAME
from spanform.emitters.by_shape.names import is_general, name_of, words_of
from spanform.emitters.core.counts import count
from spanform.jsontext import Json, JsonObject, decode, to_text

_TOKENS: Final = frozenset({"tokens", "token", "tok", "toks", "usage"})
_NO_COUNT: Final = frozenset({"max", "limit", "budget", "per", "cost", "price", "ms", "time", "remaining", "estimated"})
# A count's field, and the words that show it. The more specific come first.
_COUNTS: Final = {
    "cache_write_tokens": {"write", "written", "creation"},
    "cache_read_tokens": {"cache", "cached"},
    "reasoning_tokens": {"reasoning", "thinking", "thoughts"},
    "input_tokens": {"input", "prompt", "in", "request", "req", "sent"},
    "output_tokens": {"output", "completion", "out", "response", "resp", "generated", "answer", "received"},
}
# Last words that are too common for a span to be read by them.
_LAST_WORDS: Final = {
    **dict.fromkeys(("in", "req", "ask", "asked", "q", "utterance"), "input"),
    **dict.fromkeys(("out", "resp", "res", "said", "a", "generation"), "output"),
    **dict.fromkeys(("engine", "deployment", "llm"), "model"),
}
_FIELDS: Final = ("input", "output", "model", "provider", "input_tokens", "output_tokens", *list(_COUNTS)[:3])
_LANGUAGE_MODEL: Final = re.compile(
    r"(?i)\b(gpt-|o[134]-|claude|gemini-|gemma|llama|mi[sx]tral|deepseek|qwen|grok-|command-[ar]|phi-\d|text-embedding)"
)
_MODEL_ID: Final = re.compile(_LANGUAGE_MODEL.pattern + r"[a-z.-]{0,20}\d[\w.:-]{0,40}")
_CHAT: Final = re.compile(r'"role"\s*:\s*"(system|user|assistant)"')
_QUESTION: Final = re.compile(r'"role"\s*:\s*"(system|user)"')


def may_be_a_call(keys: list[str]) -> bool:
    """A call takes two keys of the application's own. Only spans that have them need to be read."""
    return sum(not is_general(key) for key in keys) >= 2


def is_a_call(attributes: JsonObject, fields: dict[str, str]) -> bool:
    """Whether the suggested fields show a call to a language model, beyond what other spans could have by chance."""
    has_counts = "input_tokens" in fields and "output_tokens" in fields
    if "model" in fields and _LANGUAGE_MODEL.search(attributes[fields["model"]][:MAX_NAME]):
        return not fields.keys().isdisjoint(("output", "input_tokens", "output_tokens"))
    if "input" not in fields or "output" not in fields:
        return has_counts and "model" in fields
    words = {*words_of(fields["input"]), *words_of(fields["output"])}
    is_exchange = all(_is_chat(attributes[fields[side]]) for side in ("input", "output"))
    is_asked = "model" in fields and _is_chat(attributes[fields["input"]])
    return has_counts or is_exchange or is_asked or "llm" in words or {"prompt", "completion"} <= words


def suggest_fields(attributes: JsonObject) -> dict[str, str]:
    """The key for each field of a source, as far as one fits. Of several, the one that holds the most."""
    found: dict[str, list[str]] = {}
    for key, value in attributes.items():
        if len(key) <= MAX_NAME and not is_general(key) and (field := _field_of(key, value)):
            found.setdefault(field, []).append(key)

    def fullness(key: str) -> tuple[bool, int, int]:
        value = attributes[key]
        return _is_chat(value), len(value) if count(value) is None else 0, -len(key)

    return {field: max(found[field], key=fullness) for field in _FIELDS if field in found}


def sources_entry(fields: Iterable[tuple[str, str]]) -> str:
    """YAML, ready for the configuration file."""
    keys = {field: key.replace("$", "$$") for field, key in fields}
    prefixes = {re.split(r"[^A-Za-z0-9]", key)[0].lower() for key in keys.values()}
    name = prefixes.pop() if len(prefixes) == 1 else ""
    return as_yaml("sources", {"name": name or "in_house", **keys})


def as_yaml(section: str, entry: JsonObject) -> str:
    lines = yaml.safe_dump([entry], sort_keys=False, width=1000).splitlines()
    return "\n".join([f"{section}:", *(f"  {line}" for line in lines)])


def _field_of(key: str, value: Json) -> str | None:
    words = words_of(key)
    if count(value) is not None:
        is_tokens = not _TOKENS.isdisjoint(words) and _NO_COUNT.isdisjoint(words)
        return next((field for field, signs in _COUNTS.items() if is_tokens and not signs.isdisjoint(words)), None)
    if not words or not value or not isinstance(value, (str, list, dict)):
        return None
    name = name_of(key)
    if name and name.list_prefix:  # a source takes whole values
        return None
    meaning = name.meaning.removeprefix("request_") if name else _LAST_WORDS.get(words[-1])
    if _is_chat(value) and meaning != "output":  # whatever it is called. An answer alone has no question in it
        return "input" if _QUESTION.search(to_text(value)) else "output"
    if meaning is None and isinstance(value, str) and _MODEL_ID.fullmatch(value):
        return "model"
    is_name = meaning in ("model", "provider")
    return meaning if meaning in ("input", "output") or (is_name and isinstance(value, str)) else None


def _is_chat(value: Json) -> bool:
    if isinstance(value, str):
        return value[:1] in "[{" and _CHAT.search(value) is not None and decode(value) is not value
    return isinstance(value, list) and all(isinstance(item, dict) and "role" in item for item in value)
