"""Agents at work. Each call repeats its conversation so far, and adds one turn of new text."""

import itertools
import json
import random
from collections.abc import Iterator

from opentelemetry.proto.common.v1.common_pb2 import InstrumentationScope
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from benchmarks.spans import WORDS, Sent, resource_of, span_of, tag

TURNS = 50
AT_ONCE = 32  # conversations, whose calls take turns

_MODEL = "gpt-5-mini"
_TOOLS = [
    {
        "type": "function",
        "name": name,
        "description": f"Look up the {name} of a customer by its reference.",
        "parameters": {"type": "object", "properties": {"reference": {"type": "string"}, "limit": {"type": "integer"}}},
    }
    for name in ("orders", "invoices", "deliveries", "refunds")
]


def agents() -> Iterator[Sent]:
    """Half of the conversations are in OpenInference's form, and half in that of the GenAI conventions."""
    resource = resource_of("agent")
    forms = [
        (InstrumentationScope(name="openinference.instrumentation.openai"), _openinference),
        (InstrumentationScope(name="opentelemetry.instrumentation.openai_v2"), _genai),
    ]
    numbers = itertools.count()
    for first in itertools.count(0, AT_ONCE):
        conversations = [_conversation(first + offset) for offset in range(AT_ONCE)]
        for calls in zip(*conversations, strict=True):
            for (scope, form), (history, answer) in zip(itertools.cycle(forms), calls):
                number = next(numbers)
                attributes = form(history, answer, 60 * len(history) + number, 20 + number % 997)
                yield Sent(resource, scope, span_of(number, "chat", Span.SPAN_KIND_CLIENT, attributes))


def _conversation(number: int) -> Iterator[tuple[list[dict], dict]]:
    """Each call's messages and answer, as OpenAI's Chat API has them. Four answers in five call a tool."""
    chance = random.Random(number)
    history = [{"role": "system", "content": "You answer questions about orders. " * 10}]
    for turn in range(TURNS):
        mark = f"{tag(number)}.{turn}"
        if "tool_calls" in history[-1]:
            result = json.dumps({"reference": mark, "items": [_words(chance, 8) for _ in range(4)], "total": turn})
            history.append({"role": "tool", "tool_call_id": history[-1]["tool_calls"][0]["id"], "content": result})
        else:
            history.append({"role": "user", "content": f"{_words(chance, 20)} {mark}"})
        if chance.random() < 0.2:
            answer = {"role": "assistant", "content": f"{_words(chance, 40)} {mark}"}
        else:
            function = {"name": chance.choice(_TOOLS)["name"], "arguments": json.dumps({"reference": mark, "limit": 5})}
            answer = {
                "role": "assistant",
                "tool_calls": [{"id": f"call_{mark}", "type": "function", "function": function}],
            }
        yield list(history), answer
        history.append(answer)


def _words(chance: random.Random, count: int) -> str:
    return " ".join(chance.choices(WORDS, k=count))


def _openinference(history: list[dict], answer: dict, input_tokens: int, output_tokens: int) -> dict:
    tools = [{"type": "function", "function": {k: v for k, v in tool.items() if k != "type"}} for tool in _TOOLS]
    choice = {"index": 0, "message": answer, "finish_reason": "tool_calls" if "tool_calls" in answer else "stop"}
    usage = {"prompt_tokens": input_tokens, "completion_tokens": output_tokens}
    attributes = {
        "openinference.span.kind": "LLM",
        "llm.system": "openai",
        "llm.model_name": _MODEL,
        "input.value": json.dumps({"model": _MODEL, "messages": history, "tools": tools}),
        "input.mime_type": "application/json",
        "output.value": json.dumps({"object": "chat.completion", "model": _MODEL, "choices": [choice], "usage": usage}),
        "output.mime_type": "application/json",
        "llm.token_count.prompt": input_tokens,
        "llm.token_count.completion": output_tokens,
        **{f"llm.tools.{index}.tool.json_schema": json.dumps(tool) for index, tool in enumerate(tools)},
    }
    for side, messages in (("input", history), ("output", [answer])):
        for index, message in enumerate(messages):
            prefix = f"llm.{side}_messages.{index}.message."
            attributes |= {prefix + name: value for name, value in message.items() if name != "tool_calls"}
            for call in message.get("tool_calls", ()):
                attributes[f"{prefix}tool_calls.0.tool_call.id"] = call["id"]
                attributes |= {f"{prefix}tool_calls.0.tool_call.function.{k}": v for k, v in call["function"].items()}
    return attributes


def _genai(history: list[dict], answer: dict, input_tokens: int, output_tokens: int) -> dict:
    def standard(message: dict) -> dict:
        if "tool_calls" in message:
            [call] = message["tool_calls"]
            arguments = json.loads(call["function"]["arguments"])
            part = {"type": "tool_call", "id": call["id"], "name": call["function"]["name"], "arguments": arguments}
        elif message["role"] == "tool":
            part = {"type": "tool_call_response", "id": message["tool_call_id"], "response": message["content"]}
        else:
            part = {"type": "text", "content": message["content"]}
        return {"role": message["role"], "parts": [part]}

    reason = "tool_calls" if "tool_calls" in answer else "stop"
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": _MODEL,
        "gen_ai.input.messages": json.dumps([standard(message) for message in history]),
        "gen_ai.output.messages": json.dumps([standard(answer) | {"finish_reason": reason}]),
        "gen_ai.tool.definitions": json.dumps(_TOOLS),
        "gen_ai.usage.input_tokens": input_tokens,
        "gen_ai.usage.output_tokens": output_tokens,
    }
