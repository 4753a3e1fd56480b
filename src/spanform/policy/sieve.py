"""Finding the spans that a policy may change, without building the others.

Serialized spans that are put end to end parse as one message, whose repeated fields hold what all of them have. So one
test serves for many spans, and only a group that fails it is taken apart.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import compress
from typing import TYPE_CHECKING, Any, Final

from spanform import names
from spanform.otlp.schemas import message_classes
from spanform.otlp.value_columns import value_columns
from spanform.policy.attributes import FLATTENED_BLOCK, AttributeRules
from spanform.policy.ordinary import TextRule
from spanform.policy.sampling import SESSION_KEYS
from spanform.policy.span import KIND_KEYS, is_stream_event
from spanform.policy.span_names import is_code_name

if TYPE_CHECKING:
    from spanform.policy.redaction import Redactor

_SCHEMA: Final = {
    "Spans": {
        "states": "3 *bytes",
        "names": "5 *string",
        "pairs": "9 *bytes",
        "events": "11 Events",
        "links": "13 Links",
        "status": "15 Statuses",
    },
    "Events": {"names": "2 *string", "pairs": "3 *bytes"},
    "Links": {"states": "3 *bytes", "pairs": "4 *bytes"},
    "Statuses": {"messages": "2 *bytes"},
    "Pairs": {"keys": "1 *string", "values": "2 *bytes"},
}
_Spans, _Pairs = message_classes(_SCHEMA, "Spans", "Pairs")
[_SpansWithoutPairs] = message_classes(_SCHEMA | {"Spans": _SCHEMA["Spans"] | {"pairs": "9 bytes"}}, "Spans")
_GROUP: Final = 256
_PARTS: Final = 8
_GROUP_BYTES: Final = 256 * 1024  # a test makes several copies, and a group that is larger seldom passes


class Sieve:
    """Serves one request. It may pick a span that then stays as it is, but never misses one that would change."""

    def __init__(self, rules: AttributeRules, span_keys: set[str] | None) -> None:
        policy = self._policy = rules.policy
        self._rules = rules
        self._singles_out_genai = bool(policy.removes_content or policy.genai_only or policy.drop or policy.limits)
        self._known_keys: set[str] = set()
        self._suspect_keys: set[str] = set()
        self._text_rules: dict[str, TextRule] = {}
        needs_values = policy.removes_content or policy.redaction
        self._skips_own_pairs = not (needs_values or span_keys is None or self._any_suspect(span_keys))

    def may_change(self, spans: list[bytes], scope: str) -> Iterator[int]:
        """The positions of such spans."""
        if self._singles_out_genai and self._rules.registry.scopes.match(scope):
            yield from range(len(spans))
            return
        for start in range(0, len(spans), _GROUP):
            yield from self._among(spans[start : start + _GROUP], start)

    def _among(self, group: list[bytes], offset: int) -> Iterator[int]:
        if sum(map(len, group)) <= _GROUP_BYTES and self._passes(b"".join(group)):
            return
        if len(group) == 1:
            yield offset
            return
        step = len(group) // _PARTS if len(group) > 2 * _PARTS else 1
        for start in range(0, len(group), step):
            yield from self._among(group[start : start + step], offset + start)

    def _passes(self, serialized: bytes) -> bool:
        try:
            spans = (_SpansWithoutPairs if self._skips_own_pairs else _Spans).FromString(serialized)
            own = () if self._skips_own_pairs else spans.pairs[:]
            distinct = {*own, *spans.events.pairs[:], *spans.links.pairs[:]}  # most attributes repeat
            pairs = _Pairs.FromString(b"".join(distinct))
            keys, events = pairs.keys[:], set(spans.events.names[:])
            # Keys and values are in step only if each pair has both.
            if not len(keys) == len(pairs.values) == len(distinct) or self._any_suspect(set(keys)):
                return False
            if self._singles_out_genai and self._rules.registry.events.match_any(events):
                return False
            if self._policy.removes_content and not self._has_no_content(spans, keys, pairs.values[:], events):
                return False
            redactor = self._rules.redactor
            return not (redactor and _may_be_redacted(spans, pairs.values[:], events, redactor))
        except Exception:  # such as for text that is not UTF-8
            return False

    def _any_suspect(self, keys: set[str]) -> bool:
        for key in keys - self._known_keys:
            if self._is_suspect(key):
                self._suspect_keys.add(key)
            elif self._policy.removes_content and (rule := self._rules.ordinary_rule(key)):
                self._text_rules[key] = rule
            self._known_keys.add(key)
        return not keys.isdisjoint(self._suspect_keys)

    def _is_suspect(self, key: str) -> bool:
        """Whether a span with this key has to be looked at, whatever the value."""
        rules, redactor, sampling = self._rules, self._rules.redactor, self._policy.sampling
        if self._singles_out_genai:
            is_ours = key in (names.SOURCE, names.WARNINGS) or key in KIND_KEYS
            if is_ours or rules.registry.keys.match(key) or rules.holds_content(key):
                return True
        if sampling and sampling.by == "session" and key in (*SESSION_KEYS, names.CONTENT_DRAW):
            return True
        if not redactor:
            return False
        block = FLATTENED_BLOCK.fullmatch(key)
        return bool(block and block[2] != "0") or redactor.names_key(key) or rules.redacted_identifier(key) != key

    def _has_no_content(self, spans: Any, keys: list[str], values: list[bytes], events: set[str]) -> bool:
        if any(spans.status.messages) or not all(map(is_code_name, events.union(spans.names[:]))):
            return False
        by_key = defaultdict(list)
        for key, value in compress(zip(keys, values, strict=True), map(self._text_rules.__contains__, keys)):
            by_key[key].append(value)
        return all(_allows(self._text_rules[key], value_columns(held)) for key, held in by_key.items())


def _allows(rule: TextRule, values: Any) -> bool:
    if values.HasField("lists") or values.maps or values.data:
        return False
    return all(map(rule.allows, map(bytes.decode, values.texts[:])))


def _may_be_redacted(spans: Any, held: list[bytes], events: set[str], redactor: "Redactor") -> bool:
    if any(map(is_stream_event, events)):
        return True
    texts = [name.encode() for name in events.union(spans.names[:])]
    texts += spans.states[:] + spans.links.states[:] + spans.status.messages[:]
    while held:
        values = value_columns(held)
        if values.maps or redactor.may_change_numbers(values.whole_numbers[:] + values.numbers[:]):
            return True
        texts += values.texts[:] + values.data[:]
        held = values.lists.items[:]
    return redactor.may_change(b"\0".join(texts))
