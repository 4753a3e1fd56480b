"""What lies below the spans of one request, in it and in the requests before it."""

from collections.abc import Sequence
from typing import NamedTuple

from spanform.genai_span import GenAiSpan
from spanform.gists import NO_TEXT, Gist, GistSource, Paid, Sighting, gist_of
from spanform.ledger.entries import Entry
from spanform.otlp.wire import Selected, TraceRequest


class Tops(NamedTuple):
    gists: dict[bytes, Gist]  # by trace id and span id, for each span that has a GenAI span below it
    roots: list[Selected]  # those of them that are roots, and no GenAI spans


def find_tops(
    wire: TraceRequest,
    spans: Sequence[tuple[Selected, GenAiSpan, Entry]],
    unread: Sequence[Selected],
    memory: GistSource,
    with_text: bool,
) -> Tops:
    sightings = {selected.key: _sighting(reading, entry, with_text) for selected, reading, entry in spans}
    for selected in unread:
        ids = selected.columns
        sightings[selected.key] = Sighting(ids.trace_id, ids.span_id, ids.parent_id, NO_TEXT, False)
    roots: set[bytes] = set()
    if len(sightings) < wire.span_count():
        traces = {sighting.trace_id for sighting in sightings.values()}
        if others := wire.trace_ids() - traces:
            traces |= memory.known(others)
        for trace_id, span_id, parent_id, _ in wire.family(traces, frozenset()) if traces else ():
            if (key := trace_id + span_id) not in sightings:
                sightings[key] = Sighting(trace_id, span_id, parent_id, None, not parent_id)
                if not parent_id:
                    roots.add(key)
    gists = memory.below(list(sightings.values())) if sightings else {}
    return Tops(gists, wire.select(_never, _never, _never, roots) if roots else [])


def _never(names: list[str]) -> int:
    return 0


def _sighting(reading: GenAiSpan, entry: Entry, with_text: bool) -> Sighting:
    span, usage = reading.span, entry.usage
    paid = None
    if entry.verdict == "counted" and usage is not None:
        cached = (usage.cache_read_tokens or 0, usage.cache_write_tokens or 0)
        paid = Paid(usage.input_tokens, usage.output_tokens, *cached, entry.cost or 0.0)
    elif entry.verdict == "counted" and reading.is_model_call:  # without counts, as a wrapper of the real call has none
        paid = Paid()
    elif any(entry.remainder):
        paid = Paid(entry.remainder.input, entry.remainder.output, cost=entry.remainder.cost)
    gist, is_top = gist_of(reading) if with_text else NO_TEXT, not span.parent_id or reading.kind == "agent"
    return Sighting(span.trace_id, span.span_id, span.parent_id, gist, is_top, paid)
