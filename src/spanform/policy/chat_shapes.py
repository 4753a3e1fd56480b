"""The shapes of OpenAI's chat API, in which the backends' conventions and many raw copies are written."""

from typing import Final

from spanform import names
from spanform.jsontext import Json
from spanform.policy.trees import parse

_CHAT_KEYS: Final = frozenset(
    {
        *names.LANGFUSE_SIDES.values(),
        *names.MLFLOW_SIDES.values(),
        *names.OPENINFERENCE_SIDES.values(),
        names.MLFLOW_TOOLS,
    }
)
_ANSWER_KEYS: Final = tuple(
    sides["output"] for sides in (names.MESSAGES, names.LANGFUSE_SIDES, names.MLFLOW_SIDES, names.OPENINFERENCE_SIDES)
)
_FLATTENED_TOOL_NAME: Final = ".tool_call.function.name"


def may_hold_chat(key: str) -> bool:
    """Such a key may just as well hold a tool's value or the application's state."""
    return key in _CHAT_KEYS or key.startswith(names.OPENINFERENCE_TOOLS)


def is_message(value: Json) -> bool:
    return isinstance(value, dict) and isinstance(value.get("role"), str) and "content" in value


def is_choice(value: Json) -> bool:
    return isinstance(value, dict) and is_message(value.get("message"))


def is_tool(value: Json) -> bool:
    """A definition, or a call."""
    return isinstance(value, dict) and value.get("type") == "function" and isinstance(value.get("function"), dict)


def is_document(value: Json) -> bool:
    return isinstance(value, dict) and isinstance(value.get("page_content"), str)


def called_tools(attributes: dict[str, Json]) -> list[str]:
    """The names of the tools that an answer calls, in whichever convention it is written."""
    flattened = [
        name
        for key, name in attributes.items()
        if key.startswith(names.OPENINFERENCE_MESSAGES["output"]) and key.endswith(_FLATTENED_TOOL_NAME)
    ]
    answers = (_called_in(parse(attributes[key]) or attributes[key]) for key in _ANSWER_KEYS if key in attributes)
    return [name for name in next(filter(None, answers), flattened) if isinstance(name, str)]


def _called_in(answer: Json) -> list[Json]:
    if isinstance(answer, dict):
        answer = answer.get("choices") or answer.get("messages")
    called: list[Json] = []
    for item in _objects(answer):
        message = item["message"] if is_choice(item) else item
        called += [part.get("name") for part in _objects(message.get("parts")) if part.get("type") == "tool_call"]
        called += [call["function"].get("name") for call in _objects(message.get("tool_calls")) if is_tool(call)]
    return called


def _objects(items: Json) -> list[Json]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
