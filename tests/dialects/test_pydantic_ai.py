from tests.support.normalized import (
    answered,
    asked,
    call,
    result,
    sent,
    thought,
)

IDS = {"tool_call_id": "c1", "tool_name": "tide"}
HISTORY = [
    {
        "kind": "request",
        "parts": [
            {"part_kind": "system-prompt", "content": "Be brief."},
            {"part_kind": "user-prompt", "content": "Tides?", "timestamp": "noon"},
        ],
    },
    {
        "kind": "response",
        "model_name": "gpt-5",
        "finish_reason": "tool_call",
        "parts": [
            {"part_kind": "thinking", "content": "Hm", "signature": "Eq=="},
            {"part_kind": "text", "content": "Wait."},
            {"part_kind": "tool-call", **IDS, "args": '{"a": 1}'},
        ],
    },
    {
        "kind": "request",
        "parts": [
            {"part_kind": "tool-return", **IDS, "content": "high"},
            {"part_kind": "retry-prompt", **IDS, "content": "Name a city."},
        ],
    },
]
MESSAGES = [
    sent("system", "Be brief."),
    sent("user", "Tides?", meta={"timestamp": "noon"}),
    sent(
        "assistant",
        thought("Hm", "Eq=="),
        "Wait.",
        call("c1", "tide", {"a": 1}, "tool-call"),
        finishReason={"type": "tool-calls", "raw": "tool_call"},
        meta={"model_name": "gpt-5"},
    ),
    sent("tool", result("c1", "high", toolName="tide")),
    sent("tool", result("c1", "Name a city.", toolName="tide", isError=True)),
]


def test_native_messages_in_any_sequence():
    assert asked(HISTORY) == asked({"messages": HISTORY}) == MESSAGES


def test_the_state_of_a_run_on_either_side():
    run = {"_state": {"message_history": HISTORY}}
    assert asked(run) == MESSAGES
    assert answered(run) == [message | {"source": "output"} for message in MESSAGES]


def test_a_request_and_its_part_both_keep_their_timestamp():
    request = {"kind": "request", "timestamp": "late", "parts": [HISTORY[0]["parts"][1]]}
    assert asked([request]) == [sent("user", "Tides?", meta={"timestamp": "noon", "wrapper": {"timestamp": "late"}})]


def test_its_spans_have_thinking_and_results_in_user_messages():
    messages = [
        {"role": "assistant", "parts": [{"type": "thinking", "content": "Hm"}]},
        {"role": "user", "parts": [{"type": "tool_call_response", "id": "c1", "name": "tide", "result": "high"}]},
    ]
    assert asked(messages) == [sent("assistant", thought("Hm")), sent("tool", result("c1", "high", toolName="tide"))]
