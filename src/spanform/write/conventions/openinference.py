"""OpenInference, which Phoenix and Arize read."""

from functools import partial
from typing import Final

from spanform import names
from spanform.jsontext import Json, JsonObject, dumps, to_text
from spanform.model import Side, Usage
from spanform.otlp.encoding import encode_attribute
from spanform.reading.earlier.chat import OUTLINE
from spanform.reading.earlier.conventions import OTHER_FIELDS
from spanform.write.conventions.chat import text_of
from spanform.write.conventions.history import converted
from spanform.write.conventions.material import Changes, Material, Shown

KIND: Final = "openinference.span.kind"
_KINDS: Final = {"generation": "LLM", "span": "CHAIN", "event": "CHAIN"}  # any other kind in capitals
_COUNT: Final = "llm.token_count."
_COST: Final = "llm.cost.total"
_JSON: Final = "application/json"
_TEXT: Final = "text/plain"
# Who serves the model, and whose model it is, where OpenInference has another word than the GenAI conventions.
_PROVIDERS: Final[dict[str, tuple[str, str | None]]] = {
    "aws.bedrock": ("aws", None),
    "azure.ai.inference": ("azure", None),
    "azure.ai.openai": ("azure", "openai"),
    "gcp.gemini": ("google", None),
    "gcp.gen_ai": ("google", None),
    "gcp.vertex_ai": ("google", "vertexai"),
    "mistral_ai": ("mistralai", "mistralai"),
    "x_ai": ("xai", "xai"),
}
_PARAMETERS: Final = {"stop_sequences": "stop", "choice.count": "n", "reasoning.level": "reasoning_effort"}
_PLAIN_FIELDS: Final = ("role", "name", "tool_call_id", "finish_reason")


def write_openinference(material: Material) -> Changes:
    changes, facts = Changes(), material.facts
    # Phoenix adds up the tokens of LLM spans alone, so that is the kind of an agent that is their only record.
    is_billed = material.usage is not None and material.kind not in ("embedding", "reranker")
    if is_billed:
        changes.written[KIND] = "LLM"
    else:
        changes.defaults[KIND] = _KINDS.get(material.kind) or material.kind.upper()
    changes.default("user.id", facts.user_id)
    changes.default("session.id", facts.conversation_id)
    changes.default("agent.name", facts.agent_name)
    if material.kind == "tool":
        changes.default("tool.name", facts.tool_name)
        changes.default("tool.id", facts.tool_call_id)
        changes.default("tool.description", facts.tool_description)
    if material.is_model_call or is_billed:
        _write_call(changes, material)
    if material.tools:
        for index, tool in enumerate(material.tools):
            changes.written[f"{names.OPENINFERENCE_TOOLS}{index}.tool.json_schema"] = dumps(tool)
        changes.lists.append(names.OPENINFERENCE_TOOLS)
        changes.taken.append(names.TOOL_DEFINITIONS)
    _write_usage(changes, material)
    write_sides(changes, material)
    return changes


def write_sides(changes: Changes, material: Material) -> None:
    for side, shown in material.sides.items():
        changes.sides[side] = shown.key
        if shown.form == "messages":
            _write_messages(changes, shown.value, side, material)
        elif shown.key == names.RETRIEVAL_VALUES["output"] and shown.value and isinstance(shown.value, list):
            _write_documents(changes, shown.value, material.kind)
        else:
            _write_value(changes, side, shown.value, _is_json(shown))
            if material.kind == "reranker" and shown.key == names.RETRIEVAL_VALUES["input"]:
                changes.defaults["reranker.query"] = shown.value


def token_details(usage: Usage) -> JsonObject:
    details = {
        "prompt_details.cache_read": usage.cache_read_tokens,
        "prompt_details.cache_write": usage.cache_write_tokens,
        "completion_details.reasoning": usage.reasoning_tokens,
    }
    return {_COUNT + name: count for name, count in details.items() if count is not None}


def _write_call(changes: Changes, material: Material) -> None:
    group = material.kind if material.kind in ("embedding", "reranker") else "llm"
    changes.default(f"{group}.model_name", material.facts.model)
    if material.parameters and group != "reranker":
        parameters = {_PARAMETERS.get(name, name): value for name, value in material.parameters.items()}
        changes.defaults[f"{group}.invocation_parameters"] = dumps(parameters)
    if stated := material.facts.provider:
        provider, system = _PROVIDERS.get(stated, (stated, stated))
        changes.default("llm.provider", provider)
        changes.default("llm.system", system)
    for index, text in enumerate(material.embedded_texts):
        changes.defaults[f"embedding.embeddings.{index}.embedding.text"] = text


def _write_usage(changes: Changes, material: Material) -> None:
    if usage := material.usage or (Usage(0, 0) if material.is_twin else None):
        changes.written[_COUNT + "prompt"] = usage.input_tokens
        changes.written[_COUNT + "completion"] = usage.output_tokens
        changes.written[_COUNT + "total"] = usage.input_tokens + usage.output_tokens
        changes.written |= token_details(usage)
    if material.usage is None and material.verdict != "counted":
        changes.lists.append(_COUNT)
        changes.misread.append(_COST)
    if material.cost is not None:
        changes.written[_COST] = material.cost


def _is_json(shown: Shown) -> bool:
    value = shown.value
    return not isinstance(value, str) or (shown.form == "state" and value[:1] + value[-1:] in ("{}", "[]"))


def _write_value(changes: Changes, side: Side, value: Json, is_json: bool) -> None:
    changes.written[names.OPENINFERENCE_SIDES[side]] = value if isinstance(value, str) else dumps(value)
    changes.written[names.OPENINFERENCE_TYPES[side]] = _JSON if is_json else _TEXT


def _write_messages(changes: Changes, messages: list[JsonObject], side: Side, material: Material) -> None:
    """Phoenix shows the messages of LLM spans alone. Its lists, sessions and other spans show the value."""
    is_inner_step = material.span.parent_id and material.kind not in ("generation", "agent")
    if is_inner_step and not material.usage and (len(messages) > 1 or "tool_calls" in messages[0]):
        _write_value(changes, side, {"messages": messages}, True)
    else:
        last = _last_word(messages, side)
        _write_value(changes, side, last, not isinstance(last, str))
        if material.sides[side].key == names.FROM_BELOW:
            return
        changes.encoded[names.OPENINFERENCE_MESSAGES[side]] = converted(messages, _FLATTENERS[side])
    changes.lists.append(names.OPENINFERENCE_MESSAGES[side])


def _last_word(messages: list[JsonObject], side: Side) -> Json:
    """The question or the answer; failing that, the last thing that was said or done."""
    speaker = "user" if side == "input" else "assistant"
    spoken = (message for message in reversed(messages) if message["role"] == speaker)
    last = next(spoken, messages[-1])
    if side == "input" and not _has_text(last):
        last = next(filter(_has_text, spoken), last)
    if (text := text_of(last)) or "tool_calls" not in last:
        return text
    return {"tool_calls": [call["function"] for call in last["tool_calls"]]}


def _has_text(message: JsonObject) -> bool:
    """Its content may be only a label or a value that stands for another part."""
    return OUTLINE not in message or any(part["type"] == "text" for part in message[OUTLINE])


def _flattened(prefix: str, messages: list[JsonObject], first: int) -> list[bytes]:
    written: JsonObject = {}
    for index, message in enumerate(messages, first):
        _flatten(written, f"{prefix}{index}.message.", message)
    return [encode_attribute(key, value) for key, value in written.items()]


_FLATTENERS: Final = {side: partial(_flattened, prefix) for side, prefix in names.OPENINFERENCE_MESSAGES.items()}


def _flatten(written: JsonObject, prefix: str, message: JsonObject) -> None:
    if len(message) == 2 and isinstance(message["content"], str):
        written[prefix + "role"], written[prefix + "content"] = message["role"], message["content"]
        return
    rest = dict(message)
    for name in _PLAIN_FIELDS:
        if name in rest:
            written[prefix + name] = rest.pop(name)
    content = rest.pop("content")
    items = [{"type": "reasoning", "text": thought["content"]} for thought in rest.pop("thinking", ())]
    items += [{"type": "reasoning", "data": thought["data"]} for thought in rest.pop("redacted_thinking", ())]
    if isinstance(content, list):
        items += [item if "text" in item else _image(item) for item in content]
    elif content and items:
        items.append({"type": "text", "text": content})
    elif content:
        written[prefix + "content"] = content
    for index, item in enumerate(items):
        for name, value in item.items():
            written[f"{prefix}contents.{index}.message_content.{name}"] = value
    for index, call in enumerate(rest.pop("tool_calls", ())):
        call_prefix = f"{prefix}tool_calls.{index}.tool_call."
        if call["id"]:
            written[call_prefix + "id"] = call["id"]
        written[call_prefix + "function.name"] = call["function"]["name"]
        written[call_prefix + "function.arguments"] = call["function"]["arguments"]
    if rest:
        written[prefix + OTHER_FIELDS] = dumps(rest)


def _image(item: JsonObject) -> JsonObject:
    return {"type": "image", "image.image.url": item["image_url"]["url"]}


def _write_documents(changes: Changes, documents: list[JsonObject], kind: str) -> None:
    prefix = names.OPENINFERENCE_RERANKED if kind == "reranker" else names.OPENINFERENCE_DOCUMENTS
    for index, document in enumerate(documents):
        for name, value in (document or {"content": ""}).items():
            as_it_is = isinstance(value, (int, float)) and name not in ("content", "metadata")
            changes.written[f"{prefix}{index}.document.{name}"] = value if as_it_is else to_text(value)
    changes.lists.append(prefix)
