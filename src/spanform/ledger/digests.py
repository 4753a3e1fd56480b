"""Digests of what was asked and answered, by which two spans are told to be one call or two."""

from operator import itemgetter
from typing import Final, NamedTuple
from zlib import crc32

from spanform.dialects.core.copies import MASK
from spanform.genai_span import GenAiSpan
from spanform.jsontext import dumps
from spanform.model import Text, ToolCall

_HEAD: Final = 256  # bytes. No length limit cuts a text shorter than this
_SPACE: Final = b" \t\r\n"  # emitters join the pieces of a text in different ways

Digest = tuple[int, int, int]  # of the whole, of its head, and its length


class ContentDigests(NamedTuple):
    question: Digest | None  # the user's last words, or the texts to embed
    answer: Digest | None
    tool_calls: Digest | None

    def agree(self, other: "ContentDigests") -> bool:
        return any(ours and ours == theirs for ours, theirs in zip(self, other, strict=True))

    def differ(self, other: "ContentDigests") -> bool:
        return any(ours and theirs and _differ(ours, theirs) for ours, theirs in zip(self, other, strict=True))


NO_CONTENT: Final = ContentDigests(None, None, None)


def _differ(a: Digest, b: Digest) -> bool:
    may_be_cut = a[1] == b[1] and min(a[2], b[2]) * 1.1 < max(a[2], b[2])
    return a != b and not may_be_cut


def digest_content(reading: GenAiSpan) -> ContentDigests:
    question = answer = ""
    calls = b""
    if asked := reading.messages("input"):
        if asked[-1].role == "user":
            question = "".join([part.text for part in asked[-1].parts if isinstance(part, Text)])
    elif reading.input and isinstance(texts := reading.input.value, (list, str)):
        question = "".join([text for text in texts if isinstance(text, str)]) if isinstance(texts, list) else texts
    for message in reading.messages("output")[:1]:  # some emitters record only the first choice
        for part in message.parts:
            if isinstance(part, Text):
                answer += part.text
            elif isinstance(part, ToolCall) and not part.provider_executed:
                given = sorted(part.input.items(), key=itemgetter(0)) if isinstance(part.input, dict) else part.input
                calls += dumps([part.name, given or None])
    return ContentDigests(digest_text(question), digest_text(answer), _digest(calls))


def digest_text(text: str) -> Digest | None:
    return _digest(text.encode(errors="replace")) if text and MASK not in text else None


def _digest(data: bytes) -> Digest | None:
    data = data.translate(None, _SPACE)
    return (crc32(data), crc32(data[:_HEAD]), len(data)) if data else None
