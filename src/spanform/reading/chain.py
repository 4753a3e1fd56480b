"""The priority chain: each side goes to the first link that has it, and the other copies are weighed against that."""

import re
from dataclasses import dataclass, field
from typing import Final

from spanform.dialects.core.copies import absorb, adopt_fuller, is_masked
from spanform.dialects.core.definitions import Toolbox
from spanform.dialects.core.sides import Conversation, read_side
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.emitter import Found, found_at
from spanform.jsontext import Json, JsonObject
from spanform.model import Side
from spanform.reading.registry import Profile

# From this rank on, a link holds flattened or standard messages, to which an opaque value gives way.
_MESSAGE_RANK: Final = 19
# Each copy is weighed against the whole winner. A link's further copies stay unread, which keeps the work linear.
_MAX_COPIES: Final = 16
_OBJECT_REPR: Final = re.compile(r"""["']?<[\w.]+ object [\w .<>]*at 0x[0-9a-fA-F]+>["']?""")
_JSON_CONVERSATION: Final = re.compile(
    r'\s*(\[\s*)*\{\s*".{0,2000}?(?<=")(role|messages|choices|contents)"\s*:', re.DOTALL
)


@dataclass(slots=True)
class Copy:
    """A found value, read."""

    found: Found
    conversation: Conversation
    tools: Toolbox


@dataclass(slots=True)
class Content:
    """One side: the winning copy, filled in from the others."""

    winner: Found
    conversation: Conversation
    tools: list[Toolbox] = field(default_factory=list)
    absorbed: list[Found] = field(default_factory=list)  # all that they say is in the conversation or in `extra`
    extra: JsonObject = field(default_factory=dict)
    differs: bool = False  # another conversation on the span says something else


def find_copies(context: SpanContext, profile: Profile, side: Side) -> list[Found]:
    """Every copy of a side, in the chain's order."""
    copies: list[Found] = []
    for link, emitter in profile.links[side]:
        keys = link.input if side == "input" else link.output
        of_link = link.find(context, side) if link.find else found_at(context, keys)
        if len(of_link) > _MAX_COPIES:
            context.kept_events += [position for unread in of_link[_MAX_COPIES:] for position in unread.events]
            del of_link[_MAX_COPIES:]
        for found in of_link:
            found.link, found.rank, found.emitter = link.name, link.rank, emitter
            found.holds = found.holds or link.holds
            copies.append(found)
    return copies


def content_of(context: SpanContext, found: Found) -> Json:
    if found.content is None:
        is_attribute = bool(found.keys) and found.value is context.attributes.get(found.keys[0])
        found.content = context.json(found.keys[0]) if is_attribute else context.decode(found.value)
    return found.content


def read_copy(context: SpanContext, profile: Profile, found: Found, side: Side) -> Copy:
    tools = Toolbox()
    conversation = read_side(content_of(context, found), side, tools)
    for repair in profile.repairs:
        repair(context, found, conversation)
    return Copy(found, conversation, tools)


def read_content(context: SpanContext, profile: Profile, candidates: list[Found], side: Side) -> Content | None:
    copies: list[Copy] = []
    repeats: list[tuple[Found, Found]] = []
    for found in candidates:
        earlier = _same_value(found, copies) if copies else None
        if earlier is not None and earlier.holds == found.holds:
            repeats.append((found, earlier))
        elif _is_readable(context, found, side):
            copies.append(read_copy(context, profile, found, side))
    winner = _winner(copies)
    if winner is None:
        return None

    content = Content(winner.found, winner.conversation)
    agreeing = [winner]
    for copy in copies:
        if copy is not winner:
            if absorb(winner.conversation, copy.conversation) or adopt_fuller(winner.conversation, copy.conversation):
                agreeing.append(copy)
            else:
                content.differs |= copy.conversation.is_chat
    for copy in agreeing:
        content.tools.append(copy.tools)
        if copy.conversation.lossy:
            context.warn(f"{side}.unreadable")
        else:
            content.absorbed.append(copy.found)
            if copy.found.has_extras and copy.conversation.rest:
                content.extra = copy.conversation.rest | content.extra
    for repeat, of in repeats:
        if of in content.absorbed:
            content.absorbed.append(repeat)
    return content


def _same_value(found: Found, copies: list[Copy]) -> Found | None:
    for copy in copies:
        if copy.found.value == found.value:
            return copy.found
    return None


def _is_readable(context: SpanContext, found: Found, side: Side) -> bool:
    """Text that only looks like content would otherwise be shown as something that a person said."""
    text = found.value
    if found.holds not in ("value", "opaque") or not isinstance(text, str):
        return True
    if _OBJECT_REPR.fullmatch(text):
        problem = "unreadable"
    elif content_of(context, found) is text and _JSON_CONVERSATION.match(text):
        problem = "truncated_json"
    else:
        return True
    if context.kind == "generation":
        context.warn(f"{side}.{problem}")
    return False


def _winner(copies: list[Copy]) -> Copy | None:
    if len(copies) <= 1:
        return copies[0] if copies else None
    if copies[0].conversation.messages and copies[0].found.holds not in ("opaque", "instructions"):
        return copies[0]
    speaking = [copy for copy in copies if copy.conversation.messages and copy.found.holds != "instructions"]
    flattened = next((c for c in speaking if c.found.holds == "messages" and c.found.rank >= _MESSAGE_RANK), None)
    for copy in speaking:
        if copy.found.holds != "opaque" or flattened is None:
            return copy
        if copy.conversation.is_chat and not is_masked(flattened.conversation):
            return copy
    return next((copy for copy in copies if copy.conversation.messages), copies[0])
