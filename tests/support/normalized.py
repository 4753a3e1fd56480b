"""Short ways to call the normalizer and to spell what it should return."""

import pytest

import spanform


def normalized(input=None, output=None, metadata=None):
    return spanform.normalize_io({"kind": "io", "io": {"input": input, "output": output, "metadata": metadata}})


def asked(value):
    return normalized(input=value).to_dict()["messages"]


def answered(value):
    return normalized(output=value).to_dict()["messages"]


def parts_of(*blocks):
    """The parts that these blocks give as the content of a message."""
    messages = asked([{"role": "assistant", "content": list(blocks)}])
    return [part for message in messages for part in message["parts"]]


def definitions(input=None, output=None, metadata=None):
    return normalized(input, output, metadata).to_dict()["toolDefinitions"]


def cases(names, table):
    """Parametrize a test with a dict of rows by their descriptions."""
    return pytest.mark.parametrize(names, table.values(), ids=table.keys())


def _build(required, fields):
    if "meta" in fields:
        fields["providerMetadata"] = fields.pop("meta")
    return required | fields


def sent(role, *parts, **fields):
    """An input message. Here and below, `meta` is short for `providerMetadata`, and a string for a text part."""
    parts = [text(part) if isinstance(part, str) else part for part in parts]
    return _build({"role": role, "parts": parts, "source": "input"}, fields)


def reply(*parts, role="assistant", finish=None, **fields):
    """An output message. `finish` is the reason's type and raw value."""
    if finish:
        fields["finishReason"] = {"type": finish[0], "raw": finish[1]}
    return sent(role, *parts, **fields) | {"source": "output"}


def text(value, **fields):
    return _build({"type": "text", "text": value}, fields)


def thought(value, signature=None, **fields):
    content = {"kind": "text", "text": value} | ({"signature": signature} if signature else {})
    return _build({"type": "reasoning", "content": content}, fields)


def opaque_thought(kind, payload, **fields):
    content = {"kind": kind, "value" if kind == "data" else "data": payload}
    return _build({"type": "reasoning", "content": content}, fields)


def call(id, name, input, tool_type=None, **fields):
    required = {"type": "tool-call", "toolCallId": id, "toolName": name, "input": input}
    return _build(required | ({"toolType": tool_type} if tool_type else {}), fields)


def result(id, output, **fields):
    return _build({"type": "tool-result", "toolCallId": id, "output": output}, fields)


def _file(content, media_type, fields):
    return _build({"type": "file", "content": content} | ({"mediaType": media_type} if media_type else {}), fields)


def linked(url, media_type=None, **fields):
    return _file({"kind": "url", "url": url}, media_type, fields)


def inline(payload, media_type=None, **fields):
    return _file({"kind": "base64", "data": payload}, media_type, fields)


def referenced(id, media_type=None, **fields):
    return _file({"kind": "reference", "id": id}, media_type, fields)


def data(value):
    return {"type": "data", "value": value}


def custom(kind, value):
    return {"type": "custom", "kind": kind, "value": value}
