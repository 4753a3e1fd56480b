"""Which link wins each side, and which keys that consumes."""

import json

import pytest

from tests.support.spans import CHAT, answering, asking, dotted, extract, forward

# In the order of the chain: a scope, a key for the input and one for the output.
PLACES = [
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


@pytest.mark.parametrize(("scope", "input_key", "output_key"), PLACES)
def test_a_place_gives_both_sides_and_consumes_its_keys(scope, input_key, output_key):
    found = extract({input_key: "Hi", output_key: "Hello", "http.route": "/ask"}, scope)
    assert found == ("Hi", "Hello", {"http.route": "/ask"})


@pytest.mark.parametrize("place", range(len(PLACES) - 1), ids=[key for _, key, _ in PLACES[:-1]])
def test_the_earlier_place_wins_and_the_keys_of_the_others_survive(place):
    scope, winner, _ = PLACES[place]
    losers = {key: [{"role": "user", "content": key}] for _, key, _ in PLACES[place + 1 :]}
    if winner in ("ai.toolCall.args", "gcp.vertex.agent.tool_call_args", "tool_arguments"):
        losers["gen_ai.operation.name"] = "execute_tool"  # a tool's arguments are no other span's conversation
    assert extract(losers | {winner: QUESTION}, scope) == (QUESTION, None, losers)


def test_each_side_may_come_from_another_place():
    assert extract({"langfuse.observation.input": "Hi", "output.value": "Hello"}) == ("Hi", "Hello", {})


@pytest.mark.parametrize("scope", ["ai", "genkit-tracer"])
def test_a_place_that_finds_nothing_does_not_end_the_search(scope):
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
