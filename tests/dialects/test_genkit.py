from tests.support.normalized import (
    answered,
    call,
    cases,
    data,
    linked,
    parts_of,
    reply,
    result,
    thought,
)

VERDICT = {"reasoning": "It is noon.", "answer": "high"}

BLOCKS = {
    "request": (
        {"toolRequest": {"ref": "0", "name": "tide", "input": {"a": 1}}},
        call("0", "tide", {"a": 1}, "toolRequest"),
    ),
    "response": (
        {"toolResponse": {"ref": "0", "name": "tide", "output": "high"}},
        result("0", "high", toolName="tide"),
    ),
    "reasoning": ({"reasoning": "Hm"}, thought("Hm")),
    "a structured answer is not reasoning": (VERDICT, data(VERDICT)),
    "media": ({"media": {"url": "gs://b/a", "contentType": "image/png"}}, linked("gs://b/a", "image/png")),
}


@cases("block, part", BLOCKS)
def test_block(block, part):
    assert parts_of(block) == [part]


def test_a_response_with_or_without_candidates():
    response = {"message": {"role": "model", "content": [{"text": "High"}]}, "finishReason": "blocked"}
    expected = [reply("High", finish=("content-filter", "blocked"))]
    assert answered(response) == answered({"candidates": [response]}) == expected
