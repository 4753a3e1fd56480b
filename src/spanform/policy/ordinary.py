"""What a span that is not GenAI keeps without content.

Any span may lie in a trace with a model call, and may end before that call is seen or reach another replica. So these
rules hold for all spans, and go by the key and the value alone.
"""

import re
from collections.abc import Callable
from typing import Final, NamedTuple

from spanform.jsontext import Json
from spanform.policy.allowed import is_operational, origin_of
from spanform.policy.key_meanings import by_key, meaning_of


class TextRule(NamedTuple):
    allows: Callable[[str], object]
    instead: Callable[[str], str | None] = lambda text: None  # what is left of text that it does not allow
    keeps_numbers: bool = True


def _only(pattern: str) -> Callable[[str], object]:
    return re.compile(pattern, re.ASCII | re.DOTALL).fullmatch


_TOKEN: Final = r"(?:[\w.,/#$=*+~|()<>\[\]-]++|:(?!//)|@(?=\d))"  # `@` only before a version
_is_label: Final = _only(rf"(?=.{{0,256}}\Z)(?!\+\d{{8}}){_TOKEN}*+|(?=.{{0,48}}\Z)[\w./()-]++(?: [\w./()-]++){{1,2}}")
# Spaces are written as `%20` or `+` in a URL, or as the dashes of a slug.
_IN_URL: Final = r"(?:[\w./:,;~#$*{}\[\]]++|-(?![A-Za-z]++-[A-Za-z]++-[A-Za-z]))"
_PARAMETER: Final = re.compile(r"([^&=]*)=")
_is_plain_query: Final = _only(rf"(?:{_IN_URL}|[&=])*+")
_ASKS_OR_UNLOCKS: Final = re.compile(r"(?i)q|s|.*(?:key|token|sig|signature|code)")


def _is_harmless_query(query: str) -> bool:
    return bool(_is_plain_query(query)) and all(map(_is_harmless_parameter, _PARAMETER.findall(query)))


def _is_harmless_parameter(name: str) -> bool:
    return meaning_of(name) == "other" and not _ASKS_OR_UNLOCKS.fullmatch(name)


# A vector store's query is under the same key as SQL, and may also start with "select".
_SQL: Final = (
    r"\s*+(?:(?:SELECT|INSERT|UPDATE|DELETE|WITH|CREATE|ALTER|DROP|CALL|MERGE|BEGIN|COMMIT|ROLLBACK)\b"
    r"|(?:select|insert|update|delete|with)\b(?=[^=*(_]*+[=*(_]))"
)
_SQL_TEXT: Final = r"""(?:[^'"$/-]++|/(?!\*)|-(?!-)|\$(?=\d)|"[\w$]*+")"""
_is_sanitized_sql: Final = _only(rf"{_SQL}{_SQL_TEXT}*+")
_SQL_LITERAL: Final = re.compile(
    r"""(?P<name>"[\w$]*+")|(?P<comment>--[^\n]*+|/\*.*?(?:\*/|\Z))|'(?:[^'\\]++|''|\\.)*+'?|"(?:[^"\\]++|\\.)*+"?""",
    re.DOTALL,
)
_COMMAND: Final = r"[A-Z]{3,16}(?: \?)*+"  # as instrumentations of Redis write it


def _without_literals(statement: str) -> str | None:
    sanitized = _SQL_LITERAL.sub(lambda found: " " if found["comment"] else found["name"] or "?", statement).strip()
    return sanitized if _is_sanitized_sql(sanitized) else None


NO_CONTENT: Final = TextRule(_only(""), keeps_numbers=False)
_NO_TEXT: Final = TextRule(_only(""))
LABEL: Final = TextRule(_is_label, origin_of)
_URL: Final = TextRule(lambda url: origin_of(url) == url, origin_of)
_PATH: Final = TextRule(_only(f"{_IN_URL}*+"))
_TARGET: Final = TextRule(_PATH.allows, lambda target: path if _PATH.allows(path := target.partition("?")[0]) else None)
_CLASS_NAME: Final = TextRule(_only(r"[^\s@]*+"))
_QUERY: Final = TextRule(_is_harmless_query)
_STATEMENT: Final = TextRule(_only(rf"{_SQL}(?:{_SQL_TEXT}|'[\w.:~#-]{{0,64}}')*+|{_COMMAND}"), _without_literals)
_BARE_STATEMENT: Final = TextRule(_only(rf"{_SQL}{_SQL_TEXT}*+|{_COMMAND}"), _without_literals)

# Each key's rule anywhere, and in a trace that is known to hold a GenAI span, where even a single word goes.
_BY_KEY: Final = {
    "url.full": (_URL, _URL),
    "url.original": (_URL, _URL),
    "http.url": (_URL, _URL),
    "url.path": (_PATH, _NO_TEXT),
    "http.target": (_TARGET, _NO_TEXT),
    "url.query": (_QUERY, _NO_TEXT),
    "url.fragment": (_NO_TEXT, _NO_TEXT),
    "db.query.text": (_STATEMENT, _BARE_STATEMENT),
    "db.statement": (_STATEMENT, _BARE_STATEMENT),
    "error.type": (_CLASS_NAME, _CLASS_NAME),
    "exception.type": (_CLASS_NAME, _CLASS_NAME),
    "process.command_line": (_NO_TEXT, _NO_TEXT),
}
_BY_MEANING: Final = {"content": NO_CONTENT, "measure": _NO_TEXT, "private": _NO_TEXT, "other": LABEL}
_LONGEST_LIST: Final = 8  # an embedding or a list of tokens can be turned back into its text


@by_key
def _rule_by_name(key: str) -> TextRule | None:
    return None if is_operational(key) else _BY_MEANING[meaning_of(key)]


def rule_for(key: str, near_genai: bool = False) -> TextRule | None:
    """None for a key of the conventions that never holds what somebody said."""
    return _BY_KEY[key][near_genai] if key in _BY_KEY else _rule_by_name(key)


def kept_of(value: Json, rule: TextRule) -> Json:
    """None if nothing of the value stays."""
    if type(value) is str:
        return value if rule.allows(value) else rule.instead(value)
    if isinstance(value, int | float):
        return value if rule.keeps_numbers or isinstance(value, bool) else None
    if not isinstance(value, list):
        return None
    return value if len(value) <= _LONGEST_LIST and all(kept_of(item, rule) == item for item in value) else None
