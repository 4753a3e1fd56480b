"""Deciding whether a losing copy says anything that the winner does not, and taking over what it alone knew."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import groupby
from typing import Final

from spanform.dialects.core.fields import dig, is_empty
from spanform.dialects.core.sides import Conversation
from spanform.jsontext import Json, dumps, to_text
from spanform.model import File, FinishReason, Message, Part, Reasoning, Text, ToolCall, ToolResult

MASK: Final = "__REDACTED__"
_WHOLE_MASK: Final = re.compile(rf"{MASK}|<REDACTED>|redacted-by-\w+")

_Place = tuple[Message, Part]
_Key = tuple[str, str | bytes]


def is_masked(conversation: Conversation) -> bool:
    """Whether the emitter hid some of it. What it hid is never filled back in from another copy."""
    return any(MASK in text or _WHOLE_MASK.fullmatch(text) for _, text in _text_payloads(conversation))


def is_text_masked(conversation: Conversation) -> bool:
    """Whether it hid what was said, and not just a file that was too large."""
    return any(
        _WHOLE_MASK.fullmatch(text) and not isinstance(part, File) for part, text in _text_payloads(conversation)
    )


def _text_payloads(conversation: Conversation) -> Iterator[tuple[Part, str]]:
    for message in conversation.messages:
        for part in message.parts:
            if isinstance(payload := _payload(part), str):
                yield part, payload


def more_specific(known: FinishReason | None, other: FinishReason | None) -> FinishReason | None:
    """Emitters say `stop` by default, so any other known reason is the better witness."""
    if known is None or other is None:
        return known or other
    vagueness = {"unknown": 2, "stop": 1}
    return other if vagueness.get(other.type, 0) < vagueness.get(known.type, 0) else known


def absorb(winner: Conversation, copy: Conversation) -> bool:
    """True if the winner now holds all that the copy says. A copy that disagrees adds nothing."""
    ours, theirs = winner.messages, copy.messages
    system: list[Message] = []
    if not any(message.role == "system" for message in ours):
        system = [message for message in theirs if message.role == "system"]
        theirs = [message for message in theirs if message.role != "system"]
    elif all(message.role == "system" for message in theirs):
        ours = [message for message in ours if message.role == "system"]
    match = _Counterparts()
    if theirs and not (match.in_step(ours, theirs) or match.by_lookup(ours, theirs)):
        # A request may have instructions beside a system message, which a copy puts in front of that.
        has_more = sum(m.role == "system" for m in theirs) > sum(m.role == "system" for m in ours)
        match, system = _Counterparts(), theirs[:1]
        if not (has_more and theirs[0].role == "system" and match.by_lookup(ours, theirs[1:])):
            return False
    if (system or match.brings_news()) and is_masked(winner):
        return False
    match.fill_in()
    winner.messages[:0] = system
    winner.silent_reasons = winner.silent_reasons or copy.silent_reasons
    return True


def adopt_fuller(winner: Conversation, copy: Conversation) -> bool:
    """Emitters drop parts, such as the text beside a call. A copy that has the same turns in full replaces them."""
    ours, theirs = ([m.role for m in side.messages if m.role != "system"] for side in (winner, copy))
    has_the_turns = ours == theirs or copy.is_unwrapped
    if not ours or not has_the_turns or not copy.is_chat or is_masked(winner) or not absorb(copy, winner):
        return False
    winner.messages, winner.silent_reasons = copy.messages, copy.silent_reasons
    return True


class _Counterparts:
    """The winner's counterpart of each of a copy's messages and parts."""

    def __init__(self) -> None:
        self.messages: list[tuple[Message, Message]] = []
        self.parts: list[tuple[Part, Part]] = []
        self.new_reasoning: list[tuple[Message, list[Part]]] = []

    def in_step(self, ours: list[Message], theirs: list[Message]) -> bool:
        """The usual case: the same parts in the same order."""
        if len(ours) != len(theirs):
            return False
        parts: list[tuple[Part, Part]] = []
        for our_message, their_message in zip(ours, theirs, strict=True):
            if our_message.role != their_message.role or len(our_message.parts) != len(their_message.parts):
                return False
            for our, their in zip(our_message.parts, their_message.parts, strict=True):
                if not _agree(our, their):
                    return False
                parts.append((our, their))
        self.messages, self.parts = list(zip(ours, theirs, strict=True)), parts
        return True

    def by_lookup(self, ours: list[Message], theirs: list[Message]) -> bool:
        """For a copy that is grouped or ordered in another way, or that lacks something."""
        index = _Index(ours)
        homeless: list[Part] = []  # reasoning that only the copy has, until we know whose it is
        for message in theirs:
            home = index.take_whole_text(message)
            for part in [part for part in message.parts if home is None or not isinstance(part, Text)]:
                if (place := index.take(message, part)) is not None:
                    home = place[0]
                    self.parts.append((place[1], part))
                elif isinstance(part, Reasoning):
                    homeless.append(part)
                else:
                    return False
            if home is not None:
                self.messages.append((home, message))
                if homeless:
                    self.new_reasoning.append((home, homeless))
                    homeless = []
        return not homeless and all(home.role == "assistant" for home, _ in self.new_reasoning)

    def brings_news(self) -> bool:
        """Whether the copy knows more than a finish reason that the winner does not."""
        return (
            bool(self.new_reasoning)
            or any(our != their for our, their in self.parts)
            or any(
                theirs.metadata or theirs.id or theirs.sender_name not in (None, ours.sender_name)
                for ours, theirs in self.messages
            )
        )

    def fill_in(self) -> None:
        for our, their in self.parts:
            if their.metadata is not None:
                our.metadata = their.metadata | (our.metadata or {})
            if isinstance(our, ToolCall) and isinstance(their, ToolCall):
                our.id = our.id or their.id
            elif isinstance(our, ToolResult) and isinstance(their, ToolResult):
                our.id, our.name, our.is_error = (
                    our.id or their.id,
                    our.name or their.name,
                    their.is_error or our.is_error,
                )
            elif isinstance(our, Reasoning) and isinstance(their, Reasoning):
                our.signature = our.signature or their.signature
        for ours, theirs in self.messages:
            ours.id, ours.sender_name = ours.id or theirs.id, ours.sender_name or theirs.sender_name
            if theirs.finish_reason is not None:
                ours.finish_reason = more_specific(ours.finish_reason, theirs.finish_reason)
            if theirs.metadata is not None:  # in place, since any number of messages may share a counterpart
                ours.metadata = known = ours.metadata or {}
                known.update({name: value for name, value in theirs.metadata.items() if name not in known})
        for home, reasoning in self.new_reasoning:
            home.parts[:0] = reasoning


class _Index:
    """The winner's parts by what they say. Each stands for one part of the copy, so a repeated turn is not lost."""

    def __init__(self, messages: list[Message]) -> None:
        self._places: dict[_Key, deque[_Place]] = {}
        for message in messages:
            for part in message.parts:
                for key in _keys(message, part):
                    self._places.setdefault(key, deque()).append((message, part))
            if len(texts := _texts(message)) > 1:
                self._places.setdefault(_whole_text_key(message, texts), deque()).append((message, message.parts[0]))
        for _, run in groupby(messages, lambda message: message.role):
            thoughts = [(message, part) for message in run for part in message.parts if _is_thought(part)]
            if len(thoughts) > 1:  # a copy may join the entries of a summary
                joined = "".join(_payload(part) for _, part in thoughts)
                self._places.setdefault(("thought", _squeezed(joined)), deque()).append(thoughts[0])
        system = [message for message in messages if message.role == "system"]
        if len(system) > 1:
            texts = [text for message in system for text in _texts(message)]
            self._places.setdefault(_whole_text_key(system[0], texts), deque()).append((system[0], system[0].parts[0]))

    def take_whole_text(self, message: Message) -> Message | None:
        """Text may be cut into other pieces, or be joined by other white space."""
        texts = _texts(message)
        if len(texts) < 2 or any(part.metadata for part in message.parts):
            return None
        places = self._places.get(_whole_text_key(message, texts))
        return places.popleft()[0] if places else None

    def take(self, message: Message, part: Part) -> _Place | None:
        for key in _keys(message, part):
            places = self._places.get(key)
            if places and (isinstance(part, (Text, Reasoning)) or _agree(places[0][1], part)):
                return places.popleft()
        return None


def _texts(message: Message) -> list[str]:
    return [part.text for part in message.parts if isinstance(part, Text)]


def _whole_text_key(message: Message, texts: list[str]) -> _Key:
    return message.role, _squeezed("".join(texts))


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _is_thought(part: Part) -> bool:
    return isinstance(part, Reasoning) and part.kind == "text"


def _result_text(output: Json) -> str | None:
    """A result's text, whether it is written as one string or as text blocks."""
    blocks = output if isinstance(output, list) else [{"text": output}]
    texts = [dig(block, "text") for block in blocks]
    if all(isinstance(text, str) for text in texts) and all(block.keys() <= {"type", "text"} for block in blocks):
        return _squeezed("".join(texts))
    return None


def _keys(message: Message, part: Part) -> list[_Key]:
    if isinstance(part, Text):
        return [_whole_text_key(message, [part.text])]
    if _is_thought(part):
        return [("thought", _squeezed(_payload(part)))]
    if isinstance(part, (ToolCall, ToolResult)):
        kind = "call" if isinstance(part, ToolCall) else "result"
        return [(kind, key) for key in (part.id, dumps(_payload(part))) if key]
    return [(type(part).__name__, to_text(_payload(part)))]


def _payload(part: Part) -> Json:
    if isinstance(part, Text):
        return part.text
    if isinstance(part, ToolCall):
        return part.input
    if isinstance(part, ToolResult):
        return part.output
    if isinstance(part, File):
        return part.content.rpartition(";base64,")[2]
    return part.value


def _agree(our: Part, their: Part) -> bool:
    if isinstance(our, Text) and isinstance(their, Text):
        return our.text == their.text
    if isinstance(our, ToolCall) and isinstance(their, ToolCall):
        if our.provider_executed and is_empty(their.input):  # a copy may only mention such a call
            return our.id == their.id
        return our.name == their.name and our.input == their.input and _same_id(our.id, their.id)
    if isinstance(our, ToolResult) and isinstance(their, ToolResult):
        return _same_id(our.id, their.id) and _same_output(our.output, their.output)
    return type(our) is type(their) and bool(_payload(our) == _payload(their))


def _same_output(our: Json, their: Json) -> bool:
    return bool(our == their) or ((text := _result_text(our)) is not None and text == _result_text(their))


def _same_id(our: str | None, their: str | None) -> bool:
    return our is None or their is None or our == their
