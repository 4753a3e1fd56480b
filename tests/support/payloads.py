"""Random payloads made of the dialects' own shapes, with fields missing, added and of the wrong type."""

import itertools
import json
import re

from hypothesis import strategies as st

# In a shape, "$" is any text, "@name" is one of that list of shapes, and "*name" is a list of them.
_CALL_TYPES = ("function_call", "mcp_call", "custom_tool_call", "web_search_call", "shell_call", "tool_call")
SHAPES = {
    "payload": [
        "$",
        {"city": "$"},
        [{"type": "text", "text": "$"}],
        [{"json": {"a": "$"}}],
        {"type": "json", "value": "$"},
    ],
    "call": [
        {"id": "$", "type": "function", "function": {"name": "$", "arguments": "@payload"}},
        {"id": "$", "type": "custom", "custom": {"name": "$", "input": "$"}},
        {"id": "$", "name": "$", "args": "@payload", "error": "$"},
        {"tool_call": {"id": "$", "function": {"name": "$", "arguments": "@payload"}}},
        *({"type": kind, "id": "$", "call_id": "$", "name": "$", "arguments": "@payload"} for kind in _CALL_TYPES),
        {"type": "tool_use", "id": "$", "name": "$", "input": "@payload"},
        {"type": "tool-call", "toolCallId": "$", "toolName": "$", "input": "@payload", "providerExecuted": True},
        {"type": "server_tool_call", "id": "$", "name": "$", "server_tool_call": "@payload"},
        {"functionCall": {"id": "$", "name": "$", "args": "@payload"}, "thoughtSignature": "$"},
        {"executableCode": {"code": "$"}},
        {"toolUse": {"toolUseId": "$", "name": "$", "input": "@payload", "type": "server_tool_use"}},
        {"toolRequest": {"ref": "$", "name": "$", "input": "@payload"}},
        {"part_kind": "tool-call", "tool_call_id": "$", "tool_name": "$", "args": "@payload"},
    ],
    "block": [
        *["$", "@call", "@call", "@call"],
        {"type": "text", "text": "$", "annotations": ["$"], "providerOptions": {"vendor": "$"}},
        {"type": "text", "content": "$", "thought": True},
        {"type": "refusal", "refusal": "$"},
        {"type": "reasoning", "content": "$", "signature": "$"},
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "$"}], "encrypted_content": "$"},
        {"type": "reasoning", "content": "", "kind": "redacted", "data": "$"},
        {"type": "thinking", "thinking": "$", "signature": "$"},
        {"type": "redacted_thinking", "data": "$"},
        {"type": "function_call_output", "call_id": "$", "output": "@payload"},
        {"type": "tool_result", "tool_use_id": "$", "content": "@payload", "is_error": True},
        {"type": "tool-result", "toolCallId": "$", "toolName": "$", "output": "@payload"},
        {"type": "tool-error", "toolCallId": "$", "error": "$"},
        {"type": "tool_call_response", "id": "$", "name": "$", "response": "@payload"},
        {"type": "tool_call_response", "id": "$", "result": {"type": "function_result", "call_id": "$", "result": "$"}},
        {"type": "server_tool_result", "tool_call_id": "$", "status": "error", "output": "@payload"},
        {"type": "image_url", "image_url": {"url": "$", "detail": "$"}},
        {"type": "input_audio", "input_audio": {"data": "$", "format": "$"}},
        {"type": "file", "file": {"file_data": "$", "filename": "$"}},
        {"type": "image", "source": {"type": "base64", "media_type": "$", "data": "$"}},
        {"type": "image", "image": {"url": "$"}, "mediaType": "$"},
        {"type": "reasoning-file", "file": {"data": "$", "mediaType": "$"}},
        {"type": "video", "source_type": "base64", "data": "$", "mime_type": "$"},
        {"type": "blob", "modality": "image", "mime_type": "$", "content": "$"},
        {"type": "data", "value": "@payload", "name": "$"},
        {"type": "custom", "kind": "$", "value": "@payload"},
        {"text": "$", "thought": True, "thoughtSignature": "$"},
        {"functionResponse": {"id": "$", "name": "$", "response": "@payload"}},
        {"codeExecutionResult": {"outcome": "$", "output": "$"}},
        {"inlineData": {"mimeType": "$", "data": "$"}},
        {"toolResult": {"toolUseId": "$", "content": "@payload", "status": "error"}},
        {"reasoningContent": {"reasoningText": {"text": "$", "signature": "$"}}},
        {"document": {"format": "pdf", "name": "$", "source": {"s3Location": {"uri": "$"}}}},
        {"image": {"format": "$", "source": {"bytes": "$"}}},
        {"citationsContent": {"content": [{"text": "$"}], "citations": ["$"]}},
        {"toolResponse": {"ref": "$", "name": "$", "output": "@payload"}},
        {"media": {"url": "$", "contentType": "$"}},
        {"part_kind": "user-prompt", "content": "$", "timestamp": "$"},
        {"part_kind": "tool-return", "tool_call_id": "$", "tool_name": "$", "content": "@payload"},
        {"part_kind": "thinking", "content": "$", "signature": "$"},
        {"message_content": {"type": "text", "text": "$"}},
        {"message_content": {"type": "image", "image": {"image": {"url": "$"}}}},
        {"message_content": {"type": "reasoning", "text": "$", "data": "$", "encrypted_content": "$"}},
    ],
    "role": ["user", "assistant", "system", "tool", "function", "model", "$"],
    "content": ["$", "*block", "*block", "@block"],
    "message": [
        {"role": "@role", "content": "@content"},
        {"role": "@role", "parts": "*block", "name": "$", "id": "$", "finish_reason": "$"},
        {"role": "@role", "content": "$", "tool_calls": "*call", "refusal": "$", "annotations": ["$"]},
        {"role": "@role", "content": "$", "function_call": {"name": "$", "arguments": "$"}, "tools": "*tool"},
        {"role": "@role", "audio": {"id": "$", "data": "$"}, "thinking_blocks": "*block", "reasoning_content": "$"},
        {"role": "tool", "tool_call_id": "$", "name": "$", "content": "@content", "artifact": "$", "status": "error"},
        {"type": "ai", "content": "$", "invalid_tool_calls": "*call", "additional_kwargs": {"tool_calls": "*call"}},
        {"author": "$", "name": "$", "content": {"role": "@role", "parts": "*block"}},
        {"role": "@role", "content": "$", "contents": "*block", "tool_call_id": "$"},
        {"role": "@role", "function_call_name": "$", "function_call_arguments_json": "$"},
    ],
    "item": [
        *["@message", "@message", "@message", "@message", "@block", "@block"],
        {"lc": 1, "type": "constructor", "id": ["langchain", "AIMessageChunk"], "kwargs": "@message"},
        {"type": "human", "data": "@message"},
        {"message": "@message", "finish_reason": "$", "index": 0},
        {"role": "user", "gen_ai.event.content": "@message"},
        {"kind": "request", "parts": "*block", "timestamp": "$"},
        {"kind": "response", "parts": "*block", "model_name": "$"},
        {"type": "mcp_list_tools", "tools": "*tool"},
        {"role": "tool", "content": {"type": "function", "function": {"name": "$"}}},
    ],
    "flat tool": [{"name": "$", "description": "$", "parameters": {"title": "$"}}],
    "tool": [
        "@flat tool",
        {"type": "function", "function": "@flat tool"},
        {"type": "custom", "custom": {"name": "$", "format": {"syntax": "$"}}},
        {"functionDeclarations": "*flat tool", "googleSearch": {"mode": "$"}},
        {"toolSpec": {"name": "$", "inputSchema": {"json": {"title": "$"}}}},
        {"function_tools": "*flat tool", "builtin_tools": [{"kind": "$"}], "output_mode": "$"},
    ],
    "side": [
        *["*item", "*item", "*item", "@item"],
        {"messages": "*item", "system": "@content", "tools": "*tool"},
        {"input": "*message", "instructions": "$", "functions": "*tool"},
        {"prompt": "*message", "toolConfig": {"tools": "*tool"}},
        {"contents": "*item", "config": {"system_instruction": {"parts": "*block"}, "tools": "*tool"}},
        {"choices": [{"message": "@message", "finish_reason": "$", "logprobs": "$"}]},
        {"candidates": [{"content": "@message", "finishReason": "$"}]},
        {"output": "*item", "status": "$"},
        {"output": {"message": "@message"}, "stopReason": "$"},
        {"generations": [[{"message": "@item", "generation_info": {"finish_reason": "$", "logprobs": "$"}}]]},
        {"_state": {"message_history": [{"kind": "request", "parts": "*block"}], "usage": "$"}},
    ],
}
ODD_TEXT = [
    *("", " ", "null", "42", "[]", "{", '"twice"', '{"a": NaN}', "{'a': None}", "\ud83d", "data:image/png;base64,AAAA"),
    *("https://example.com/a.png", "role='user' content='Hi' name=None", "STOP", "tool_calls", "image/png"),
    *("@@@langfuseMedia:", "see @@@langfuseMedia:type=image/png|id=m1|source=bytes@@@"),
]
MARKER = re.compile(r"marker\d+x")
_SHAPES_TEXT = json.dumps(list(SHAPES.values()))
_KEYS = sorted(set(re.findall(r'"([^"]+)":', _SHAPES_TEXT)) | {"unheard_of"})
_TYPES = sorted(set(re.findall(r'"type": "([^"]+)"', _SHAPES_TEXT)))


class _Generator:
    def __init__(self, random, odd_text):
        self.random, self.odd_text = random, odd_text
        self.damage = random.choice([0, 0.05, 0.15, 0.3])
        self.numbers = itertools.count()

    def text(self):
        if self.odd_text and self.random.random() < 0.3:
            return self.random.choice(ODD_TEXT)
        return f"marker{next(self.numbers)}x"

    def junk(self, depth):
        shapes = ["$", "$", None, 7, 1.5, True, False, [], {}, ["$"], {"unheard_of": "$"}, [["$"]], "@block", "*block"]
        return self.fill(self.random.choice(shapes), depth + 1)

    def fill(self, shape, depth=0):
        random = self.random
        if depth > 12:
            return self.text()
        if isinstance(shape, list):
            return [self.damaged(item, depth + 1) for item in shape]
        if isinstance(shape, dict):
            kept = {key: value for key, value in shape.items() if random.random() >= self.damage / 2}
            filled = {key: self.damaged(value, depth + 1) for key, value in kept.items()}
            while random.random() < self.damage:
                key = random.choice([random.choice(_KEYS), random.choice([*shape, "type"]), "unheard_of"])
                filled[key] = random.choice(_TYPES) if key == "type" else self.junk(depth)
            return filled
        if not isinstance(shape, str) or shape[:1] not in ("$", "@", "*"):
            return shape
        if shape[0] == "*":
            return [self.damaged("@" + shape[1:], depth + 1) for _ in range(random.randint(1, 3))]
        return self.text() if shape == "$" else self.fill(random.choice(SHAPES[shape[1:]]), depth)

    def damaged(self, shape, depth):
        value = self.junk(depth) if self.random.random() < self.damage / 2 else self.fill(shape, depth)
        return json.dumps(value) if self.odd_text and self.random.random() < self.damage / 4 else value


def payload(random, odd_text=True, shape="@side"):
    """Without `odd_text`, each free text in it is a distinct marker."""
    return _Generator(random, odd_text).fill(shape)


def payloads(odd_text=True, shape="@side"):
    return st.randoms(use_true_random=True).map(lambda random: payload(random, odd_text, shape))


any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(_KEYS), inner, max_size=4),
    max_leaves=12,
)
