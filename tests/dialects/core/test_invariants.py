"""What a consumer of the result may count on."""

from tests.support.normalized import (
    answered,
    asked,
    call,
    custom,
    data,
    normalized,
    parts_of,
    referenced,
    reply,
    result,
    sent,
    text,
)


def tide(id, city="Oslo"):
    return {"type": "tool_use", "id": id, "name": "tide", "input": {"city": city}}


def read(id, city="Oslo"):
    return call(id, "tide", {"city": city}, "tool_use")


def turn(*blocks):
    return {"role": "assistant", "content": list(blocks)}


def test_each_side_has_one_conversation_and_its_source():
    io = normalized({"contents": ["Hi"], "messages": ["Hi"]}, {"choices": [{"text": "Ho"}], "messages": ["Ho"]})
    assert io.to_dict()["messages"] == [sent("user", "Hi"), reply("Ho")]


def test_input_is_never_deduplicated():
    assert asked([turn("Hi", tide("c1"), tide(None))] * 2) == [sent("assistant", "Hi", read("c1"), read(None))] * 2


def test_a_repeated_output_call_is_dropped():
    output = [
        turn(tide("c1"), tide("c2"), tide(None, "Bergen")),
        turn(tide("c1")),
        turn("Hi", tide(None), tide(None, "Bergen")),
    ]
    assert answered(output) == [reply(read("c1"), read("c2"), read(None, "Bergen")), reply("Hi")]


def test_parallel_calls_whose_id_is_the_tools_name_survive():
    output = turn(tide("tide"), tide("tide", "Bergen"), tide("tide"))
    assert answered(output) == [reply(read("tide"), read("tide", "Bergen"), read("tide"))]


def test_a_call_may_be_on_both_sides():
    io = normalized(turn(tide("c1")), turn(tide("c1")))
    assert io.to_dict()["messages"] == [sent("assistant", read("c1")), reply(read("c1"))]


def test_a_missing_id_is_null():
    messages = [turn(tide("")), {"role": "tool", "tool_call_id": "", "id": "", "content": "high"}]
    assert asked(messages) == [sent("assistant", read(None)), sent("tool", result(None, "high"))]


def test_results_stay_apart_from_the_turn_before_them():
    messages = [turn(tide("c1")), {"type": "tool_result", "tool_use_id": "c1", "content": "high"}]
    assert asked(messages) == [sent("assistant", read("c1")), sent("tool", result("c1", "high"))]


def test_a_provider_label_changes_nothing_and_stays_in_span():
    metadata = {"attributes": {"gen_ai.system": "openai"}, "scope": {"name": "langchain"}}
    assert normalized(None, turn(tide("c1")), metadata).to_dict() == {
        "messages": [reply(read("c1"))],
        "toolDefinitions": [],
        "span": {"input": None, "output": turn(tide("c1")), "metadata": metadata},
    }


def test_only_strings_become_text():
    typed = {"type": "text", "text": 7}
    assert parts_of(7, {"text": 7}, typed, {"a": "Hi"}) == [
        data(7),
        data({"text": 7}),
        custom("text", typed),
        data({"a": "Hi"}),
    ]


def test_refusals_are_text_without_media_tokens_and_invalid_calls_stay():
    message = {
        "role": "assistant",
        "refusal": "No: @@@langfuseMedia:type=image/png|id=m1|source=bytes@@@",
        "tool_calls": [{"id": "c1", "function": {"name": "tide", "arguments": "{"}}],
    }
    assert answered(message) == [
        reply(
            call("c1", "tide", "{", "function", invalid=True),
            text("No: ", refusal=True),
            referenced("m1", "image/png", meta={"source": "bytes"}),
        )
    ]
