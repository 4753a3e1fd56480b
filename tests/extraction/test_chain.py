"""Which link wins each side, and which keys that consumes."""

import json

import pytest

import spanform
from tests.support.spans import CHAT, DETAILS, answering, asking, dotted, forward, text


def extract(attributes, scope="app", events=()):
    """The raw input and output, and the attributes that are left."""
    span = {"name": "step", "attributes": attributes, "events": [{"name": n, "attributes": a} for n, a in events]}
    raw = spanform.normalize_io({"kind": "otel", "span": span, "context": {"scope": {"name": scope}}}).span
    return raw["input"], raw["output"], raw["metadata"]["attributes"]


# In the order of the chain: a scope, a key for the input and one for the output.
LINKS = [
    ("app", "langfuse.observation.input", "langfuse.observation.output"),
    ("genkit-tracer", "genkit:input", "genkit:output"),
    ("ai", "ai.prompt.messages", "ai.response.text"),
    ("ai", "ai.prompt", "ai.result.text"),
    ("ai", "ai.toolCall.args", "ai.toolCall.result"),
    ("@flue/opentelemetry", "flue.turn.input", "flue.turn.output"),
    ("@flue/opentelemetry", "flue.tool.arguments", "flue.tool.result"),
    ("@flue/opentelemetry", "flue.task.prompt", "flue.task.result"),
    ("@flue/opentelemetry", "flue.workflow.payload", "flue.workflow.result"),
    ("app", "gcp.vertex.agent.llm_request", "gcp.vertex.agent.llm_response"),
    ("app", "gcp.vertex.agent.tool_call_args", "gcp.vertex.agent.tool_response"),
    ("app", "prompt", "all_messages_events"),
    ("app", "lk.input_text", "lk.function_tool.output"),
    ("app", "lk.user_transcript", "lk.response.text"),
    ("app", "mlflow.spanInputs", "mlflow.spanOutputs"),
    ("app", "traceloop.entity.input", "traceloop.entity.output"),
    ("app", "gen_ai.task.input", "gen_ai.task.output"),
    ("app", "input.value", "output.value"),
    ("app", "input", "output"),
    ("pydantic-ai", "pydantic_ai.all_messages", "final_result"),
    ("app", "tool_arguments", "tool_response"),
    ("app", "gen_ai.prompt", "gen_ai.completion"),
    ("app", "llm.input_messages", "llm.output_messages"),
    ("app", "gen_ai.input.messages", "gen_ai.output.messages"),
    ("app", "gen_ai.tool.call.arguments", "gen_ai.tool.call.result"),
]
QUESTION = [{"role": "user", "content": "Hi"}]
ANSWER = [{"role": "assistant", "content": "Hello"}]


@pytest.mark.parametrize(("scope", "input_key", "output_key"), LINKS)
def test_a_link_gives_both_sides_and_consumes_its_keys(scope, input_key, output_key):
    found = extract({input_key: "Hi", output_key: "Hello", "http.route": "/ask"}, scope)
    assert found == ("Hi", "Hello", {"http.route": "/ask"})


@pytest.mark.parametrize("place", range(len(LINKS) - 1), ids=[key for _, key, _ in LINKS[:-1]])
def test_the_earlier_link_wins_and_the_keys_of_the_others_survive(place):
    scope, winner, _ = LINKS[place]
    losers = {key: [{"role": "user", "content": key}] for _, key, _ in LINKS[place + 1 :]}
    assert extract(losers | {winner: QUESTION}, scope) == (QUESTION, None, losers)


def test_each_side_may_come_from_another_link():
    assert extract({"langfuse.observation.input": "Hi", "output.value": "Hello"}) == ("Hi", "Hello", {})


@pytest.mark.parametrize("scope", ["ai", "genkit-tracer"])
def test_a_link_that_finds_nothing_does_not_end_the_search(scope):
    assert extract({"gen_ai.input.messages": QUESTION}, scope)[0] == QUESTION


@pytest.mark.parametrize("value", [0, False])
def test_zero_and_false_are_present(value):
    assert extract({"tool_response": value, "gen_ai.tool.call.result": "later"})[1] is value


@pytest.mark.parametrize("value", ["", None])
def test_an_empty_value_is_absent(value):
    assert extract({"langfuse.observation.input": value, "input.value": "Hi"})[0] == "Hi"


def test_the_traces_own_input_is_neither_read_nor_consumed():
    own = {"langfuse.trace.input": "Hi", "langfuse.trace.output": "Hello"}
    assert extract(own) == (None, None, own)


@pytest.mark.parametrize("opaque", ["prompt", "mlflow.spanInputs", "traceloop.entity.input", "input.value", "input"])
@pytest.mark.parametrize("value", ["Hi", "[HumanMessage(content='Hi')]", '{"topic": "greetings"}'])
def test_an_opaque_value_gives_way_to_messages(opaque, value):
    assert extract({opaque: value, "gen_ai.input.messages": QUESTION}) == (QUESTION, None, {opaque: value})


@pytest.mark.parametrize("conversation", [{"messages": QUESTION}, QUESTION[0], QUESTION])
def test_an_opaque_value_that_is_a_conversation_wins(conversation):
    value = json.dumps(conversation)
    assert extract({"input.value": value, **dotted("gen_ai.prompt", QUESTION)})[0] == value


def test_an_opaque_conversation_gives_way_to_masked_messages():
    masked = [{"role": "user", "content": "__REDACTED__"}]
    assert extract({"input.value": json.dumps(QUESTION), **dotted("gen_ai.prompt", masked)})[0] == masked


@pytest.mark.parametrize(
    ("scope", "key"),
    [("ai", "ai.prompt.messages"), ("app", "gen_ai.input.messages"), ("pydantic-ai", "pydantic_ai.all_messages")],
)
def test_messages_that_were_cut_short_stay_and_spare_the_other_side(scope, key):
    cut = asking("Hi")[:-5]
    span = forward(CHAT | {key: cut, "gen_ai.output.messages": answering("Hello")}, scope=scope)
    assert (span[key], span.warnings) == (cut, ["input.truncated_json"])
    assert span.said("output") == [("assistant", "Hello")]


def test_genkit_keeps_a_key_of_which_it_took_only_the_messages():
    given = {
        "genkit:input": json.dumps({"messages": QUESTION, "config": {}}),
        "genkit:output": json.dumps({"message": ANSWER[0], "latencyMs": 5}),
    }
    assert extract(given, "genkit-tracer") == (QUESTION, ANSWER[0], given)


@pytest.mark.parametrize(
    ("scope", "key"), [("genkit-tracer", "genkit:input"), ("@flue/opentelemetry", "flue.turn.input")]
)
def test_genkit_and_flue_are_decoded(scope, key):
    assert extract({key: '{"city": "Bern"}'}, scope) == ({"city": "Bern"}, None, {})


def test_the_ai_sdks_text_calls_and_reasoning_form_one_answer():
    calls = '[{"toolCallId": "c1", "toolName": "clock", "input": {}}]'
    given = {"ai.response.text": "One moment", "ai.response.toolCalls": calls, "ai.response.reasoning": "Hm"}
    answer = {"role": "assistant", "content": "One moment", "tool_calls": calls, "reasoning_content": "Hm"}
    assert extract(given, "ai") == (None, answer, {})
    assert forward(CHAT | given, scope="ai").said("output") == [("assistant", "reasoning", "One moment", "tool_call")]


def test_the_ai_sdks_object_is_data():
    span = forward(CHAT | {"ai.response.object": '{"role": "admin"}'}, scope="ai")
    assert span.parts("output") == [{"type": "data", "value": {"role": "admin"}}]


def test_adks_placeholders_go_with_the_tool_keys_that_replace_them():
    given = {"llm_request": "{}", "llm_response": "{}", "tool_call_args": '{"a": 1}', "tool_response": '{"b": 2}'}
    assert extract(dotted("gcp.vertex.agent", given)) == ('{"a": 1}', '{"b": 2}', {})


@pytest.mark.parametrize("encode", [json.dumps, list])
def test_logfires_event_list(encode):
    asked = [{"event.name": "gen_ai.user.message", "role": "user", "content": "Hi"}]
    choices = [
        {"event.name": "gen_ai.choice", "index": index, "message": {"role": "assistant", "content": content}}
        for index, content in enumerate(["Hello", "Hey"])
    ]
    span = forward(CHAT | {"events": encode(asked + choices)})
    assert span.said("input") == [("user", "Hi")]
    assert span.said("output") == [("assistant", "Hello"), ("assistant", "Hey")]
    assert "events" not in span
    assert extract({"events": encode(choices[:1])})[1]["message"] == ANSWER[0]


def test_logfires_event_list_stays_if_it_lost_a_side():
    events = [
        {"event.name": "gen_ai.user.message", "content": "Other"},
        {"event.name": "gen_ai.choice", "message": ANSWER[0]},
    ]
    given = {"langfuse.observation.input": "Hi", "events": events}
    assert forward(CHAT | given)["events"] == events
    assert extract(given)[2] == {"events": events}


def test_a_prompt_template_is_no_prompt():
    template = {"gen_ai.prompt.name": "greet", "gen_ai.prompt.version": "3", "gen_ai.prompt.variable.who": "Ada"}
    assert extract(template | {"gen_ai.input.messages": QUESTION}) == (QUESTION, None, template)


def test_bare_openinference_messages_win_over_dotted_ones():
    flat = dotted("llm.input_messages", [{"message": {"role": "user", "content": "Other"}}])
    assert extract(flat | {"llm.input_messages": QUESTION}) == (QUESTION, None, flat)


class TestEvents:
    def test_details_beat_per_message_events(self):
        events = [("gen_ai.user.message", {"content": "Other"}), (DETAILS, {"gen_ai.input.messages": QUESTION})]
        assert extract({}, events=events)[0] == QUESTION

    def test_details_are_joined_unless_one_repeats_another(self):
        first, second = ({"gen_ai.input.messages": [text("user", word)]} for word in ("One", "Two"))
        events = [(DETAILS, fields) for fields in (first, first, second, {"gen_ai.output.messages": answering("3")})]
        span = forward(CHAT, events=events)
        assert span.said("input") == [("user", "One"), ("user", "Two")]
        assert (span.said("output"), span.events) == ([("assistant", "3")], [])

    def test_details_take_the_spans_instructions(self):
        events = [(DETAILS, {"gen_ai.input.messages": QUESTION})]
        found = extract({"gen_ai.system_instructions": "Be brief"}, events=events)
        assert found == ([{"role": "system", "content": "Be brief"}, *QUESTION], None, {})

    def test_facts_that_only_the_details_have_move_to_the_span(self):
        span = forward(CHAT, events=[(DETAILS, {"gen_ai.response.id": "r1", "gen_ai.usage.input_tokens": 9})])
        assert (span["gen_ai.response.id"], span.counts(), span.events) == ("r1", {"input": 9, "output": 0}, [])

    @pytest.mark.parametrize("fields", [{"gen_ai.response.id": "other"}, {"gen_ai.tool.definitions": "[{cut"}])
    def test_details_that_say_something_unwritten_stay(self, fields):
        assert forward(CHAT | {"gen_ai.response.id": "r1"}, events=[(DETAILS, fields)]).events == [DETAILS]

    def test_one_event_for_each_message(self):
        call = {"id": "c1", "function": {"name": "clock", "arguments": "{}"}}
        events = [
            ("gen_ai.system.message", {"content": "Be brief"}),
            ("gen_ai.assistant.message", dotted("tool_calls", [call])),
            ("gen_ai.tool.message", {"id": "c1", "content": "noon"}),
            ("retry", {"attempt": 2}),
            ("gen_ai.choice", {"index": 0, "finish_reason": "stop", **dotted("message", ANSWER[0])}),
        ]
        asked, answered, _ = extract({}, events=events)
        assert asked == [
            {"role": "system", "content": "Be brief"},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c1", "content": "noon"},
        ]
        assert answered == {"index": 0, "finish_reason": "stop", "message": ANSWER[0]}
        assert forward(CHAT, events=events).events == ["retry"]

    @pytest.mark.parametrize(
        "fields", [{"role": "assistant", "content": "Hi"}, {"content": {"role": "model", "parts": [{"text": "Hi"}]}}]
    )
    def test_a_stated_role_overrides_the_events_name(self, fields):
        assert forward(CHAT, events=[("gen_ai.user.message", fields)]).said("input") == [("assistant", "Hi")]

    @pytest.mark.parametrize(
        ("content", "said"),
        [('[{"text": "Hi"}]', "Hi"), ("[1, 2]", "[1, 2]"), ('[{"sku": 1}]', '[{"sku": 1}]'), ("[]", "[]")],
    )
    def test_only_a_list_of_known_blocks_is_decoded(self, content, said):
        assert forward(CHAT, events=[("gen_ai.user.message", {"content": content})]).said("input") == [("user", said)]

    def test_early_prompt_and_completion_events(self):
        events = [
            ("gen_ai.content.prompt", {"gen_ai.prompt": json.dumps(QUESTION)}),
            ("gen_ai.content.completion", {"gen_ai.completion": json.dumps(ANSWER)}),
        ]
        span = forward({"gen_ai.operation.name": "chat.completions", "gen_ai.request.model": "gpt-4o"}, events=events)
        assert (span.said("input"), span.said("output")) == ([("user", "Hi")], [("assistant", "Hello")])
        assert span.events == []
        assert extract({}, events=events[:1])[1] is None

    def test_an_early_event_without_a_known_key_is_the_side_itself(self):
        assert extract({}, events=[("gen_ai.content.prompt", {"question": "Hi"})])[0] == {"question": "Hi"}

    def test_log_records_are_in_the_order_that_semantic_kernel_numbers_them(self):
        logs = [("gen_ai.user.message", {"content": str(n), "CHAT_MESSAGE_INDEX": n}) for n in (1, 0)]
        assert forward(CHAT, logs=logs).messages("input") == [text("user", "0"), text("user", "1")]


class TestSystemInstructions:
    KEY = "gen_ai.system_instructions"

    @pytest.mark.parametrize(
        ("value", "prompt"),
        [
            ("Be brief", "Be brief"),
            ('"Be brief"', "Be brief"),
            ('[{"type": "text", "content": "a"}, {"text": "b"}, "c", {"d": 1}]', 'a\nb\nc\n{"d":1}'),
            ({"content": "a"}, "a"),
            (7, "7"),
            (True, "true"),
        ],
    )
    def test_they_become_the_first_message(self, value, prompt):
        found = extract({self.KEY: value, "gen_ai.input.messages": QUESTION})
        assert found == ([{"role": "system", "content": prompt}, *QUESTION], None, {})

    def test_json_text_stays_json_text(self):
        asked = extract({self.KEY: "Be brief", "pydantic_ai.all_messages": json.dumps(QUESTION)}, "pydantic-ai")[0]
        assert json.loads(asked) == [{"role": "system", "content": "Be brief"}, *QUESTION]

    def test_alone_they_are_the_input(self):
        assert extract({self.KEY: "Be brief"}) == ([{"role": "system", "content": "Be brief"}], None, {})

    @pytest.mark.parametrize("messages", [[{"role": "system", "content": "Other"}], QUESTION[0]])
    def test_they_are_not_consumed_unless_they_go_into_a_list(self, messages):
        assert extract({self.KEY: "Be brief", "gen_ai.input.messages": messages}) == (
            messages,
            None,
            {self.KEY: "Be brief"},
        )


class TestDottedKeys:
    def test_items_are_ordered_by_number_and_gaps_close(self):
        given = {f"gen_ai.prompt.{index}.content": str(index) for index in (900_000_000, 10, 2)}
        assert extract(given)[0] == [{"content": "2"}, {"content": "10"}, {"content": "900000000"}]

    def test_a_level_without_an_index_is_an_object(self):
        assert extract(dotted("gen_ai.completion", ANSWER[0]))[1] == ANSWER[0]

    @pytest.mark.parametrize(
        "key", ["gen_ai.prompt.note", "gen_ai.prompt.0", "gen_ai.prompt.1" + ".a" * 32, "gen_ai.prompt_id"]
    )
    def test_a_key_that_does_not_fit_stays(self, key):
        assert extract({key: "odd"} | dotted("gen_ai.prompt", QUESTION)) == (QUESTION, None, {key: "odd"})

    def test_arguments_lose_a_second_layer_of_encoding(self):
        given = {"gen_ai.completion.0.tool_calls.0.arguments": json.dumps('{"a": 1}')}
        assert extract(given)[1] == [{"tool_calls": [{"arguments": '{"a": 1}'}]}]
