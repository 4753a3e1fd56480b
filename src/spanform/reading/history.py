"""An agent sends its whole history again with each turn. What an earlier call had is not read again.

A call that continues an earlier one is shortened to the conversation's first call and the new messages. That span is
read as any other, and the messages in between are put back. Each conversation is once read both ways, to see that they
agree. At any sign of doubt, such as a masked message or copies that differ, the whole span is read.
"""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Final

from spanform import names
from spanform.dialects.core.copies import is_masked
from spanform.emitters.core.places import Copy
from spanform.genai_span import Consumed, Content, GenAiSpan
from spanform.jsontext import to_text
from spanform.memo import Memo, footprint, is_remembering
from spanform.model import Message, ToolDefinition
from spanform.otlp.span import Span
from spanform.reading.growing_lists import JsonList, NumberedList, leading_items
from spanform.reading.registry import Registry
from spanform.reading.span import SpanReader, read_span

_TELLING_ITEMS: Final = 4  # that many tell a conversation from others with the same system prompt
_LONGEST_FIRST: Final = 24  # messages. The first call is read again with every later one, so a long one saves little
# A span with less is read faster than it is looked up.
_LEAST_TEXT: Final = 1500
_LEAST_KEYS: Final = 48


@dataclass(slots=True)
class _History:
    lists: list[JsonList | NumberedList]  # one for each copy of the input
    places: list[str]  # of those copies, the winner's first
    tools: list[ToolDefinition]
    first: list[Message]
    latest: Content
    size: int
    is_proven: bool = False


_HISTORIES: Final[Memo[_History]] = Memo(64 * 1024 * 1024)


def read_in_history(span: Span, registry: Registry) -> GenAiSpan:
    """The same as `read_span`."""
    key = _conversation_of(span, registry) if is_remembering() else None
    if key is None:
        return read_span(span, registry)
    earlier = _HISTORIES.get(key)
    reading, history = (earlier and _read_continued(span, registry, earlier)) or (None, None)
    if earlier and history and not history.is_proven and len(earlier.latest.messages) > len(earlier.first):
        history.is_proven = reading == read_span(span, registry)
        reading = reading if history.is_proven else None
    if reading is None:
        reader = SpanReader(span, registry)
        reading = reader.read()
        history = _history_of(reader, reading) if earlier or len(reader.asked.messages) <= _LONGEST_FIRST else None
        if earlier and history:
            _keep_first_call(history, earlier)
    if history:
        _HISTORIES.put(key, history, history.size)
    return reading


def _conversation_of(span: Span, registry: Registry) -> Hashable | None:
    attributes = span.attributes
    if span.logs or names.SOURCE in attributes:
        return None
    for key in sorted(registry.input_keys.intersection(attributes)):
        text = attributes[key]
        if isinstance(text, str) and len(text) > _LEAST_TEXT and (start := leading_items(text, _TELLING_ITEMS)):
            return registry, span.scope.name, start
    if len(attributes) > _LEAST_KEYS:
        keys = "\n".join(attributes)
        for prefix in registry.input_lists:
            if f"{prefix}{_TELLING_ITEMS}." in keys:
                telling = tuple(f"{prefix}{number}." for number in range(_TELLING_ITEMS))
                return registry, span.scope.name, *[to_text(attributes[k]) for k in attributes if k.startswith(telling)]
    return None


def _history_of(reader: SpanReader, reading: GenAiSpan) -> _History | None:
    copies = _plain_copies(reader, reading)
    lists = [found for copy in copies if (found := _list_of(copy, reading.span))]
    if not copies or len(lists) < len(copies) or reading.input is None:
        return None
    size = sum(footprint(to_text(copy.value)) for copy in copies)
    return _History(lists, _places(copies), reading.tool_definitions, reading.input.messages, reading.input, size)


def _keep_first_call(history: _History, earlier: _History) -> None:
    """After a call that came out of turn. Else all that it holds would be read again with every later one."""
    pairs = list(zip(history.lists, earlier.lists, strict=False))
    is_alike = history.places == earlier.places and all(type(now) is type(before) for now, before in pairs)
    if is_alike and history.first[: len(earlier.first)] == earlier.first:
        history.first = earlier.first
        history.lists = [now._replace(first=before.first) for now, before in pairs]  # type: ignore[arg-type]


def _list_of(copy: Copy, span: Span) -> JsonList | NumberedList | None:
    if isinstance(copy.value, list):
        return NumberedList.of(copy.keys, span.attributes, copy.value)
    is_attribute = isinstance(copy.value, str) and copy.value is span.attributes.get(copy.keys[0])
    return JsonList.of(copy.keys[0], copy.value) if is_attribute else None


def _plain_copies(reader: SpanReader, reading: GenAiSpan) -> list[Copy]:
    """The copies of the input, if each says just what the others do, message by message. Otherwise none."""
    asked, chat = reader.asked, reader.asked.chat
    if chat is None or reading.kind != "generation" or reading.supplied or chat.is_rearranged:
        return []
    copies = [chat.winner, *(copy for copy in asked.copies if copy is not chat.winner and copy.kind != "instructions")]
    answer_keys = {key for copy in reader.answered.copies for key in copy.keys}
    is_plain = (
        len(chat.absorbed) == len(asked.copies)
        and all(copy.keys and answer_keys.isdisjoint(copy.keys) for copy in copies)
        and all(map(reading.consumed.keys.__contains__, (key for copy in copies for key in copy.keys)))
        and asked.messages[-1].role in ("user", "tool")  # an assistant's calls could go on in the next item
        and not is_masked(chat.conversation)
    )
    return copies if is_plain else []


def _places(copies: list[Copy]) -> list[str]:
    return [copy.place for copy in copies]


def _read_continued(span: Span, registry: Registry, earlier: _History) -> tuple[GenAiSpan, _History] | None:
    attributes = dict(span.attributes)
    lists = [grown for each in earlier.lists if (grown := each.shorten(attributes))]
    if len(lists) < len(earlier.lists):
        return None
    reader = SpanReader(replace(span, attributes=attributes), registry)
    short = reader.read()
    copies, content, known = _plain_copies(reader, short), short.input, len(earlier.first)
    if content is None or _places(copies) != earlier.places or short.tool_definitions != earlier.tools:
        return None
    if content.messages[:known] != earlier.first:
        return None

    content.messages, content.is_continued = earlier.latest.messages + content.messages[known:], True
    if isinstance(won := lists[0], JsonList):
        content.raw = span.attributes[won.key]
    else:
        content.raw = earlier.latest.raw + content.raw[won.first.length :]
        content.raw_keys = earlier.latest.raw_keys + [
            won.renamed[key] for key in content.raw_keys[len(won.first.attributes) :]
        ]
    consumed, size = short.consumed.keys, earlier.size
    for copy, before, now in zip(copies, earlier.lists, lists, strict=True):
        if isinstance(now, JsonList):
            size += footprint(now.latest[len(before.latest) :])
            continue
        if len(copy.keys) != len(now.first.attributes) + len(now.renamed):
            return None
        size += footprint(to_text(copy.value[now.first.length :]))
        for key in copy.keys:
            del consumed[key]
        consumed |= dict.fromkeys(now.latest.attributes, copy.place)
    reading = short._replace(span=span, consumed=Consumed(consumed, short.consumed.events))
    return reading, replace(earlier, lists=lists, latest=content, size=size)
