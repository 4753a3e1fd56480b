"""Redaction of whole values. JSON is taken apart, however often it was encoded, so that it stays valid."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from typing import Final

from spanform.jsontext import Json, JsonObject, dumps, to_text
from spanform.otlp.values import Binary, distinct
from spanform.policy.allowed import holds_figures, is_identifier, is_standard, names_a_service
from spanform.policy.chat_shapes import is_choice, is_message, is_tool, may_hold_chat
from spanform.policy.detectors import DETECTORS
from spanform.policy.media import is_media, is_sealed, is_signature
from spanform.policy.named_values import fold
from spanform.policy.scrubber import KEY_LABEL, Scrubber
from spanform.policy.settings import Redaction
from spanform.policy.trees import PAYLOAD_FIELDS, SCHEMA_KEYS, inside, may_be_json, parse, plain_json, utf8

_STRUCTURE_FIELDS: Final = frozenset(
    {"role", "type", "id", "kind", "finish_reason", "finish_reason_raw", "modality", "mime_type", "file_id", "size"}
)
_CALL_ID_KEYS: Final = frozenset({"callid", "toolcallid", "tooluseid"})
_CHAT_LISTS: Final = ("messages", "choices", "tools")
_MAX_COUNT: Final = 10**9
_SMALLEST_CARD: Final = 10**12
_LONGEST_REMEMBERED: Final = 64 * 1024
_LONGEST_HISTORY: Final = 4 * 1024 * 1024
_SHORT: Final = 128
_SLICES: Final = 128

_OPENING: Final = '[{"role":'
_NEXT_MESSAGE: Final = '},{"role":'

Redact = Callable[[Json], Json]

_scrubber: Final = lru_cache(maxsize=64)(Scrubber)


class Redactor:
    """Made for one request, whose spans repeat the same history: it remembers each text that it has seen."""

    def __init__(self, rules: Redaction) -> None:
        self._scrubber = _scrubber(rules)
        self._patterns = _scrubber(replace(rules, detectors=(), keys=())) if rules.patterns else None
        self._keys = frozenset(map(fold, rules.keys))
        self._seen: dict[str, str] = {}
        self._seen_messages: dict[tuple[Redact, str], str | None] = {}
        # Ids and names tie things together. Only what cannot match them by chance is applied to them.
        certain = tuple(name for name in rules.detectors if not DETECTORS[name][0].numeric)
        for_identifiers = Redaction(certain, hash_key=rules.hash_key)
        self.identifiers: Redactor = self if rules == for_identifiers else Redactor(for_identifiers)

    def attribute(self, key: str, value: Json) -> Json:
        is_number = type(value) in (int, float)
        is_clean = self._number(value) is value if is_number else _is_short(value) and self.text(value) == value
        if ((is_clean or (is_number and is_standard(key))) and not self.names_key(key)) or names_a_service(key):
            return value
        if is_identifier(key):
            return self.identifiers.value(value)
        if key in SCHEMA_KEYS:
            return self._conversation(value, self._schema_items)
        if self.names_key(key):
            return self._whole(value)
        if may_hold_chat(key):
            return self._conversation(value, self._chat)
        if holds_figures(key):
            return inside(value, lambda tree: self.value(tree, key))
        return self.value(value, key)

    def names_key(self, key: str) -> bool:
        """A dotted key is a flattened path. `keys: [address]` means a customer's, not `server.address`."""
        if not self._keys:
            return False
        return not self._keys.isdisjoint(map(fold, [key] if is_standard(key) else [key, *key.split(".")]))

    def text(self, text: str) -> str:
        if len(text) > _LONGEST_REMEMBERED:
            return self._text(text)
        redacted = self._seen.get(text)
        if redacted is None:
            redacted = self._seen[text] = self._text(text)
        return redacted

    def may_change(self, text: bytes) -> bool:
        return self._scrubber.may_change(text)

    def may_change_numbers(self, numbers: list[float]) -> bool:
        if not self._patterns:
            numbers = [number for number in numbers if abs(number) >= _SMALLEST_CARD]
        return bool(numbers) and self.may_change(b"\0".join(map(_digits, set(numbers))))

    def _text(self, text: str) -> str:
        if not may_be_json(text):
            return self._scrubbed(text)
        if not self.may_change(utf8(text)):
            return text
        tree = parse(text)
        if tree is None:
            return self._scrubbed(text)
        changed = self.value(tree)
        return text if changed == tree else dumps(changed).decode()

    def _scrubbed(self, text: str) -> str:
        scrubbed = self._scrubber.changed(utf8(text))
        return text if scrubbed is None else scrubbed.decode(errors="surrogatepass")

    def _each(self, items: list[Json], redact: Redact) -> list[Json]:
        """Most of a history or a table holds nothing, and that is told from its bytes faster than by walking it."""
        if len(items) < 3:
            return self._mended([redact(item) for item in items])
        redacted: list[Json] = []
        step = len(items) // _SLICES + 1
        for start in range(0, len(items), step):
            some = items[start : start + step]
            encoded = plain_json(some)
            redacted += map(redact, some) if encoded is None or self.may_change(encoded) else some
        return self._mended(redacted)

    def value(self, value: Json, key: str = "", holder: JsonObject | None = None, counts: bool = False) -> Json:
        """`key` and `holder` say where the value stands. `counts` is set below a key that names token counts."""
        if isinstance(value, str):
            if isinstance(value, Binary):
                return self._binary(value, key, holder)
            return value if _is_opaque(key, value, holder) else self.text(value)
        if value is None or isinstance(value, bool):
            return value
        counts = counts or holds_figures(key)
        if isinstance(value, list):
            return self._each(value, lambda item: self.value(item, key, None, counts))
        if isinstance(value, dict):
            return distinct(self._field(name, value, counts) for name in value)
        return value if counts and value < _MAX_COUNT else self._number(value)

    def _binary(self, value: Binary, key: str, holder: JsonObject | None) -> Binary:
        if _is_opaque(key, value, holder):
            data = value.data()
            if b"\0" in data or data.decode(errors="ignore").encode() != data:
                return value
        return Binary.of(self._scrubber.scrub(value.data()))

    def _number(self, number: float) -> Json:
        # As text, `2.4111111111111111` could be the second card in a list.
        scrubber = self._scrubber if abs(number) >= _SMALLEST_CARD else self._patterns
        redacted = scrubber.changed(_digits(number)) if scrubber else None
        return number if redacted is None else redacted.decode()

    def _field(self, name: str, holder: JsonObject, counts: bool = False) -> tuple[str, Json]:
        value, folded = holder[name], fold(name)
        is_count = counts and isinstance(value, int | float)  # `keys: [input]` does not mean the input tokens
        if (folded in self._keys and not is_count) or (name == "logprobs" and isinstance(value, list | dict) and value):
            value = self._whole(value)  # log probabilities spell the answer token by token, and byte by byte
        elif folded in _CALL_ID_KEYS or (name == "index" and isinstance(value, int)):
            value = self.identifiers.value(value)
        elif name == "properties" and holder.get("type") == "object" and isinstance(value, dict):
            # A JSON Schema names keys without holding their values.
            value = distinct((self.text(key), self.value(schema)) for key, schema in value.items())
        else:
            value = self.value(value, name, holder, counts)
        return self.text(name), value

    def _whole(self, value: Json) -> Json:
        text = utf8(to_text(value))
        if value is None or self._scrubber.is_marks(text, 0, len(text)):
            return value
        return self._scrubber.label(KEY_LABEL, text)

    def _conversation(self, value: Json, redact: Redact) -> Json:
        """An agent sends its history again with each call, so compact JSON is cut where each message starts."""
        if type(value) is not str:
            return redact(value)
        if value.startswith(_OPENING) and value.endswith("}]") and len(value) <= _LONGEST_HISTORY:
            messages = [self._message(text, redact) for text in value[len(_OPENING) : -2].split(_NEXT_MESSAGE)]
            if None not in messages:
                return f"{_OPENING}{_NEXT_MESSAGE.join(filter(None, messages))}}}]"
        return inside(value, redact) if self.may_change(utf8(value)) else value

    def _message(self, piece: str, redact: Redact) -> str | None:
        """None if a cut was inside a message, as in a tool's result that lists some."""
        if (redact, piece) not in self._seen_messages:
            text, redacted = f"{_OPENING}{piece}}}]", None
            if piece and not self.may_change(utf8(text)):
                redacted = piece
            elif (tree := parse(text)) and all(map(_is_any_message, tree)):
                text = text if (changed := redact(tree)) == tree else dumps(changed).decode()
                redacted = text[len(_OPENING) : -2] if text.startswith(_OPENING) else None
            self._seen_messages[redact, piece] = redacted
        return self._seen_messages[redact, piece]

    def _schema_items(self, items: Json) -> Json:
        """Messages, parts or tool definitions. No rule may damage the fields that make them what they are."""
        if not isinstance(items, list):
            return self.value(items)
        return self._each(items, self._schema_item)

    def _schema_item(self, item: Json) -> Json:
        return distinct(self._schema_field(name, item) for name in item) if isinstance(item, dict) else self.value(item)

    def _schema_field(self, name: str, item: JsonObject) -> tuple[str, Json]:
        value = item[name]
        if name == "parts":
            return name, self._schema_items(value)
        if name in PAYLOAD_FIELDS:
            return name, self.value(value, name, item)
        # On a message, `name` is the sender's.
        if (name in _STRUCTURE_FIELDS or (name == "name" and "type" in item)) and not isinstance(value, list | dict):
            return name, self.identifiers.value(value)
        return self._field(name, item)

    def _chat(self, value: Json) -> Json:
        """The same for the backends' conventions. What has none of their shapes is the application's own."""
        if isinstance(value, list):
            return self._each(value, self._chat)
        if is_message(value) or is_choice(value) or is_tool(value):
            return self._chat_item(value)
        if not isinstance(value, dict):
            return self.value(value)
        return distinct(
            (name, self._chat(item)) if name in _CHAT_LISTS and isinstance(item, list) else self._field(name, value)
            for name, item in value.items()
        )

    def _chat_item(self, item: JsonObject) -> JsonObject:
        def field(name: str, value: Json) -> tuple[str, Json]:
            if name == "function" and isinstance(value, dict):
                return name, distinct(self._schema_field(inner, value | {"type": name}) for inner in value)
            if name in ("message", "tool_calls"):
                return name, self._chat(value)
            is_listed = name in ("thinking", "redacted_thinking", "outline") or (
                name == "content" and _is_blocks(value)
            )
            return (name, self._schema_items(value)) if is_listed else self._schema_field(name, item)

        return distinct(field(name, value) for name, value in item.items())

    def _mended(self, items: list[Json]) -> list[Json]:
        """A streamed answer may be one text block for each chunk. If a match spans blocks, the first takes all text."""
        if len(items) < 2:
            return items
        mended: list[Json] = []
        for field, group in groupby(items, _text_field):
            blocks = list(group)
            if field and len(blocks) > 1:
                joined = "".join(block[field] for block in blocks)
                if (redacted := self.text(joined)) != joined:
                    blocks = [blocks[0] | {field: redacted}, *(block | {field: ""} for block in blocks[1:])]
            mended += blocks
        return mended


def _is_short(value: Json) -> bool:
    return type(value) is str and len(value) <= _SHORT


def _digits(number: float) -> bytes:
    return str(int(number) if isinstance(number, float) and number.is_integer() else number).encode()


def _is_opaque(key: str, text: str, holder: JsonObject | None) -> bool:
    return is_signature(key, text) or is_sealed(key, holder) or is_media(key, text, holder)


def _is_any_message(item: Json) -> bool:
    return is_message(item) or (isinstance(item, dict) and "parts" in item)


def _is_blocks(content: Json) -> bool:
    """A tool's result can stand in a list of one too."""
    return isinstance(content, list) and all(
        isinstance(block, dict) and block.get("type") in ("text", "image_url") and len(block) == 2 for block in content
    )


def _text_field(block: Json) -> str | None:
    if not isinstance(block, dict):
        return None
    field = "content" if block.get("type") in ("text", "reasoning") and "content" in block else "text"
    return field if type(block.get(field)) is str else None
