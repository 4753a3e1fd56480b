"""A busy service, in which many calls look alike."""

import json
from random import Random

import pytest

from tests.support.ledger import SDK, Run
from tests.support.spans import Sent, answering, asking, usage

CALLS = 150
MODELS = ("gpt-4o", "gpt-4o-mini")


def real_call(random, number, content, repeats_ids):
    """The attributes of a call, without and with its content, and its times."""
    is_embedding = random.random() < 0.5
    attributes = {
        "gen_ai.operation.name": "embeddings" if is_embedding else "chat",
        "gen_ai.request.model": "text-embedding-3-small" if is_embedding else random.choice(MODELS),
        **usage(random.choice((8, 12)), 0 if is_embedding else random.choice((1, 2))),
    }
    if repeats_ids and not is_embedding:
        attributes["gen_ai.response.id"] = "chatcmpl-1"
    said = {}
    if content and is_embedding:
        said = {"input.value": json.dumps([f"text {number}"])}
    elif content:
        said = {"gen_ai.input.messages": asking("Is it spam?"), "gen_ai.output.messages": answering(f"No {number}")}
    start = random.uniform(0, 3)
    return attributes, attributes | said, {"start": start, "end": start + random.uniform(0.05, 1)}


def send(spans, random):
    run, left = Run(), sorted(spans, key=lambda span: span.end + random.uniform(0, 0.5))
    while left:
        size = random.choice((1, 5, 100))
        run.send(*left[:size])
        del left[:size]
    return run.spend


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("content", "repeats_ids"), [(False, False), (True, False), (True, True)])
def test_the_calls_of_two_libraries_are_never_merged(seed, content, repeats_ids):
    random = Random(seed)
    calls = [real_call(random, number, content, repeats_ids) for number in range(CALLS)]
    spans = [
        Sent(full, random.choice("ab"), id=id, parent=9999, **times) for id, (_, full, times) in enumerate(calls, 1)
    ]
    spend = send(spans, random)
    assert (spend.calls, spend.input) == (CALLS, sum(bare["gen_ai.usage.input_tokens"] for bare, _, _ in calls))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("sign", ["ancestry", "content", "the provider's SDK"])
def test_calls_that_are_traced_twice_count_once_each(seed, sign):
    random = Random(seed)
    calls = [real_call(random, number, sign == "content", repeats_ids=False) for number in range(CALLS)]
    spans = []
    for id, (_, full, times) in enumerate(calls, 1):
        within = {"start": times["start"] + 0.001, "end": times["end"] - 0.001}
        scope = SDK if sign == "the provider's SDK" else "b"
        spans.append(Sent(full, "a", id=id, parent=9999, **times))
        spans.append(Sent(full, scope, id=1000 + id, parent=id if sign == "ancestry" else 9999, **within))
    spend = send(spans, random)
    assert (spend.calls, spend.input) == (CALLS, sum(bare["gen_ai.usage.input_tokens"] for bare, _, _ in calls))
