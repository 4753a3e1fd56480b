"""The corpus sent to a backend twice, directly and through its recipe."""

import urllib.request
from typing import NamedTuple

import yaml

from e2e.collector import send
from e2e.programs import DEPLOY, DIRECT
from spanform.files.requests import read_requests
from tests.corpus import score
from tests.support.conventions import CORPUS
from tests.support.service import Service, wait_until
from tests.support.shown import (
    CAPTURES,
    model_calls,
    scenario_of,
    sent_spans,
    shows_conversation,
    shows_tokens,
    true_total,
)

RETRIEVALS = sorted((CORPUS / "retrieval").glob("*.jsonl"))
ROWS = {
    "conversation": "a model call's question, answer and tool calls",
    "tokens": "its true input and output tokens",
    "cached": "its cached tokens",
    "cost": "a cost for it",
    "total": "a capture's true total of tokens",
    "top": "the question and the answer on a trace's root",
    "documents": "a retrieval's documents",
}


class Stored(NamedTuple):
    project: str
    spans: dict  # by the ids that they have in the corpus
    totals: dict

    def of(self, path):
        return [self.spans[span] for span in sent_spans(path)]

    def total(self, path):
        traces = {shown.trace for shown in self.of(path)}
        return tuple(sum(self.totals[trace][side] for trace in traces) for side in (0, 1))


def _marked(identifier, mark):
    """A backend takes each id once, so every sending has its own."""
    return identifier and bytes([identifier[0] ^ mark]) + identifier[1:]


def marked_id(span, mark):
    return _marked(bytes.fromhex(span), mark).hex()


def _requests(signal, mark):
    for found in (found for path in CAPTURES + RETRIEVALS for found in read_requests(path) if found.signal == signal):
        request = found.request
        if signal == "logs":
            items = [each for r in request.resource_logs for s in r.scope_logs for each in s.log_records]
        else:
            items = [each for r in request.resource_spans for s in r.scope_spans for each in s.spans]
        for item in items:
            for name in ("trace_id", "span_id") + ("parent_span_id",) * (signal == "traces"):
                setattr(item, name, _marked(getattr(item, name), mark))
        yield request


def _stored(backend, project, mark):
    expected = sum(len(sent_spans(path)) for path in CAPTURES + RETRIEVALS)
    wait_until(lambda: backend.span_count(project) in (None, expected), timeout=600)
    spans, totals = backend.read(project)
    return Stored(project, {marked_id(span, mark): shown for span, shown in spans.items()}, totals)


def sent_directly(backend, mark):
    project = backend.new_project(f"direct-{mark}")
    headers = backend.headers(project) | {"content-type": "application/x-protobuf"}
    for request in _requests("traces", mark):
        post = urllib.request.Request(f"{backend.url}/v1/traces", request.SerializeToString(), headers)
        DIRECT.open(post, timeout=60).close()
    return _stored(backend, project, mark)


def sent_through(backend, mark):
    project = backend.new_project(f"spanform-{mark}")
    recipe = yaml.safe_load((DEPLOY / "exporters" / backend.recipe).read_text())
    with Service(config=recipe, env=backend.variables(project)) as service:
        send(service.grpc, [*_requests("logs", mark), *_requests("traces", mark)])
    return _stored(backend, project, mark)


def figures(stored):
    """For each of the ROWS, the cases and whether each is right."""
    rows = {name: {} for name in ROWS}
    for capture in CAPTURES:
        spans = stored.of(capture)
        for call in model_calls(capture):
            name = f"{call.capture} {call.span}"
            rows["conversation"][name] = shows_conversation(call, stored.spans[call.span])
            if call.tokens:
                billed = [shown for shown in spans if shown.tokens == call.tokens]
                rows["tokens"][name] = shows_tokens(call, spans)
                rows["cost"][name] = any(shown.cost for shown in billed)
                if str(call.usage["cache_read"]) in score.content(sent_spans(capture)[call.span]):
                    rows["cached"][name] = any(shown.cached == call.usage["cache_read"] for shown in billed)
        if total := true_total(capture):
            rows["total"][capture.stem] = stored.total(capture) == total
        rows["top"] |= _roots(stored, capture)
    for path in RETRIEVALS:
        for span, sent in sent_spans(path).items():
            if any(key.startswith("retrieval.documents.") for key in sent["attributes"]):
                rows["documents"][f"{path.stem} {span}"] = stored.spans[span].documents > 0
    return rows


def _roots(stored, capture):
    """Whether the root of a trace with the final answer has that and the question, as the list of traces shows them."""
    sent, scenario = sent_spans(capture), scenario_of(capture)[1]
    last = [call for call in model_calls(capture) if call.question and call.answer == scenario["steps"][-1]["text"]]
    traces = {sent[call.span]["frame"][0] for call in last}
    roots = [span for span, each in sent.items() if each["frame"][0] in traces and not each["frame"][1]]
    texts = (scenario["user"], scenario["steps"][-1]["text"])
    return {
        f"{capture.stem} {root}": all(map(score.holds, map(score.flat, stored.spans[root].listed), texts))
        for root in roots
    }
