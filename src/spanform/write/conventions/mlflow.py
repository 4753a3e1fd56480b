"""MLflow. For each field, an attribute of its own outranks what it would translate from others."""

from typing import Final

from spanform import names
from spanform.gists import Paid
from spanform.jsontext import Json, JsonObject, dumps, to_text
from spanform.model import Side, Usage, with_optional
from spanform.reading.earlier.chat import BLOCK_LENGTHS, THOUGHT_BREAK
from spanform.reading.earlier.conventions import document_uri
from spanform.write.conventions.material import Changes, Material, Shown
from spanform.write.rewrite import as_attribute

_USAGE: Final = "mlflow.chat.tokenUsage"
_COST: Final = "mlflow.llm.cost"
_FORMAT: Final = "mlflow.message.format"
_TYPES: Final = {"generation": "CHAT_MODEL", "span": "CHAIN", "event": "UNKNOWN"}  # any other kind in capitals
# A trace's total takes the topmost span with usage on each branch. Even zeros on a twin would hide the call below it.
_READ_AS_USAGE: Final = (
    *(_USAGE, _COST, names.USAGE + names.INPUT_TOKENS, names.USAGE + names.OUTPUT_TOKENS),
    *("llm.token_count.prompt", "llm.token_count.completion", "llm.token_count.total"),
    "langfuse.observation.usage_details",
)


def write_mlflow(material: Material) -> Changes:
    changes, facts = Changes(), material.facts
    changes.defaults["mlflow.spanType"] = _TYPES.get(material.kind) or material.kind.upper()
    changes.default("user.id", facts.user_id)
    changes.default("session.id", facts.conversation_id)
    if material.is_model_call or material.usage:
        changes.default("mlflow.llm.model", facts.model)
        changes.default("mlflow.llm.provider", facts.provider)
    if material.tools:
        changes.written[names.MLFLOW_TOOLS] = dumps(material.tools)
        changes.taken.append(names.TOOL_DEFINITIONS)
    below = material.paid_below or Paid()  # a span's figures stand for all that is below it
    if material.usage:
        changes.written[_USAGE] = dumps(_tokens(material.usage, below))
    if material.cost is not None:
        changes.written[_COST] = dumps(_costs(material.cost, material.output_cost(), below))
    if material.verdict != "counted" and not material.usage:
        changes.misread += [*_READ_AS_USAGE, *material.count_keys]
    write_sides(changes, material)
    return changes


def write_sides(changes: Changes, material: Material) -> None:
    for side, shown in material.sides.items():
        changes.written[names.MLFLOW_SIDES[side]] = as_attribute(_value(shown, side, material.kind))
        changes.sides[side] = shown.key
        if shown.form == "messages":  # it would go by the emitter's format
            changes.written[_FORMAT] = "openai"


def _value(shown: Shown, side: Side, kind: str) -> Json:
    """A request and a response of OpenAI's chat API are the only forms that the trace list shows as text."""
    if shown.form == "messages":
        messages = [_with_reasoning(message) if "thinking" in message else message for message in shown.value]
        if side == "output":
            messages[-1] = _in_one_block(messages[-1])
        if side == "output" and kind == "generation":
            return {"choices": [_choice(index, message) for index, message in enumerate(messages)]}
        return {"messages": messages}
    if shown.key == names.RETRIEVAL_VALUES["output"] and isinstance(shown.value, list):
        return [_document(document) for document in shown.value]
    return shown.value


def _with_reasoning(message: JsonObject) -> JsonObject:
    message = dict(message)
    message["reasoning"] = THOUGHT_BREAK.join(thought["content"] for thought in message.pop("thinking"))
    return message


def _in_one_block(message: JsonObject) -> JsonObject:
    """The list of traces shows only the first block of an answer that chunks or citations have cut up."""
    content = message["content"]
    if message["role"] != "assistant" or isinstance(content, str) or not all("text" in item for item in content):
        return message
    texts = [item["text"] for item in content]
    return message | {"content": "".join(texts), BLOCK_LENGTHS: [len(text) for text in texts]}


def _choice(index: int, message: JsonObject) -> JsonObject:
    message = dict(message)
    return with_optional({"index": index, "message": message}, finish_reason=message.pop("finish_reason", None))


def _document(document: JsonObject) -> JsonObject:
    rest = dict(document)
    written = {"page_content": to_text(rest.pop("content", "")), "metadata": {}} | rest
    if isinstance(written["metadata"], dict) and (uri := document_uri(document)) is not None:
        written["metadata"] = {"doc_uri": uri} | written["metadata"]
    return written


def _tokens(usage: Usage, below: Paid) -> JsonObject:
    asked, answered = usage.input_tokens + below.input, usage.output_tokens + below.output
    read, written = usage.cache_read_tokens, usage.cache_write_tokens
    return with_optional(
        {"input_tokens": asked, "output_tokens": answered, "total_tokens": asked + answered},
        cache_read_input_tokens=(read or 0) + below.cache_read or read,
        cache_creation_input_tokens=(written or 0) + below.cache_write or written,
    )


def _costs(own: float, output: float | None, below: Paid) -> JsonObject:
    """Its page shows a cost only if all three figures are there. What cannot be split is in the total alone."""
    asking = 0.0 if output is None else own - output
    return {"input_cost": asking, "output_cost": output or 0.0, "total_cost": own + below.cost}
