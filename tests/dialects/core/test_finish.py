import pytest

from tests.support.normalized import (
    answered,
)

WORDS = {
    "stop": "stop end_turn stop_sequence completed",
    "length": "length max_tokens max_output_tokens model_context_window_exceeded",
    "tool-calls": "tool_calls tool-calls tool_call function_call tool_use",
    "content-filter": "content_filter content-filter content_filtered guardrail_intervened refusal safety recitation "
    "blocklist prohibited_content spii image_safety image_prohibited_content image_recitation model_armor",
    "error": "error failed malformed_function_call unexpected_tool_call malformed_response malformed_model_output "
    "malformed_tool_use",
    "other": "other pause_turn language cancelled compaction",
    "unknown": "unknown out_of_ink",
}


def reason_of(**fields):
    return answered({"content": "Hi", **fields})[0].get("finishReason")


@pytest.mark.parametrize(("kind", "words"), WORDS.items(), ids=WORDS)
def test_each_word_in_each_spelling(kind, words):
    for word in words.split():
        for raw in (word, word.title().replace("_", ""), f"types.FinishReason.{word.upper()}"):
            assert reason_of(finish_reason=raw) == {"type": kind, "raw": raw}


def test_a_number_is_unknown_and_nothing_is_no_reason():
    assert reason_of(finish_reason=0) == {"type": "unknown", "raw": 0}
    assert reason_of(finish_reason="") is reason_of(finish_reason=None) is None


def test_the_order_of_the_fields():
    names = ["stop_reason", "finish_reason", "finishReason", "stopReason"]
    for place, name in enumerate(names):
        fields = {other: other for other in reversed(names[place:])}
        assert reason_of(**fields, response_metadata={"stop_reason": "last"})["raw"] == name
        assert reason_of(response_metadata=fields)["raw"] == name
