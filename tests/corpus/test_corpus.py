"""The captures and cases as regression tests."""

import json

import pytest

from tests.corpus import score
from tests.corpus.coverage import CAPTURES, PAGE, forwarded, judged, page, sent_on
from tests.support.messages import assert_valid_messages
from tests.support.spans import enrich

FINISH_REASONS = {"stop", "length", "tool_call", "content_filter", "error", "other", "unknown"}

each_capture = pytest.mark.parametrize("capture", CAPTURES, ids=lambda path: path.stem)


@each_capture
def test_every_span_is_right(capture):
    facts = judged(capture)
    assert facts
    assert [fact for fact in facts if not fact.is_right] == []


@each_capture
def test_messages_and_definitions_have_the_conventions_shapes(capture):
    for span in forwarded(capture).spans.values():
        for side in ("input", "output"):
            messages = json.loads(span["attributes"].get(f"gen_ai.{side}.messages", "[]"))
            assert_valid_messages(messages)
            for message in messages:
                kinds = [part["type"] for part in message["parts"]]
                assert kinds and ("tool_call_response" not in kinds or len(kinds) == 1)
                assert side == "input" or message["finish_reason"] in FINISH_REASONS
        for definition in json.loads(span["attributes"].get("gen_ai.tool.definitions", "[]")):
            assert isinstance(definition["name"], str) and "function" not in definition


@each_capture
def test_no_span_fails_and_normalizing_again_changes_nothing(capture):
    for result in forwarded(capture).results:
        assert not result.spans.tally.failed
        assert enrich(sent_on(result))[0] == sent_on(result)


@pytest.mark.parametrize("case", sorted((score.PUBLIC / "cases").glob("*.json")), ids=lambda path: path.stem)
def test_a_reported_fault_does_not_occur(case, tmp_path):
    (request := tmp_path / "case.jsonl").write_text(json.dumps(score.case_request(case)))
    assert list(score.case_facts(case, forwarded(request).spans)) == [("reported fault", True, {})]


def test_the_coverage_page_is_current():
    assert PAGE.read_text() == page(), "run: python -m tests.corpus.coverage"
