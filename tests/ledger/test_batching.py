"""The sum is the bill, however the spans are batched."""

import json
from random import Random

import pytest

from spanform.ledger.ledger import Ledger
from spanform.ledger.spend import Spend, total
from spanform.otlp.signals import REQUEST_TYPES
from spanform.pipeline import NormalizedRequest, read_spans
from spanform.policy import Policy
from spanform.settings import CoreSettings
from tests.support.batches import (
    APP,
    CAPTURES,
    CORPUS,
    downstream,
    logs_in,
    one_by_one,
    placed_spans,
    random_batches,
    request_with,
)
from tests.support.spans import spans_of


def run(requests, logs):
    """What the model calls add to the metrics, and what a backend adds up."""
    ledger, spends, spans = Ledger(), [], []
    for request in requests:
        done = NormalizedRequest(read_spans(request.SerializeToString(), CoreSettings(), logs), CoreSettings(), ledger)
        spends += [Spend.of(span.entry) for span in done.spans if span.entry.is_call]
        spans += spans_of(REQUEST_TYPES["traces"].FromString(done.forwarded(Policy()).payload))
    spend = total(spends)
    return {name: getattr(spend, name) for name in Spend.__slots__}, downstream(spans)


@pytest.mark.parametrize("path", CAPTURES + APP, ids=lambda path: path.stem)
def test_every_way_of_batching_gives_the_same_totals(path):
    placed, logs, random = placed_spans(path), logs_in(path), Random(path.name)
    counted, sent_on = run([request_with(placed)], logs)
    assert (counted["input"], counted["output"]) == (sent_on["input"], sent_on["output"])
    assert counted["cost"] == pytest.approx(sent_on["cost"])
    singly = one_by_one(placed)
    for requests in (singly, singly[::-1], random_batches(placed, random) + random_batches(placed, random)):
        again = run(requests, logs)
        assert again == (pytest.approx(counted), pytest.approx(sent_on))
    if path in CAPTURES:
        assert counted["calls"] == len(json.loads(path.with_suffix(".meta.json").read_text())["calls"])


def test_an_application_that_is_traced_twice_spends_what_it_spends_once():
    once, twice = (
        run(one_by_one(placed_spans(CORPUS / "app" / f"{name}.jsonl")), {})
        for name in ("support", "support-traced-twice")
    )
    assert twice == tuple(map(pytest.approx, once))
    assert [once[0][name] for name in ("calls", "errors", "without_usage")] == [16, 1, 1]
