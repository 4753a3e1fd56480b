"""The symptoms of one request."""

from collections.abc import Iterator
from contextlib import suppress

from spanform import names
from spanform.doctor.loops import repeated_call, tool_run
from spanform.doctor.prefixes import uncached_prefix
from spanform.doctor.setup import cut_content, gaps
from spanform.doctor.sources import is_a_call, may_be_a_call, suggest_fields
from spanform.doctor.symptoms import Symptom, symptom_of, topic_of
from spanform.genai_span import GenAiSpan
from spanform.ledger.entries import Entry
from spanform.ledger.prices.book import PriceBook
from spanform.pipeline import NormalizedRequest
from spanform.settings import price_book_for


def examine(request: NormalizedRequest, ordinary_spans: bool = True) -> list[Symptom]:
    """Never raises: a span that cannot be examined shows nothing."""
    prices = price_book_for(request.settings.prices)
    symptoms: list[Symptom] = []
    for _, reading, entry in request.spans:
        try:
            symptoms += filter(None, _of_span(reading, entry, prices))
        except Exception:
            continue
    if ordinary_spans and len(request.spans) < request.span_count:
        symptoms += _unrecognized(request)
    return symptoms


def _of_span(reading: GenAiSpan, entry: Entry, prices: PriceBook) -> list[Symptom | None]:
    found = [cut_content(reading)]
    if reading.kind == "tool":
        found.append(tool_run(reading))
    if not entry.is_call or entry.verdict not in ("counted", "duplicate"):
        return found
    if entry.verdict == "counted":
        found += gaps(reading, entry)
        if entry.usage is not None and reading.kind == "generation":
            found.append(uncached_prefix(reading, entry.usage, prices))
    if entry.call.tool_calls:
        found.append(repeated_call(reading, entry))
    if "length" in entry.call.finish_reasons:
        found.append(_cut_answer(reading, entry, prices))
    return found


def _cut_answer(reading: GenAiSpan, entry: Entry, prices: PriceBook) -> Symptom | None:
    limit = reading.parameters.get(f"{names.REQUEST}max_tokens", 0)
    if limit == 1:  # a classifier, which wants no more
        return None
    topic = topic_of("answer_cut", reading.span, reading.facts.model)._replace(scope="", version="")
    cost = entry.cost or (prices.cost(entry.usage, reading.span.start) if entry.usage else None)  # a twin has none
    return symptom_of(topic, reading.span, limit, cost)


def _unrecognized(request: NormalizedRequest) -> Iterator[Symptom]:
    wire = request.wire
    suspects = wire.select(lambda _: 0, may_be_a_call, lambda _: 0, ())
    if not suspects:
        return
    known = {span.selected.position for span in request.spans} | {each.position for each, _ in request.failures}
    for selected in suspects:
        if selected.position in known or names.SOURCE in selected.attribute_keys:
            continue
        with suppress(Exception):
            span = wire.read(selected)
            fields = suggest_fields(span.attributes)
            if request.settings.covers(span.scope.service) and is_a_call(span.attributes, fields):
                yield symptom_of(topic_of("span_unrecognized", span)._replace(fields=tuple(fields.items())), span)
