"""A model's answers, and why each ended."""

from spanform import names
from spanform.dialects.core.answers import apply_finish_reasons, join_items, most_specific
from spanform.dialects.core.finish import finish_reason
from spanform.dialects.core.sides import Conversation
from spanform.emitters.core.context import SpanContext
from spanform.jsontext import Json, to_text
from spanform.model import FinishReason, Message
from spanform.reading.notes import Notes
from spanform.reading.registry import Profile


def stated_finish_reasons(context: SpanContext, profile: Profile) -> list[Json]:
    for source in profile.facts.get("finish_reasons", ()):
        value = context.json(source) if isinstance(source, str) else source(context)
        if value and (reasons := [reason for reason in (value if isinstance(value, list) else [value]) if reason]):
            return reasons
    return []


def join_answer(answer: Conversation, stated: list[Json], has_no_choices: bool) -> list[Json]:
    """Make one message of the items of one generation. Returns the stated reasons, one for each answer."""
    if has_no_choices and answer.layout == "unknown":
        answer.layout = "items"
    items = len(answer.messages)
    join_items(answer)
    return [most_specific(stated)] if len(answer.messages) == 1 < items == len(stated) else stated


def settle_finish_reasons(answer: Conversation | None, stated: list[Json], notes: Notes) -> list[FinishReason]:
    """One reason for each choice, or none if none is known. The messages get the span's too."""
    reasons: list[FinishReason] = []
    if answer is None and not stated:
        return reasons
    if answer is not None:
        apply_finish_reasons(answer.messages, stated)
        reasons = [message.finish_reason for message in answer.messages if message.finish_reason]
        if not reasons:
            reasons = [*answer.silent_reasons.values()][:1]
        elif answer.layout == "choices":
            reasons = [message.finish_reason or FinishReason("unknown", None) for message in answer.messages]
    of_span = [reason for raw in stated if (reason := finish_reason(raw))]
    is_held = len(reasons) >= len(stated)  # or else the span knows of answers that it does not hold
    reasons = reasons if is_held else of_span
    unknown = sum(reason.type == "unknown" for reason in reasons)
    if unknown == len(reasons) or (unknown and not is_held):  # a word that no message keeps must stay as it is
        return []
    # `stop` is only a default, and gives way to any other.
    if {*map(_meaning, of_span)} <= {"stop", *map(_meaning, reasons)}:
        notes.consume("finish reasons", [names.FINISH_REASONS])
    return [FinishReason("other", each.raw) if each.type == "unknown" and each.raw else each for each in reasons]


def add_empty_answers(answer: Conversation, stated: list[Json]) -> None:
    """A choice that was cut off or filtered before it said anything is an answer all the same."""
    silent = answer.silent_reasons
    if answer.messages and not silent:
        return
    if not answer.messages and not silent and len(stated) == 1 and (reason := finish_reason(stated[0])):
        silent = {0: reason}
    is_cut_off = not answer.messages and any(reason.type in ("length", "content-filter") for reason in silent.values())
    if is_cut_off or (answer.messages and answer.layout == "choices"):
        for position, reason in silent.items():
            answer.messages.insert(position, Message("assistant", [], "output", finish_reason=reason))


def _meaning(reason: FinishReason) -> str:
    return to_text(reason.raw) if reason.type == "unknown" else reason.type
