"""Real exports of single calls cost what the provider bills, as far as the emitter recorded what that depends on."""

import json
import re

import pytest

from tests.corpus import score
from tests.corpus.coverage import forwarded

EXCHANGES = score.PUBLIC / "exchanges"
KNOWN = {each["name"]: each for each in json.loads((EXCHANGES / "harbour.json").read_text())["exchanges"]}


@pytest.mark.parametrize("capture", sorted(EXCHANGES.glob("*.jsonl")), ids=lambda path: path.stem)
def test_each_exchange_costs_what_was_billed(capture):
    meta = json.loads(capture.with_suffix(".meta.json").read_text())
    sent, output = score.read_spans(capture.read_text(), with_logs=True), forwarded(capture).spans
    billed, costs = {}, {}
    for name, asked in meta["asked_at"].items():
        until = min((time for time in meta["asked_at"].values() if time > asked), default=float("inf"))
        ids = [span_id for span_id, span in sent.items() if asked <= span["times"][1] < until]
        recorded = " ".join(score.content(sent[span_id]) for span_id in ids)
        is_lost = not ids or "cost" in meta.get("unrecoverable", {}).get(name, [])
        for fact in [] if is_lost else KNOWN[name]["facts"]:
            if "cost" in fact and all(re.search(pattern, recorded) for pattern in fact["if"]):
                billed[name] = fact["cost"]
                costs[name] = sum(output[span_id]["attributes"].get("gen_ai.usage.cost", 0) for span_id in ids)
    assert billed or "gemini" in capture.name
    assert costs == pytest.approx(billed, rel=1e-4)
