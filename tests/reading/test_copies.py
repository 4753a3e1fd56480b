"""A copy goes once all that it says is written, and stays if it says anything else."""

import json

import pytest

from tests.support.spans import CHAT, DETAILS, answering, asking, dotted, forward, text

LLM = {"openinference.span.kind": "LLM"}
PIXEL = "iVBORw0KGgoAAAANSUhEUg=="
PIXEL_URL = f"data:image/png;base64,{PIXEL}"
HI = {"role": "user", "content": "Hi"}
CALL = {"id": "c1", "function": {"name": "clock", "arguments": '{"zone":"UTC"}'}}
FLAT_CALL = {"role": "assistant", "tool_calls": [{"tool_call": CALL}]}


def both(whole, flattened, side="input"):
    """A span as OpenInference writes it: the provider's own request or response, and its messages flattened."""
    flat = dotted(f"llm.{side}_messages", [{"message": message} for message in flattened])
    return forward(LLM | {f"{side}.value": json.dumps(whole), f"{side}.mime_type": "application/json"} | flat)


def contents(role, *blocks, **fields):
    return {"role": role, "contents": [{"message_content": block} for block in blocks], **fields}


def words(content):
    return {"type": "text", "text": content}


def picture(url):
    return {"type": "image", "image": {"image": {"url": url}}}


def result(content):
    return {"role": "tool", "tool_call_id": "c1", "content": content}


def anthropic_result(content, **fields):
    return {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": content, **fields}]}


COPIES = {
    "an image by URL": (
        {
            "messages": [
                {
                    "role": "user",
                    "content": [
                        words("Look"),
                        {"type": "image_url", "image_url": {"url": "https://example.com/a.png", "detail": "low"}},
                    ],
                }
            ]
        },
        [contents("user", words("Look"), picture("https://example.com/a.png"))],
    ),
    "Anthropic's inline image": (
        {
            "messages": [
                {
                    "role": "user",
                    "content": [
                        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PIXEL}}
                    ],
                }
            ]
        },
        [contents("user", picture(PIXEL_URL))],
    ),
    "Gemini's inline image": (
        {
            "contents": [
                {
                    "role": "user",
                    "parts": [{"text": "Look"}, {"inline_data": {"mime_type": "image/png", "data": PIXEL}}],
                }
            ]
        },
        [contents("user", words("Look"), picture(PIXEL_URL))],
    ),
    "an image that the copy left out": (
        {
            "messages": [
                {"role": "user", "content": [words("Look"), {"type": "image_url", "image_url": {"url": PIXEL_URL}}]}
            ]
        },
        [{"role": "user", "content": "Look"}],
    ),
    "a result of one text block, as that text": ({"messages": [anthropic_result([words("noon")])]}, [result("noon")]),
    "a result of JSON in a text block": ({"messages": [anthropic_result([words('{"h": 12}')])]}, [result('{"h": 12}')]),
    "a result of several blocks, joined": (
        {"messages": [anthropic_result([words("noon"), words("UTC")])]},
        [result("noon\nUTC")],
    ),
    "a result of several blocks, as JSON": (
        {"messages": [anthropic_result([words("noon"), words("UTC")])]},
        [result(json.dumps([words("noon"), words("UTC")]))],
    ),
    "a result of several blocks, flattened": (
        {"messages": [result([words("noon"), words("UTC")])]},
        [contents("tool", words("noon"), words("UTC"), tool_call_id="c1")],
    ),
    "a result that the copy calls the user's": (
        {"messages": [anthropic_result("noon", is_error=True)]},
        [{"role": "user", "tool_call_id": "c1", "content": "noon"}],
    ),
    "Bedrock's JSON result": (
        {
            "messages": [
                {"role": "user", "content": [{"toolResult": {"toolUseId": "c1", "content": [{"json": {"h": 12}}]}}]}
            ]
        },
        [result('{"h": 12}')],
    ),
    "text joined by other white space": (
        {"system": [words("Be brief."), words("Be kind.")], "messages": [HI]},
        [{"role": "system", "content": "Be brief.\n\nBe kind."}, HI],
    ),
    "text that was stripped": ({"messages": [{"role": "user", "content": " Hi\n"}]}, [HI]),
    "a developer message": (
        {"messages": [{"role": "developer", "content": "Be brief"}, HI]},
        [{"role": "developer", "content": "Be brief"}, HI],
    ),
    "Responses items": (
        {
            "instructions": "Be brief",
            "input": [
                {
                    "role": "user",
                    "content": [{"type": "input_text", "text": "Hi"}, {"type": "input_image", "image_url": PIXEL_URL}],
                },
                {
                    "type": "reasoning",
                    "id": "rs_1",
                    "summary": [{"type": "summary_text", "text": "Hm"}],
                    "encrypted_content": "AAAA",
                },
                {
                    "type": "function_call",
                    "id": "fc_1",
                    "call_id": "c1",
                    "name": "clock",
                    "arguments": '{"zone": "UTC"}',
                },
                {"type": "function_call_output", "call_id": "c1", "output": "noon"},
            ],
        },
        [
            {"role": "system", "content": "Be brief"},
            contents("user", words("Hi"), picture(PIXEL_URL)),
            contents("assistant", {"type": "reasoning", "text": "Hm"}),
            FLAT_CALL,
            result("noon"),
        ],
    ),
    "Responses instructions beside a developer message": (
        {"instructions": "Be brief", "input": [{"role": "developer", "content": "Be kind"}, HI]},
        [{"role": "system", "content": "Be brief"}, {"role": "developer", "content": "Be kind"}, HI],
    ),
    "a Responses input of bare text": ({"model": "gpt-5", "input": "Hi"}, [HI]),
    "a turn that was said twice": ({"messages": [HI, HI]}, [HI, HI]),
}


@pytest.mark.parametrize(("whole", "flattened"), COPIES.values(), ids=COPIES)
def test_a_flattened_copy_is_known_for_one(whole, flattened):
    span = both(whole, flattened)
    assert (span.others(), span.warnings) == (["openinference.span.kind"], [])
    assert span.said("input") == both(whole, []).said("input") or "instructions" in whole


def test_a_responses_answer_and_its_flattened_items_are_one_message():
    output = [
        {"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": t} for t in ("Hm", "Ah")]},
        {"type": "web_search_call", "id": "ws_1", "status": "completed", "action": {"type": "search", "query": "time"}},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Noon"}]},
    ]
    flattened = [
        contents("assistant", {"type": "reasoning", "text": "Hm\nAh"}),
        {"role": "assistant", "tool_calls": [{"tool_call": {"id": "ws_1", "function": {"name": "web_search_call"}}}]},
        contents("assistant", words("Noon")),
    ]
    span = both({"object": "response", "output": output}, flattened, "output")
    assert span.said("output") == [("assistant", "reasoning", "reasoning", "server_tool_call", "Noon")]
    assert (span.others(), span.warnings) == (["openinference.span.kind"], [])


@pytest.mark.parametrize(
    ("whole", "flattened"),
    [
        ([HI], [HI, HI]),
        ([HI], [{"role": "user", "content": "Hi there"}]),
        ([HI], [{"role": "assistant", "content": "Hi"}]),
        ([result("noon")], [result("midnight")]),
        ([result([words("noon")])], [result("noon, or so")]),
        ([{"role": "assistant", "tool_calls": [CALL | {"id": "c2"}]}], [FLAT_CALL]),
        (
            [{"role": "assistant", "tool_calls": [CALL | {"function": {"name": "clock", "arguments": "{}"}}]}],
            [FLAT_CALL],
        ),
    ],
)
def test_a_copy_that_says_something_else_stays(whole, flattened):
    span = both({"messages": whole}, flattened)
    assert span.messages("input") == both({"messages": whole}, []).messages("input")
    assert (span["llm.input_messages.0.message.role"], span.warnings) == (flattened[0]["role"], ["input.copy_differs"])


def test_what_only_the_losing_copy_knew_is_taken_from_it():
    whole = {"contents": [{"role": "model", "parts": [{"functionCall": {"name": "clock", "args": {"zone": "UTC"}}}]}]}
    thinking = contents("assistant", {"type": "reasoning", "text": "Hm"}) | FLAT_CALL
    span = both(whole, [{"role": "system", "content": "Be brief"}, thinking])
    assert span.said("input") == [("system", "Be brief"), ("assistant", "reasoning", "tool_call")]
    assert (span.parts("input")[-1]["id"], span.others()) == ("c1", ["openinference.span.kind"])


def test_a_copy_that_has_the_same_turns_in_full_replaces_the_winners():
    span = both({"role": "assistant", "id": "m1", "tool_calls": [CALL]}, [FLAT_CALL | {"content": "So"}], "output")
    assert (span.said("output"), span.messages("output")[0]["id"]) == ([("assistant", "So", "tool_call")], "m1")
    assert (span.others(), span.warnings) == (["openinference.span.kind"], [])


def test_a_specific_finish_reason_beats_stop():
    span = forward(
        CHAT | {"langfuse.observation.output": answering("Hi"), "gen_ai.output.messages": answering("Hi", "length")}
    )
    assert span["gen_ai.response.finish_reasons"] == ["length"]


def test_a_standard_key_that_lost_to_another_conversation_is_moved():
    span = forward(CHAT | {"langfuse.observation.input": asking("Hi"), "gen_ai.input.messages": asking("Other")})
    assert (span.said("input"), span["spanform.original.gen_ai.input.messages"]) == ([("user", "Hi")], asking("Other"))
    assert span.warnings == ["input.copy_differs", "attribute.moved"]


@pytest.mark.parametrize(("instructions", "stay"), [("Be brief", False), ("Be kind", True)])
def test_instructions_go_if_they_repeat_the_system_message(instructions, stay):
    messages = json.dumps([text("system", "Be brief"), text("user", "Hi")])
    span = forward(CHAT | {"gen_ai.input.messages": messages, "gen_ai.system_instructions": instructions})
    assert span.said("input") == [("system", "Be brief"), ("user", "Hi")]
    assert ("gen_ai.system_instructions" in span) == stay


def test_attributes_events_and_log_records_are_copies_of_each_other():
    details = (DETAILS, {"gen_ai.input.messages": asking("Hi")})
    carriers = [details, ("gen_ai.user.message", {"content": "Hi"})]
    span = forward(CHAT | details[1], events=carriers, logs=carriers)
    assert (span.said("input"), span.events, span.warnings) == ([("user", "Hi")], [], ["output.logs_missing"])


class TestMasks:
    MASKED = {"role": "user", "content": "__REDACTED__"}  # noqa: RUF012

    def test_masked_text_is_never_filled_in(self):
        span = both({"messages": [{"role": "system", "content": "Secret"}, HI]}, [self.MASKED])
        assert span.said("input") == [("user", "__REDACTED__")]
        assert "Secret" not in json.dumps({key: value for key, value in span.items() if key != "input.value"})

    @pytest.mark.parametrize(
        "copy",
        [
            {"role": "system", "content": "Secret"},
            {"role": "assistant", "tool_calls": [CALL | {"id": "Secret"}]},
            {"role": "assistant", "tool_calls": [{"function": CALL["function"]}], "reasoning_content": "Secret"},
            {"role": "assistant", "tool_calls": [{"function": CALL["function"]}], "note": "Secret"},
        ],
    )
    def test_a_masked_winner_takes_nothing_from_another_copy(self, copy):
        masked = [self.MASKED, {"role": "assistant", "tool_calls": [{"function": CALL["function"]}]}]
        span = forward(CHAT | {"langfuse.observation.input": json.dumps(masked), "input.value": json.dumps([copy])})
        assert "Secret" not in span["gen_ai.input.messages"]
        assert "input.value" not in span.others()

    def test_a_copy_with_the_same_mask_goes(self):
        assert both({"messages": [self.MASKED]}, [self.MASKED]).others() == ["openinference.span.kind"]

    def test_a_value_that_is_only_a_mask_does_not_hide_the_messages(self):
        span = forward(LLM | {"input.value": "__REDACTED__", **dotted("llm.input_messages", [{"message": HI}])})
        assert span.said("input") == [("user", "Hi")]
