"""Finding a conversation that is wrapped in other objects, encoded twice, or printed by Python."""

import re
from dataclasses import dataclass
from typing import Final

from spanform.dialects.core.copies import absorb
from spanform.dialects.core.definitions import Toolbox
from spanform.dialects.core.fields import dig, merged, without
from spanform.dialects.core.loose import as_message, revived
from spanform.dialects.core.sides import Conversation, is_claimed, read_side
from spanform.jsontext import Json, JsonObject
from spanform.lossless import PrintedObject
from spanform.model import Side, Text

_MAX_DEPTH: Final = 4
_MAX_WIDTH: Final = 64  # a wrapper has few fields, and a call few arguments
_MAX_COPIES: Final = 4
_HINT: Final = re.compile(
    r"""role|Message|messageType|usage|model|finish|USER|[cC]alls|['"](?:ai|AI|human|user|assistant)\\*['"]"""
)
_SETTINGS: Final = frozenset({"temperature", "max_tokens", "max_output_tokens", "instructions", "stream", "voice"})


@dataclass(slots=True)
class _Candidate:
    path: tuple[str, ...]
    value: Json  # a list of messages, or a provider's request or response


def may_be_spoken(raw: Json) -> bool:
    """A quick look at a value as it came."""
    return _HINT.search(raw) is not None if isinstance(raw, str) else isinstance(raw, (list, dict))


def read_wrapped(value: Json, side: Side, is_call: bool, tools: Toolbox) -> Conversation | None:
    """The one conversation inside a value, with the wrappers' other fields as its `rest`. It may be there twice."""
    candidates: list[_Candidate] = []
    others = _take_candidates(value, (), side, is_call, candidates)
    if not 0 < len(candidates) <= _MAX_COPIES:
        return None
    candidates.sort(key=lambda candidate: isinstance(candidate.value, list))  # a provider's own is the fullest
    found = Toolbox()
    first = candidates[0].value
    beside = _flattened(others, candidates[0].path)
    is_list = isinstance(first, list)
    conversation = read_side(merged({"messages": first}, beside) if is_list else first, side, found)
    if not is_list:
        conversation.rest = merged(conversation.rest, beside)
    for candidate in candidates[1:]:
        copy = read_side(candidate.value, side, found)
        if copy.lossy or not absorb(conversation, copy):
            return None
        conversation.rest = merged(conversation.rest, copy.rest)
    if conversation.lossy or not (is_plainly_spoken(conversation) and _fits(conversation, side, is_call)):
        return None
    for definition in found.definitions():
        tools.merge(definition)
    conversation.is_chat = conversation.is_unwrapped = True
    return conversation


def is_plainly_spoken(conversation: Conversation) -> bool:
    """Queues have `messages` and quizzes `choices`. It takes a known role, or what else only providers write."""
    if conversation.has_roles:
        return bool(conversation.messages or conversation.silent_reasons)
    rest = conversation.rest
    is_providers = "model" in rest and (conversation.is_chat or not _SETTINGS.isdisjoint(rest))
    return bool(conversation.messages) and (is_providers or "usageMetadata" in rest)


def _fits(conversation: Conversation, side: Side, is_call: bool) -> bool:
    """A model may well be asked to write a dialogue, which is then its answer's text."""
    return side == "input" or not is_call or all(message.role == "assistant" for message in conversation.messages)


def _take_candidates(raw: Json, path: tuple[str, ...], side: Side, is_call: bool, found: list[_Candidate]) -> Json:
    """Returns the value without them."""
    value = revived(raw)
    if not value or not isinstance(value, (list, dict)) or len(found) > _MAX_COPIES:
        return raw
    if (conversation := _as_conversation(value, side, is_call and not path, is_call)) is not None:
        found.append(_Candidate(path, conversation))
        return None
    if len(path) == _MAX_DEPTH or len(value) > _MAX_WIDTH:
        return raw
    before = len(found)
    fields = value.items() if isinstance(value, dict) else ((str(n), item) for n, item in enumerate(value))
    others = {name: _take_candidates(field, (*path, name), side, is_call, found) for name, field in fields}
    return raw if len(found) == before else without(others)


def _as_conversation(value: Json, side: Side, may_be_bare: bool, is_call: bool) -> Json:
    if isinstance(value, list):
        messages: list[Json] = []
        for item in value:
            if (message := as_message(item, is_call)) is None:
                return None
            messages.append(message)
        return messages
    if is_claimed(value, side) and is_plainly_spoken(read_side(value, side, Toolbox())):
        return value
    message = as_message(value, may_be_bare)
    return message if message is None or "usage" in message else [message]


def _flattened(others: Json, path: tuple[str, ...]) -> JsonObject:
    """The fields of all the wrappers around a candidate, the innermost first."""
    if not isinstance(others, dict) or not path:
        return {}
    return merged(_flattened(others.get(path[0]), path[1:]), without(others, path[0]))


def read_encoded_text(conversation: Conversation, tools: Toolbox) -> Conversation | None:
    """The conversation that an emitter wrote as the text of one message.

    A person who pastes JSON is left alone. The text must be nothing but messages, and the only turn. It must end where
    a request ends, and there must be no other system prompt. A provider's own request is taken at its word.
    """
    *system, only = conversation.messages
    text = only.parts[0].text if len(only.parts) == 1 and isinstance(only.parts[0], Text) else ""
    if text[-1:] not in ("]", "}", ")") or "model" in conversation.rest or any(m.role != "system" for m in system):
        return None
    value = revived(text)
    if not (isinstance(value, (list, PrintedObject)) or dig(value, "messages") or dig(value, "choices")):
        return None
    inner = read_wrapped(value, only.source, False, tools)
    if inner is None or [each.parts for each in system] != [each.parts for each in inner.messages[: len(system)]]:
        return None
    roles = [message.role for message in inner.messages] or ["system"]
    is_clear = set(roles) == {"assistant"} if only.source == "output" else roles[-1] in ("user", "tool")
    if not is_clear or only.metadata or only.parts[0].metadata:
        return None
    inner.messages[-1].finish_reason = inner.messages[-1].finish_reason or only.finish_reason
    return inner
