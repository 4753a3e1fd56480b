"""The records are functions of the same reading as the forwarded span."""

import json
from collections import Counter

import pytest

from spanform.cli._formats import lines
from spanform.policy import Limits, Policy, Redaction
from spanform.settings import CoreSettings
from tests.corpus.coverage import forwarded
from tests.support.batches import APP, CAPTURES

FORMATS = ("io", "eval", "chatml", "tool-columns")
TOUCHES_NOTHING = Policy(
    drop=("no.such.key",), redaction=Redaction(patterns=(("none", "no such text"),)), limits=Limits(10**7, 10**7)
)


def records(path, format, policy=Policy()):  # noqa: B008
    return [line for result in forwarded(path).results for line in lines(result, format, CoreSettings(), policy)]


@pytest.mark.parametrize("path", CAPTURES + APP, ids=lambda path: path.stem)
def test_records_add_up_to_the_spans_and_a_policy_that_touches_nothing_changes_none(path):
    of_records, of_spans = Counter(), Counter()
    for record in map(json.loads, records(path, "eval")):
        assert not ("usage" in record and "repeats" in record)
        usage = record.get("usage", {})
        of_records.update(
            input=usage.get("inputTokens", 0), output=usage.get("outputTokens", 0), cost=record.get("costUsd", 0)
        )
    for span in forwarded(path).spans.values():
        for name, key in (("input", "input_tokens"), ("output", "output_tokens"), ("cost", "cost")):
            of_spans[name] += span["attributes"].get(f"gen_ai.usage.{key}", 0)
    assert dict(of_records) == pytest.approx(dict(of_spans))
    assert records(path, "io", TOUCHES_NOTHING) == records(path, "io")
    assert records(path, "eval", TOUCHES_NOTHING) == records(path, "eval")


@pytest.mark.parametrize("format", FORMATS)
def test_redaction_changes_in_a_record_only_what_it_matches(format):
    path = next(path for path in CAPTURES if path.stem == "openinference-openai-responses.weather")
    policy = Policy(redaction=Redaction(patterns=(("tool", "Helsinki|snowing"),)))

    def parsed(line):
        record = json.loads(line)
        record.pop("span", None)  # JSON text inside it is written anew
        return record

    plain = [line.replace(b"Helsinki", b"[TOOL]").replace(b"snowing", b"[TOOL]") for line in records(path, format)]
    redacted = records(path, format, policy)
    assert list(map(parsed, redacted)) == list(map(parsed, plain))
    assert not any(b"snowing" in line for line in redacted)


def test_a_twins_record_says_so_in_every_format():
    path = next(path for path in CAPTURES if path.stem == "openinference-anthropic.weather")
    for format in FORMATS:
        marks = [record.get("span", {}).get("metadata", record) for record in map(json.loads, records(path, format))]
        assert [mark["repeats"] for mark in marks if "duplicateOf" in mark] == ["twin", "twin"]
