"""Langfuse. Its own attributes outrank all others, whatever the scope."""

import re
from datetime import UTC, datetime
from typing import Final

from spanform import names
from spanform.jsontext import Json, JsonObject, decode, dumps
from spanform.model import Usage
from spanform.reading.earlier.chat import FENCE
from spanform.write.conventions.history import converted
from spanform.write.conventions.material import Changes, Material
from spanform.write.rewrite import as_attribute

_PREFIX: Final = "langfuse.observation."
_TYPES: Final = {"span": "chain", "reranker": "retriever"}  # any other kind is a type of Langfuse's too
# Under these operations it discards model, usage and cost, even those in its own attributes.
_UNBILLED_OPERATIONS: Final = ("invoke_agent", "agent_step")
# The page picks one of eight readers by scope and metadata, and only two of them can show a tool call.
_SELECT_ANOTHER_READER: Final = ("operation.name", "ai.operationId")
_AGENT_FRAMEWORK: Final = "microsoft.agent_framework"
_OWN_SDK: Final = "langfuse-sdk"  # the attributes of its spans are not shown as metadata
_NO_TOKENS: Final = dumps({"input": 0, "output": 0, "total": 0})
# The page parses every string that holds JSON, or a Python dict, before it checks a message's shape.
_STARTS_AS_OBJECT: Final = re.compile(r"""[\s\\"]*(\{\s*[\\"'}]|(true|false)[\s\\"]*\Z)""")
_STARTS_AS_VALUE: Final = re.compile(r"""\s*([{\["]|(true|false|null)\s*\Z)""")


def write_langfuse(material: Material) -> Changes:
    changes = Changes(misread=[*_SELECT_ANOTHER_READER])
    span, facts = material.span, material.facts
    changes.defaults[_PREFIX + "type"] = _TYPES.get(material.kind, material.kind)
    changes.written[_PREFIX + "metadata.scope"] = span.scope.name or "unknown"
    if facts.provider == _AGENT_FRAMEWORK:
        changes.written[_PREFIX + "metadata.framework"] = "langgraph"
    if span.scope.name.startswith(_OWN_SDK):
        changes.renamed = {names.EXTRA[side]: key for side, key in names.LANGFUSE_EXTRA.items()}
    changes.default("user.id", facts.user_id)
    changes.default("session.id", facts.conversation_id)
    if material.is_model_call or material.usage:
        _write_call(changes, material)
    _write_usage(changes, material)
    write_sides(changes, material)
    return changes


def write_sides(changes: Changes, material: Material) -> None:
    for side, shown in material.sides.items():
        value = converted(shown.value, _all_safe) if shown.form == "messages" else shown.value
        if side == "input" and shown.form == "messages" and shown.key != names.FROM_BELOW:
            value = _with_tools(changes, value, material)
        changes.written[names.LANGFUSE_SIDES[side]] = as_attribute(value)
        changes.sides[side] = shown.key
    answer = material.sides.get("output")
    if "input" not in material.sides and answer and answer.form == "messages":  # or the answer is shown as JSON
        changes.written[names.LANGFUSE_SIDES["input"]] = dumps(_with_tools(changes, [], material))
        changes.sides["input"] = names.MESSAGES["input"]


def _with_tools(changes: Changes, messages: list[JsonObject], material: Material) -> Json:
    if not material.tools:
        return messages
    changes.taken.append(names.TOOL_DEFINITIONS)
    return {"messages": messages, "tools": [_safe_tool(tool) for tool in material.tools]}


def _all_safe(messages: list[JsonObject], _: int) -> list[JsonObject]:
    return [_safe(message) for message in messages]


def _safe(message: JsonObject) -> JsonObject:
    """An object as the content is merged into its message, and a boolean makes the whole side invalid."""
    content = message["content"]
    if isinstance(content, str) and _STARTS_AS_OBJECT.match(content):
        result = decode(content) if "tool_call_id" in message else None
        message = message | {"content": [result if isinstance(result, dict) else content]}
    if "thinking" in message:
        thoughts = [thought | {"content": _as_text(thought["content"])} for thought in message["thinking"]]
        message = message | {"thinking": thoughts}
    return message


def _safe_tool(tool: JsonObject) -> JsonObject:
    description = tool["function"].get("description")
    if isinstance(description, str) and (text := _as_text(description)) is not description:
        return tool | {"function": tool["function"] | {"description": text}}
    return tool


def _as_text(text: str) -> str:
    """For a field that has to stay a string."""
    is_value = _STARTS_AS_VALUE.match(text) and text.rstrip().endswith(("}", "]", '"', "true", "false", "null"))
    return text.join(FENCE) if is_value else text


def _write_call(changes: Changes, material: Material) -> None:
    facts = material.facts
    changes.default(_PREFIX + "model.name", facts.model)
    if material.parameters:
        changes.defaults[_PREFIX + "model.parameters"] = dumps(material.parameters)
    waited = facts.first_chunk_seconds
    if waited is not None and 0 <= waited * 1e9 <= material.span.end - material.span.start:
        moment = datetime.fromtimestamp(material.span.start / 1e9 + waited, UTC).isoformat(timespec="milliseconds")
        changes.defaults[_PREFIX + "completion_start_time"] = moment.replace("+00:00", "Z")


def _write_usage(changes: Changes, material: Material) -> None:
    """Where there are no details, it takes the emitter's counts, or estimates some for a span that names a model."""
    is_wrapper = not material.is_model_call or any(material.paid_below or ())
    is_unbilled = material.facts.operation in _UNBILLED_OPERATIONS
    if material.usage:
        changes.written[_PREFIX + "usage_details"] = dumps(_buckets(material.usage))
        if is_unbilled:
            changes.misread.append(names.OPERATION)
    elif material.verdict != "counted" or (material.facts.model and is_wrapper):
        would_estimate = material.is_twin or (material.facts.model and not is_unbilled)
        changes.written[_PREFIX + "usage_details"] = _NO_TOKENS if would_estimate else b"{}"

    if material.cost is not None:
        changes.written[_PREFIX + "cost_details"] = dumps(_costs(material.cost, material.output_cost()))
    elif material.is_twin or (material.verdict == "rollup" and material.states_cost):
        changes.written[_PREFIX + "cost_details"] = dumps({"total": 0})


def _buckets(usage: Usage) -> JsonObject:
    """It adds up all buckets whose name has `input`, and all whose name has `output`."""
    read, written, reasoning = usage.cache_read_tokens, usage.cache_write_tokens, usage.reasoning_tokens
    buckets = {
        "input": max(usage.input_tokens - (read or 0) - (written or 0), 0),
        "input_cached_tokens": read,
        "input_cache_creation": written,
        "output": max(usage.output_tokens - (reasoning or 0), 0),
        "output_reasoning_tokens": reasoning,
        "total": usage.input_tokens + usage.output_tokens,
    }
    return {name: count for name, count in buckets.items() if count is not None}


def _costs(total: float, output: float | None) -> JsonObject:
    return {"total": total} if output is None else {"input": total - output, "output": output, "total": total}
