"""An emitter that was told to mask the messages may forget its copy of the raw request. That copy must not leave."""

from dataclasses import replace

from spanform.dialects.core.copies import MASK, is_masked, is_text_masked
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.places import copies_at
from spanform.genai_span import UNMASKED, Consumed
from spanform.jsontext import to_text
from spanform.model import Side
from spanform.otlp.span import Span
from spanform.reading.chain import MergedCopies
from spanform.reading.notes import Notes
from spanform.reading.registry import Profile


def hide_unmasked_copies(
    context: SpanContext, profile: Profile, merged: MergedCopies, side: Side, notes: Notes
) -> None:
    """Copies that were cut off or could not be read go too, so the places are searched again."""
    if not is_masked(merged.conversation):
        return
    hides_text = is_text_masked(merged.conversation)
    agreeing = [(copy.keys, copy.events) for copy in (merged.winner, *merged.absorbed)]
    for place, _ in profile.places[side]:
        keys = place.input if side == "input" else place.output
        for copy in place.find(context, side) if place.find else copies_at(context, keys):
            lacks_mask = place.kind != "instructions" and MASK not in to_text(copy.value)
            if (hides_text or lacks_mask) and (copy.keys, copy.events) not in agreeing:
                notes.hide(copy.keys + copy.companions, copy.events)
                notes.warn(f"{side}.unmasked_copy_removed")
                merged.differs = False


def without_unmasked_copies(span: Span, consumed: Consumed) -> Span:
    """For those who show a span as it came."""
    keys, events = consumed
    if UNMASKED not in keys.values() and UNMASKED not in events.values():
        return span
    return replace(
        span,
        attributes={key: value for key, value in span.attributes.items() if keys.get(key) != UNMASKED},
        events=[event for event in span.events if event.position is None or events.get(event.position) != UNMASKED],
    )
