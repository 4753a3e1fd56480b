import json

import pytest

from tests.support.normalized import (
    cases,
    definitions,
    normalized,
    sent,
)

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
TIDE = {"name": "tide", "description": "Tides", "inputSchema": SCHEMA}
FLAT = {"name": "tide", "description": "Tides", "parameters": SCHEMA}
GRAMMAR = {"type": "grammar", "syntax": "regex", "definition": "[0-9]+"}
SCHEMA_NAMES = ["parameters", "input_schema", "inputSchema", "parameters_json_schema", "parametersJsonSchema", "format"]

SHAPES = {
    "OpenAI function": (
        [{"type": "function", "function": FLAT | {"strict": True}, "cache": 1}],
        [TIDE | {"type": "function", "providerMetadata": {"strict": True, "cache": 1}}],
    ),
    "OpenAI custom": (
        [{"type": "custom", "custom": {"name": "digits", "format": GRAMMAR}}],
        [{"name": "digits", "inputSchema": GRAMMAR, "type": "custom"}],
    ),
    "Gemini": (
        [{"functionDeclarations": [FLAT]}, {"function_declarations": [{"name": "depth"}]}],
        [TIDE, {"name": "depth"}],
    ),
    "Gemini built-ins": (
        [{"googleSearch": {}, "urlContext": None}, {"function_declarations": [FLAT], "code_execution": {}}],
        [{"name": "googleSearch"}, TIDE, {"name": "code_execution"}],
    ),
    "Bedrock": (
        [{"toolSpec": TIDE | {"inputSchema": {"json": SCHEMA}}}, {"cachePoint": {"type": "default"}}],
        [TIDE],
    ),
    **{name: ([{"name": "tide", "desc": "Tides", name: SCHEMA}], [TIDE]) for name in SCHEMA_NAMES},
    "named by its id": (
        [{"type": "provider", "id": "openai.search"}],
        [{"name": "openai.search", "type": "provider"}],
    ),
    "named by its type": (
        [{"type": "web_search_preview", "search_context_size": "low"}],
        [
            {
                "name": "web_search_preview",
                "type": "web_search_preview",
                "providerMetadata": {"search_context_size": "low"},
            }
        ],
    ),
    "no name at all": ([{"type": "function"}, {"description": "Tides"}, 7, None, "tide"], []),
    "empty fields": ([{"name": "tide", "description": "", "parameters": {}, "strict": None}], [{"name": "tide"}]),
    "one definition": (FLAT, [TIDE]),
    "a map by name": ({"tide": {"description": "Tides", "parameters": SCHEMA}, "depth": {}}, [TIDE, {"name": "depth"}]),
    "JSON text at each level": (json.dumps([json.dumps(FLAT | {"parameters": json.dumps(SCHEMA)})]), [TIDE]),
}


@cases("carrier, expected", SHAPES)
def test_shape(carrier, expected):
    assert definitions({"tools": carrier}) == expected


HOLDERS = [{"tools": [FLAT]}, {"message": {"tools": [FLAT]}}, {"content": {"parts": ["Hi"], "tools": [FLAT]}}]
ROOTS = [
    {"tools": [FLAT]},
    {"config": {"tools": [FLAT]}},
    {"toolConfig": {"tools": [FLAT]}},
    {"functions": [FLAT]},
    {"_state": {"last_model_request_parameters": {"function_tools": [FLAT]}}},
    *({key: [holder]} for key in ("messages", "choices", "candidates", "contents", "output") for holder in HOLDERS),
    *({"new_message": holder} for holder in HOLDERS),
]


@pytest.mark.parametrize("root", ROOTS, ids=lambda root: json.dumps(root)[:32])
@pytest.mark.parametrize("side", ["input", "output"])
def test_each_carrier_of_a_side_whichever_container_is_claimed(side, root):
    other = {"input": [{"role": "user", "content": "Hi"}], "choices": [{"text": "Hi"}]}
    assert definitions(**{side: root}) == definitions(**{side: other | root}) == [TIDE]


def test_tools_on_a_message_are_not_its_metadata():
    io = normalized([{"role": "user", "content": "Hi", "tools": [FLAT]}]).to_dict()
    assert (io["messages"], io["toolDefinitions"]) == ([sent("user", "Hi")], [TIDE])


def test_the_carriers_of_the_metadata_in_order():
    attributes = {
        "llm.request.functions.0.name": "g",
        "llm.tools.10.tool.json_schema": '{"name": "f"}',
        "llm.tools.9.tool.json_schema": '{"name": "e"}',
        "gen_ai.tool.definitions": '[{"name": "d"}]',
        "ai.prompt.tools": ['{"name": "c"}'],
        "tools": [{"name": "b"}],
    }
    metadata = json.dumps({"attributes": json.dumps(attributes), "tools": [{"name": "a"}]})
    assert definitions(metadata=metadata) == [{"name": name} for name in "abcdefg"]


def test_pydantic_ai_request_parameters():
    parameters = {
        "function_tools": [{"name": "tide", "description": "Tides", "parameters_json_schema": SCHEMA}],
        "builtin_tools": [{"kind": "web_search"}],
        "output_tools": [{"name": "final_result"}],
        "output_mode": "tool",
    }
    expected = [TIDE, {"name": "final_result"}, {"name": "web_search", "type": "web_search"}]
    assert definitions(metadata={"attributes": {"model_request_parameters": json.dumps(parameters)}}) == expected


def test_other_data_is_not_searched():
    assert definitions({"state": {"tools": [FLAT]}}, metadata={"agent": {"tools": [FLAT]}}) == []


def test_the_first_of_a_name_keeps_its_place_and_its_values():
    input = {"tools": [{"name": "tide", "strict": True}, {"name": "depth"}]}
    output = {"tools": [FLAT | {"strict": False, "cache": 1}]}
    metadata = {"tools": [{"name": "wind"}, {"name": "tide", "description": "Later", "type": "function"}]}
    assert definitions(input, output, metadata) == [
        TIDE | {"type": "function", "providerMetadata": {"strict": True, "cache": 1}},
        {"name": "depth"},
        {"name": "wind"},
    ]
