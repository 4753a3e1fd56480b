"""The policy for one value: media, then redaction, then size limits."""

import re
from collections.abc import Callable
from functools import cached_property
from operator import itemgetter
from typing import TYPE_CHECKING, Final, TypeVar

from google.protobuf.internal.containers import RepeatedCompositeFieldContainer
from google.protobuf.message import Message
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue

from spanform.jsontext import Json
from spanform.policy import trees
from spanform.policy.allowed import matcher, without_content
from spanform.policy.markers import MEDIA_REPLACED, SHORTENED
from spanform.policy.media import replace_media
from spanform.policy.settings import Limits, Policy
from spanform.policy.shorten import limit_attribute, limit_parts, stored_size
from spanform.reading.registry import BUILT_IN, Registry

if TYPE_CHECKING:
    from spanform.policy.redaction import Redactor

Item = TypeVar("Item", bound=Message)
Attributes = RepeatedCompositeFieldContainer[KeyValue]

WARNINGS_KEY: Final = "spanform.warnings"
_TEMPLATE_KEYS: Final = ("gen_ai.prompt.name", "gen_ai.prompt.version")  # under a prefix that holds content
_FLATTENED_BLOCK: Final = re.compile(r"(.+)\.(\d{1,9})\.(?:message_content\.)?text")
_MAX_ROUNDS: Final = 8
_SMALLEST_WORTH_A_DIGEST: Final = 256  # the description itself takes over 100 bytes


class AttributeRules:
    """Serves one request. `warnings` collects codes until `write_warnings` puts them on a span or record."""

    def __init__(self, policy: Policy, registry: Registry = BUILT_IN) -> None:
        self.policy = policy
        self._is_content_key = registry.content_keys.match
        self._limits = policy.limits or Limits()
        self.warnings: set[str] = set()
        self.redactor: Redactor | None = None
        if policy.redaction:
            from spanform.policy import redaction  # RE2 is loaded only by those who redact

            self.redactor = redaction.Redactor(policy.redaction)

    @cached_property
    def redaction_only(self) -> "AttributeRules":
        return AttributeRules(Policy(redaction=self.policy.redaction))

    def redacted(self, text: str) -> str:
        return self.redactor.text(text) if self.redactor else text

    def restrict_all(self, attributes: Attributes, all_content: bool = False) -> None:
        if not (self.redactor or self.policy.limits):
            return
        if self.redactor:
            _redact_flattened_blocks(attributes, self.redactor)
        for pair in attributes:
            self.restrict(pair.key, pair.value, all_content)
            if self.redactor and (key := self.redactor.identifiers.text(pair.key)) != pair.key:
                pair.key = key

    def restrict(self, key: str, value: AnyValue, is_content: bool = False) -> None:
        before = trees.read(value)
        after = self.restricted(key, before, is_content)
        if after is not before and after != before:
            value.CopyFrom(trees.write(after))

    def restricted(self, key: str, value: Json, is_content: bool = False) -> Json:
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
        if part and stored_size(value) > part and (is_content or self._is_content_key(key)):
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

    def restrict_ordinary(self, attributes: Attributes) -> None:
        """Outside GenAI, a key such as `input` may hold content, but says nothing about the keys beside it."""
        if self.policy.no_content:
            retain(attributes, lambda pair: not self._is_content_key(pair.key))
        for pair in attributes:
            if self._is_content_key(pair.key):
                self.restrict(pair.key, pair.value)

    def drop_listed(self, attributes: Attributes) -> None:
        if self.policy.drop:
            dropped, spared = matcher(self.policy.drop), matcher(self.policy.spare)
            retain(attributes, lambda pair: spared(pair.key) or not dropped(pair.key))

    def remove_content(self, attributes: Attributes) -> None:
        retain(attributes, self._stays_without_content)

    def _stays_without_content(self, pair: KeyValue) -> bool:
        if self._is_content_key(pair.key) and pair.key not in _TEMPLATE_KEYS:
            return False
        before = trees.read(pair.value)
        after = without_content(pair.key, before, self.policy.spare)
        if after is not before:
            pair.value.CopyFrom(trees.write(after))
        return after is not None

    def write_warnings(self, attributes: Attributes) -> None:
        if self.warnings:
            earlier = get(attributes, WARNINGS_KEY)
            codes = earlier if isinstance(earlier, list) else []
            put(attributes, WARNINGS_KEY, codes + [code for code in sorted(self.warnings) if code not in codes])
            self.warnings.clear()


def _redact_flattened_blocks(attributes: Attributes, redactor: "Redactor") -> None:
    """The text blocks of one message, each in an attribute of its own, are checked together."""
    messages: dict[str, list[tuple[int, AnyValue]]] = {}
    for pair in attributes:
        if (found := _FLATTENED_BLOCK.fullmatch(pair.key)) and pair.value.string_value:
            messages.setdefault(found[1], []).append((int(found[2]), pair.value))
    for numbered in messages.values():
        values = [value for _, value in sorted(numbered, key=itemgetter(0))]
        for value, block in zip(values, redactor.value([{"text": v.string_value} for v in values]), strict=True):
            value.string_value = block["text"]


def retain(items: RepeatedCompositeFieldContainer[Item], stays: Callable[[Item], object]) -> None:
    kept = [item for item in items if stays(item)]
    if len(kept) < len(items):
        del items[:]
        items.extend(kept)


def get(attributes: Attributes, key: str) -> Json:
    return next((trees.read(pair.value) for pair in reversed(attributes) if pair.key == key), None)


def put(attributes: Attributes, key: str, value: Json) -> None:
    pair = next((pair for pair in reversed(attributes) if pair.key == key), None)
    (attributes.add(key=key) if pair is None else pair).value.CopyFrom(trees.write(value))
