"""What Langfuse 4.16 makes of a span that has its own attributes, as far as its source says."""

import json

from tests.support.shown import Shown

PREFIX = "langfuse.observation."
UNBILLED_OPERATIONS = ("invoke_agent", "agent_step")
IMAGE_URLS = ("http://", "https://", *(f"data:image/{name};base64," for name in ("png", "jpeg", "gif", "webp")))


def parsed(value):
    """The page parses every string that holds JSON, at any depth. Only a number stays text."""
    if isinstance(value, dict):
        return {key: parsed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [parsed(item) for item in value]
    try:
        inner = json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value
    return value if inner is value or type(inner) in (int, float) else parsed(inner)


def chat(span, side):
    """The messages and tools of one side. AssertionError names whatever would cost it the chat view."""
    value = parsed(span[PREFIX + side])
    messages, tools = (value["messages"], value["tools"]) if isinstance(value, dict) else (value, [])
    for tool in tools:
        assert tool["type"] == "function" and isinstance(tool["function"]["name"], str), "a definition needs a name"
        assert isinstance(tool["function"].get("description", ""), str)
    for message in messages:
        assert "parts" not in message, "parts select another reader"
        assert isinstance(message["role"], str) and isinstance(message.get("name", ""), str)
        assert "content" in message, "a message without content is a table of JSON"
        assert not isinstance(message["content"], dict | bool), "an object is merged into its message"
        assert all(isinstance(thought["content"], str) for thought in message.get("thinking", ()))
        assert all(isinstance(call["id"], str) for call in message.get("tool_calls", ())), "a call needs an id"
    return messages, tools


def text_of(message):
    """Empty where the page shows the content as JSON."""
    content = message["content"]
    if not isinstance(content, list):
        return content or ""
    is_readable = all(
        isinstance(item, dict)
        and (isinstance(item.get("text"), str) or item.get("image_url", {}).get("url", "").startswith(IMAGE_URLS))
        for item in content
    )
    return "".join(item.get("text", "") for item in content) if is_readable else ""


def tokens(span):
    """Input and output as it adds them up; None if it takes none from the span."""
    if span.get("gen_ai.operation.name") in UNBILLED_OPERATIONS or PREFIX + "usage_details" not in span:
        return None
    buckets = span.json(PREFIX + "usage_details")
    assert all(type(count) is int and count >= 0 for count in buckets.values())
    sums = tuple(sum(count for name, count in buckets.items() if side in name) for side in ("input", "output"))
    assert buckets.get("total", 0) == sum(sums), "the buckets are disjoint"
    return sums


def shown(span):
    result = Shown(span.span.trace_id.hex(), span[PREFIX + "type"], tokens=tokens(span))
    result.input, result.output = (parsed(span.get(PREFIX + side)) for side in ("input", "output"))
    result.listed = (result.input, result.output)
    if span.get("spanform.input.from") == "gen_ai.input.messages":
        messages, result.tools = chat(span, "input")
        result.asked = [text_of(message) for message in messages if message["role"] == "user"]
    if span.get("spanform.output.from") == "gen_ai.output.messages":
        assert PREFIX + "input" in span, "without an input, the output has no chat view"
        messages, _ = chat(span, "output")
        result.answered = list(map(text_of, messages))
        calls = [call["function"] for message in messages for call in message.get("tool_calls", ())]
        result.calls = [(call["name"], call["arguments"]) for call in calls]
    return result
