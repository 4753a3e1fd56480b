"""A model's answers, and why each ended."""

from spanform import names
from spanform.dialects.core.answers import apply_finish_reasons, join_items, most_specific
from spanform.dialects.core.finish import finish_reason
from spanform.dialects.core.sides import Conversation
from spanform.emitters.core.context import SpanContext
from spanform.jsontext import Json, to_text
from spanform.model import FinishReason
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
    """The known reasons, from the messages and from the span. The messages get the span's too."""
    reasons: list[FinishReason] = []
    if answer is not None:
        apply_finish_reasons(answer.messages, stated)
        reasons = [message.finish_reason for message in answer.messages if message.finish_reason]
        reasons = reasons or answer.silent_reasons[:1]
    of_span = [reason for raw in stated if (reason := finish_reason(raw))]
    if len(reasons) < len(stated):  # the span knows of answers that it does not hold
        reasons = of_span
        if any(reason.type == "unknown" for reason in reasons):
            return []
    known = [reason for reason in reasons if reason.type != "unknown"]
    # `stop` is only a default, and gives way to any other.
    if known and {*map(_meaning, of_span)} <= {"stop", *map(_meaning, reasons)}:
        notes.consume("finish reasons", [names.FINISH_REASONS])
    return known


def _meaning(reason: FinishReason) -> str:
    return to_text(reason.raw) if reason.type == "unknown" else reason.type
