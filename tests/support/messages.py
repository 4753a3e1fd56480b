"""A strict check of GenAI message JSON: each part has the fields that its type requires."""

_REQUIRED = {
    "text": {"content": str},
    "reasoning": {"content": str},
    "tool_call": {"name": str},
    "tool_call_response": {"response": object},
    "server_tool_call": {"name": str, "server_tool_call": dict},
    "server_tool_call_response": {"server_tool_call_response": dict},
    "compaction": {},
    "blob": {"modality": str, "content": str},
    "uri": {"modality": str, "uri": str},
    "file": {"modality": str, "file_id": str},
    "data": {"value": object},
    "custom": {"kind": str, "value": object},
}


def assert_valid_messages(messages, output=False):
    assert isinstance(messages, list)
    for message in messages:
        assert message["role"] in ("system", "user", "assistant", "tool")
        assert not output or isinstance(message["finish_reason"], str)
        for part in message["parts"]:
            for field, kind in _REQUIRED[part["type"]].items():
                assert isinstance(part[field], kind), part
