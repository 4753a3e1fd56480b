import pytest

from tests.support.normalized import (
    answered,
    asked,
    call,
    cases,
    inline,
    linked,
    parts_of,
    reply,
    result,
    sent,
    text,
    thought,
)

CODE = {"language": "PYTHON", "code": "print(2)"}
RAN, CRASHED = {"outcome": "OUTCOME_OK", "output": "2"}, {"outcome": "OUTCOME_FAILED", "output": "NameError"}
HELLO = {"role": "user", "parts": [{"text": "Hi"}]}

BLOCKS = {
    "text among null keys": ({"text": "Hi", "function_call": None, "inline_data": None, "thought": None}, text("Hi")),
    "thought": ({"text": "Hm", "thought": True, "thoughtSignature": "Cs=="}, thought("Hm", "Cs==")),
    "signed text": ({"text": "Hi", "thoughtSignature": "Cs=="}, text("Hi", meta={"thoughtSignature": "Cs=="})),
    "signed call": (
        {"functionCall": {"name": "tide", "args": {"a": 1}}, "thoughtSignature": "Cs=="},
        call(None, "tide", {"a": 1}, "functionCall", meta={"thoughtSignature": "Cs=="}),
    ),
    "snake-case call": (
        {"function_call": {"id": "c1", "name": "tide", "arguments": '{"a": 1}'}, "text": None},
        call("c1", "tide", {"a": 1}, "functionCall"),
    ),
    "response": ({"functionResponse": {"name": "tide", "response": {"a": 1}}}, result(None, {"a": 1}, toolName="tide")),
    "snake-case response": (
        {"function_response": {"id": "c1", "name": "tide", "response": {}}},
        result("c1", {}, toolName="tide"),
    ),
    "inline data": ({"inlineData": {"mimeType": "audio/mp3", "data": "SUQz"}}, inline("SUQz", "audio/mp3")),
    "snake-case inline data": (
        {"inline_data": {"mime_type": "image/png", "data": "AAAA"}},
        inline("AAAA", "image/png"),
    ),
    "file": (
        {"fileData": {"mimeType": "video/mp4", "fileUri": "gs://b/a"}, "videoMetadata": {"fps": 1}},
        linked("gs://b/a", "video/mp4", meta={"videoMetadata": {"fps": 1}}),
    ),
    "snake-case file": ({"file_data": {"file_uri": "gs://b/a"}}, linked("gs://b/a")),
    "code": ({"executableCode": CODE}, call(None, "code_execution", CODE, "executable_code", providerExecuted=True)),
    "code that ran": ({"codeExecutionResult": RAN}, result(None, RAN, toolName="code_execution")),
    "code that failed": (
        {"code_execution_result": CRASHED},
        result(None, CRASHED, toolName="code_execution", isError=True),
    ),
}


@cases("block, part", BLOCKS)
def test_block(block, part):
    assert parts_of(block) == [part]


@pytest.mark.parametrize(
    "prompt",
    [
        "Be brief.",
        ["Be brief."],
        {"role": "user", "parts": [{"text": "Be brief."}]},
        [{"parts": [{"text": "Be brief."}]}],
    ],
)
@pytest.mark.parametrize("name", ["systemInstruction", "system_instruction"])
def test_the_system_instruction_in_each_place_and_form(name, prompt):
    expected = [sent("system", "Be brief."), sent("user", "Hi")]
    assert asked({"contents": [HELLO], name: prompt}) == expected
    assert asked({"contents": "Hi", "config": {name: prompt}}) == expected


def test_a_new_message_comes_before_contents():
    assert asked({"new_message": HELLO, "contents": "Earlier"}) == [sent("user", "Hi")]


def test_each_candidate_is_a_message_and_a_call_does_not_change_its_reason():
    candidates = [
        {"content": {"role": "model", "parts": [{"functionCall": {"name": "tide"}}]}, "finishReason": "STOP"},
        {"finishReason": "SAFETY"},
        {"content": {"parts": [{"text": "High"}]}, "finish_reason": "FinishReason.MAX_TOKENS"},
    ]
    assert answered({"candidates": candidates}) == [
        reply(call(None, "tide", {}, "functionCall"), finish=("stop", "STOP")),
        reply("High", finish=("length", "FinishReason.MAX_TOKENS")),
    ]


@cases(
    "event, message",
    {
        "a role in the content": ({"content": HELLO}, reply("Hi", role="user")),
        "an agent as the author": (
            {"author": "tides", "content": {"role": "model", "parts": [{"text": "Hi"}]}},
            reply("Hi", senderName="tides", meta={"role": "model"}),
        ),
        "an agent as the role": (
            {"content": {"role": "tides", "parts": [{"text": "Hi"}]}},
            reply("Hi", senderName="tides"),
        ),
    },
)
def test_an_adk_event(event, message):
    assert answered(event) == [message]
