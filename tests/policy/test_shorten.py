import json

from hypothesis import given
from hypothesis import strategies as st

from spanform.policy.markers import TRUNCATED
from spanform.policy.shorten import limit_attribute, limit_parts
from tests.support.messages import assert_valid_messages

INPUT, OUTPUT = "gen_ai.input.messages", "gen_ai.output.messages"


def said(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def shortened(value, limit, key=INPUT):
    text = limit_attribute(key, json.dumps(value), limit)
    assert len(text.encode()) <= limit
    return json.loads(text)


def test_a_long_history_keeps_the_system_prompt_and_the_latest_turns():
    turns = [said("user", f"Question {number}") for number in range(1000)]
    system, notice, *latest = shortened([said("system", "Be brief."), *turns], 2048)
    assert system == said("system", "Be brief.")
    assert len(latest) > 20
    assert latest == turns[-len(latest) :]
    assert notice == said("system", f"[earlier messages truncated: {1000 - len(latest)}]")


def test_one_huge_message_does_not_push_out_the_others():
    for huge in range(3):
        messages = [said(role, "Short.") for role in ("system", "user", "assistant")]
        messages[huge]["parts"][0]["content"] = "語" * 10_000
        result = shortened(messages, 2048)
        text = result.pop(huge)["parts"][0]["content"]
        assert text.startswith("語" * 500)
        assert text.endswith(TRUNCATED)
        assert result == messages[:huge] + messages[huge + 1 :]


def test_a_providers_own_request_is_shortened_the_same_way():
    turns = [{"role": "user", "content": f"Question {number}"} for number in range(1000)]
    request = shortened({"messages": [{"role": "system", "content": "Be brief."}, *turns], "model": "m"}, 2048, "x")
    assert request["model"] == "m"
    assert request["messages"][0]["content"] == "Be brief."
    assert request["messages"][-1] == turns[-1]


def test_tool_definitions_keep_their_names():
    small = {"type": "function", "name": "a", "parameters": {"type": "object"}}
    large = {"type": "function", "name": "b", "description": "Does b.", "parameters": {"enum": list(range(999))}}
    outline = {"type": "function", "name": "b", "description": "Does b." + TRUNCATED}
    assert shortened([small, large], 512, "gen_ai.tool.definitions") == [small, outline]


def test_the_part_limit_shortens_payloads_and_nothing_else():
    signature = "c2ln" * 100
    parts = [
        {"type": "text", "content": "x" * 128},
        {"type": "reasoning", "content": "y" * 129, "signature": signature},
        {"type": "tool_call", "id": "c", "name": "f", "arguments": {"text": "z" * 999, "city": "Bern"}},
        {"type": "tool_call_response", "id": "c", "response": list(range(999))},
    ]
    [message] = limit_parts(INPUT, [{"role": "user", "parts": parts}], 128)
    text, reasoning, call, result = message["parts"]
    assert text == parts[0]
    assert reasoning == parts[1] | {"content": "y" * 112 + TRUNCATED}
    assert call["arguments"]["city"] == "Bern"
    assert call["arguments"]["text"].endswith("z" + TRUNCATED)
    assert result["response"] == [*range(len(result["response"]) - 1), TRUNCATED]
    assert len(json.dumps(result["response"], separators=(",", ":"), ensure_ascii=False).encode()) <= 128


def test_json_inside_a_string_stays_valid():
    [call] = shortened([{"arguments": json.dumps({"text": '"' * 999, "n": 1})}], 512, "x")
    assert json.loads(call["arguments"])["n"] == 1


def test_a_label_is_never_cut_in_half():
    for padding in range(480, 500):
        text = limit_attribute("x", "." * padding + "[PAYMENT_CARD]" + "." * 99, 512)
        assert text.removesuffix(TRUNCATED).strip(".") in ("", "[PAYMENT_CARD]")


TEXTS = st.builds(str.__mul__, st.sampled_from(["a", '"', "\\", "\x01", "語", "😀", "[A]"]), st.integers(0, 700))
VALUES = st.recursive(
    TEXTS | st.integers() | st.none(),
    lambda inner: st.lists(inner, max_size=9) | st.dictionaries(TEXTS, inner, max_size=5) | inner.map(json.dumps),
    max_leaves=20,
)
PARTS = st.one_of(
    st.fixed_dictionaries({"type": st.just("text"), "content": TEXTS}, optional={"provider_metadata": VALUES}),
    st.fixed_dictionaries({"type": st.just("tool_call"), "id": TEXTS, "name": TEXTS, "arguments": VALUES}),
    st.fixed_dictionaries({"type": st.just("tool_call_response"), "response": VALUES}),
    st.fixed_dictionaries({"type": st.just("file"), "modality": st.just("image"), "file_id": TEXTS}),
)
MESSAGES = st.fixed_dictionaries(
    {
        "role": st.sampled_from(["system", "user", "assistant"]),
        "parts": st.lists(PARTS, max_size=4),
        "finish_reason": st.just("content_filter"),
    },
    optional={"name": TEXTS},
)
LIMITS = st.just(512) | st.integers(512, 3000)


@given(st.lists(MESSAGES, min_size=1, max_size=8), LIMITS, st.sampled_from([INPUT, OUTPUT]))
def test_messages_always_fit_and_follow_the_schema(messages, limit, key):
    result = shortened(messages, limit, key)
    assert result
    assert_valid_messages(result, output=key == OUTPUT)


@given(VALUES, LIMITS)
def test_any_value_fits_and_is_then_stable(value, limit):
    once = limit_attribute("x", json.dumps({"a": value}), limit)
    assert len(once.encode()) <= limit
    assert list(json.loads(once)) == ["a"]
    assert limit_attribute("x", once, limit) == once
