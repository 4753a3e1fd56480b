"""The policy for one value: media, then redaction, then size limits."""

import re
from functools import cached_property
from operator import itemgetter
from typing import TYPE_CHECKING, Final

from opentelemetry.proto.common.v1.common_pb2 import AnyValue

from spanform import names
from spanform.jsontext import Json
from spanform.otlp.values import any_value, plain
from spanform.policy import ordinary, trees
from spanform.policy.allowed import holds_parameters, matcher, without_content, without_prompt_settings
from spanform.policy.markers import MEDIA_REPLACED, SHORTENED
from spanform.policy.media import replace_media
from spanform.policy.pairs import Attributes, get, put, reduce_values, retain
from spanform.policy.settings import Limits, Policy
from spanform.policy.shorten import limit_attribute, limit_parts, stored_size
from spanform.reading.registry import BUILT_IN, Registry

if TYPE_CHECKING:
    from spanform.policy.redaction import Redactor

_TEMPLATE_KEYS: Final = ("gen_ai.prompt.name", "gen_ai.prompt.version")  # under a prefix that holds content
FLATTENED_BLOCK: Final = re.compile(r"(.+)\.(\d{1,9})\.(?:message_content\.)?text")
_MAX_ROUNDS: Final = 8
_LONGEST_ADDRESS: Final = 256
_SMALLEST_WORTH_A_DIGEST: Final = 256  # the description itself takes over 100 bytes


class AttributeRules:
    """Serves one request. `warnings` collects codes until `write_warnings` puts them on a span or record."""

    def __init__(self, policy: Policy, registry: Registry = BUILT_IN) -> None:
        self.policy = policy
        self.registry = registry
        self._is_content_key = registry.content_keys.match
        self._limits = policy.limits or Limits()
        self.warnings: set[str] = set()
        self.redactor: Redactor | None = None
        if policy.redaction:
            from spanform.policy import redaction  # RE2 is loaded only by those who redact

            self.redactor = redaction.Redactor(policy.redaction)

    @cached_property
    def redaction_only(self) -> "AttributeRules":
        rules = AttributeRules(Policy(), self.registry)
        rules.redactor = self.redactor
        return rules

    def redacted(self, text: str) -> str:
        return self.redactor.text(text) if self.redactor else text

    def redacted_identifier(self, text: str) -> str:
        try:
            return self.redactor.identifiers.text(text) if self.redactor else text
        except Exception:  # whatever went wrong, the text has not been checked
            return ""

    def restrict_all(self, attributes: Attributes, all_content: bool = False) -> None:
        if not (self.redactor or self.policy.limits):
            return
        if self.redactor:
            _redact_flattened_blocks(attributes, self.redactor)
        for pair in attributes:
            self.restrict(key := pair.key, pair.value, all_content)
            if self.redactor and (redacted := self.redactor.identifiers.text(key)) != key:
                pair.key = redacted

    def restrict(self, key: str, value: AnyValue, is_content: bool = False) -> None:
        before = plain(value)
        after = self.restricted(key, before, is_content)
        if after is before or after == before:
            return
        del before  # it may be large
        if type(after) is str:
            value.string_value = after
        else:
            value.CopyFrom(any_value(after))

    def restricted(self, key: str, value: Json, is_content: bool = False) -> Json:
        if not self.policy.limits:
            return self.redactor.attribute(key, value) if self.redactor else value
        # Cutting can make a match, such as 16 digits out of 20, and a label can be longer than what it replaced.
        for _ in range(_MAX_ROUNDS):
            if self._limits.digest_media:
                value = self._noted(MEDIA_REPLACED, value, replace_media(value, 0, key))
            if self.redactor:
                value = self.redactor.attribute(key, value)
            shortened = self._shortened(key, value, is_content)
            if shortened is value:
                return value
            value = shortened
        raise trees.Unreadable

    def _shortened(self, key: str, value: Json, is_content: bool) -> Json:
        part, attribute = self._limits.part, self._limits.attribute
        if part and stored_size(value) > part and (is_content or self.holds_content(key)):
            value = self._noted(MEDIA_REPLACED, value, replace_media(value, part, key))  # half a file is of no use
            value = self._noted(SHORTENED, value, limit_parts(key, value, part))
        if attribute and stored_size(value) > attribute:
            value = self._noted(MEDIA_REPLACED, value, replace_media(value, _SMALLEST_WORTH_A_DIGEST, key))
            value = self._noted(SHORTENED, value, limit_attribute(key, value, attribute))
        return value

    def _noted(self, warning: str, before: Json, after: Json) -> Json:
        if after is before or after == before:
            return before
        self.warnings.add(warning)
        return after

    def has_genai_content(self, attributes: Attributes) -> bool:
        """Whether there is a content key in an LLM library's namespace. Any program may write a bare `input`."""
        return any(self._is_content_key(pair.key) and not pair.key.isidentifier() for pair in attributes)

    def holds_content(self, key: str) -> bool:
        """Whether the key is an emitter's for content, or is named like one."""
        return bool(self._is_content_key(key)) or ordinary.rule_for(key) is ordinary.NO_CONTENT

    def restrict_ordinary(self, attributes: Attributes) -> None:
        """Outside GenAI, all is redacted, but only content has size limits."""
        self.redaction_only.restrict_all(attributes)
        for pair in attributes if self.policy.limits else ():
            if self.holds_content(pair.key):
                self.restrict(pair.key, pair.value)

    def drop_listed(self, attributes: Attributes) -> None:
        if self.policy.drop:
            dropped, spared = matcher(self.policy.drop), matcher(self.policy.spare)
            retain(attributes, lambda pair: spared(pair.key) or not dropped(pair.key))

    def remove_content(self, attributes: Attributes) -> None:
        """For GenAI spans and records, which keep only what is known to be harmless."""
        reduce_values(attributes, self._allowed)

    def _allowed(self, key: str, value: Json) -> Json:
        key = key.removeprefix(names.ORIGINAL)
        if holds_parameters(key):
            return without_prompt_settings(value)
        if self._is_content_key(key) and key not in _TEMPLATE_KEYS:
            return None
        value = self._with_address_redacted(key, value)
        return without_content(key, value, self.policy.spare, is_name=key in self.policy.dimensions)

    def remove_ordinary_content(self, attributes: Attributes, near_genai: bool = False) -> None:
        def kept(key: str, value: Json) -> Json:
            rule = self.ordinary_rule(key, near_genai)
            left = ordinary.kept_of(self._with_address_redacted(key, value), rule) if rule else value
            return self._allowed(key, value) if left is None else left  # never less than a GenAI span keeps

        reduce_values(attributes, kept)

    def ordinary_rule(self, key: str, near_genai: bool = False) -> ordinary.TextRule | None:
        if self._is_content_key(key):
            return ordinary.NO_CONTENT
        if key in self.policy.spare:
            return None
        rule = ordinary.rule_for(key, near_genai)
        return ordinary.LABEL if rule and self.policy.spare and matcher(self.policy.spare)(key) else rule

    def _with_address_redacted(self, key: str, value: Json) -> Json:
        """A user's id that is an address can stay as its label, whose hash still tells users apart."""
        is_address = type(value) is str and len(value) <= _LONGEST_ADDRESS and ("@" in value or value.startswith("+"))
        return self.redactor.attribute(key, value) if self.redactor and is_address else value

    def write_warnings(self, attributes: Attributes) -> None:
        if self.warnings:
            earlier = get(attributes, names.WARNINGS)
            codes = earlier if isinstance(earlier, list) else []
            put(attributes, names.WARNINGS, codes + [code for code in sorted(self.warnings) if code not in codes])
            self.warnings.clear()


def _redact_flattened_blocks(attributes: Attributes, redactor: "Redactor") -> None:
    """The text blocks of one message, each in an attribute of its own, are checked together."""
    messages: dict[str, list[tuple[int, AnyValue]]] = {}
    for pair in attributes:
        if pair.key.endswith("text") and (found := FLATTENED_BLOCK.fullmatch(pair.key)) and pair.value.string_value:
            messages.setdefault(found[1], []).append((int(found[2]), pair.value))
    for numbered in messages.values():
        values = [value for _, value in sorted(numbered, key=itemgetter(0))]
        for value, block in zip(values, redactor.value([{"text": v.string_value} for v in values]), strict=True):
            value.string_value = block["text"]
