import spanform
from tests.support.normalized import normalized


def function(id, name, arguments, **fields):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}, **fields}


def test_without_tools_the_columns_are_empty():
    columns = spanform.to_tool_columns(normalized("Hi", "Ho"))
    assert columns == {"tool_definitions": {}, "tool_calls": [], "tool_call_names": []}


def test_definitions_byte_for_byte():
    tools = [{"name": "tide", "description": "Flod på", "parameters": {"z": 1.0, "a": "ö"}}, {"type": "web_search"}]
    assert spanform.to_tool_columns(normalized({"tools": tools}))["tool_definitions"] == {
        "tide": r'{"description":"Flod på","parameters":"{\"z\":1,\"a\":\"ö\"}"}',
        "web_search": '{"description":"","parameters":""}',
    }


def test_only_valid_output_calls_count_and_the_index_restarts_in_each_message():
    history = {"tool_calls": [function("c0", "old", "{}")]}
    calls = [function("c1", "broken", "{"), function("c2", "tide", '{"city": "Malmö"}', index=7)]
    others = [
        {"type": "custom_tool_call", "name": "sql", "input": "SELECT 1"},
        {"type": "server_tool_use", "id": "c3", "name": "search", "input": "null"},
        {"id": "c4", "name": "untyped", "arguments": {}},
    ]
    columns = spanform.to_tool_columns(
        normalized(history, [{"content": "Hi", "tool_calls": calls}, {"content": others}])
    )
    assert columns["tool_call_names"] == ["tide", "sql", "search", "untyped"]
    assert columns["tool_calls"] == [
        r'{"id":"c2","arguments":"{\"city\":\"Malmö\"}","type":"function","index":1}',
        r'{"id":"","arguments":"\"SELECT 1\"","type":"custom","index":0}',
        '{"id":"c3","arguments":"{}","type":"server_tool_use","index":1}',
        '{"id":"c4","arguments":"{}","type":"","index":2}',
    ]
