"""What holds for every payload, however damaged."""

import copy
import json
from itertools import groupby

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spanform.dialects.core.definitions import Toolbox
from spanform.dialects.core.fields import FINISH_FIELDS, MESSAGE_FIELDS
from spanform.dialects.core.parts import tool_arguments, tool_output
from spanform.dialects.core.sides import read_side
from spanform.jsontext import dumps
from spanform.write.genai_messages import to_genai_definitions, to_genai_messages
from tests.support.messages import assert_valid_messages
from tests.support.normalized import definitions, normalized
from tests.support.payloads import MARKER, any_json, payloads

MANY = settings(max_examples=500)
SIDES = st.sampled_from(["input", "output"])
ID = str | None
# For each object, the types of its required and of its optional fields.
MODEL = {
    "message": ({"role": str, "parts": list, "source": str}, {"id": str, "senderName": str, "finishReason": dict}),
    "definition": ({"name": str}, {"description": str, "inputSchema": object, "type": str}),
    "text": ({"text": str}, {"refusal": bool}),
    "reasoning": ({"content": dict}, {}),
    "tool-call": (
        {"toolCallId": ID, "toolName": str, "input": object},
        {"toolType": str, "providerExecuted": bool, "invalid": bool},
    ),
    "tool-result": ({"toolCallId": ID, "output": object}, {"toolName": str, "isError": bool}),
    "file": ({"content": dict}, {"mediaType": str, "filename": str, "reasoning": bool}),
    "data": ({"value": object}, {"name": str}),
    "custom": ({"kind": str, "value": object}, {}),
}


def assert_fits(value, kind):
    required, optional = MODEL[kind]
    types = required | optional | {"providerMetadata": dict}
    assert required.keys() <= value.keys() <= types.keys()
    for name, field in value.items():
        assert isinstance(field, types[name])
        assert name in required or field not in (None, {}, [])
    assert all(field not in (None, {}, []) for field in value.get("providerMetadata", {}).values())


def check_model(input, output, metadata):
    before = copy.deepcopy((input, output, metadata))
    io = normalized(input, output, metadata).to_dict()
    assert json.dumps((input, output, metadata)) == json.dumps(before)
    assert json.loads(json.dumps(io, allow_nan=False)) == normalized(*before).to_dict()
    for definition in io["toolDefinitions"]:
        assert_fits(definition, "definition")
    for message in io["messages"]:
        assert_fits(message, "message")
        assert message["parts"]
        for part in message["parts"]:
            assert_fits(part, part.pop("type"))
            assert "" not in (part.get("text"), part.get("toolCallId"), part.get("toolName"))
            assert all(isinstance(field, str) for name, field in part.get("content", {}).items() if name != "value")


@MANY
@given(payloads(), payloads(), payloads(shape={"tools": "*tool", "attributes": {"ai.prompt.tools": "*tool"}}))
def test_damaged_payloads_give_the_data_model_and_stay_unchanged(input, output, metadata):
    check_model(input, output, metadata)


@given(any_json, any_json, any_json)
def test_any_json_gives_the_data_model_and_stays_unchanged(input, output, metadata):
    check_model(input, output, metadata)


def markers(value):
    return set(MARKER.findall(json.dumps(value)))


def expendable(value):
    """The markers that a rule gives up on purpose."""
    if isinstance(value, list):
        return set().union(*map(expendable, value))
    if not isinstance(value, dict):
        return set()
    # Names that only say how to read the rest, and the reasons that lose to an outer one.
    names = ["type", "role", "modality", "index", *FINISH_FIELDS]
    # An id that is a list stands for one of its entries.
    names += [name for name, field in value.items() if name.lower().endswith(("id", "ref")) and isinstance(field, list)]
    if "lc" in value or value.get("type") in ("mcp_list_tools", "reasoning"):
        names += ["lc", "id", "server_label", "status"]
    if "gen_ai.event.content" in value:
        names += ["event.name"]
    if "message" in value:
        names += ["text", "status"]  # a generation's copy of its message, and an envelope's bookkeeping
    if isinstance(value.get("providerOptions"), dict):
        names += list(value["providerOptions"])  # it wins on a clash
    given_up = markers([value.get(name) for name in names])
    message = value.get("kwargs") or value.get("gen_ai.event.content") or value
    is_message = message is not value or not MESSAGE_FIELDS.isdisjoint(value)
    if is_message and isinstance(message, dict) and not normalized([value]).messages:  # it has no parts
        given_up |= markers([message.get(name) for name in ("id", "name", "author", "response_metadata", "status")])
    return given_up.union(*map(expendable, value.values()))


class Unmerged(Toolbox):
    """Keeps every definition, since it is on purpose that the first of a name wins."""

    def __init__(self):
        self.all = []

    def merge(self, later):
        self.all.append(later)


def check_no_silent_loss(value, side):
    tools = Unmerged()
    conversation = read_side(value, side, tools)
    kept = [item.to_dict() for item in (*conversation.messages, *tools.all, *conversation.silent_reasons.values())]
    lost = markers(value) - markers([kept, conversation.rest])
    assert conversation.lossy or not lost or lost <= expendable(value)


@pytest.mark.interpreted
@MANY
@given(payloads(odd_text=False), SIDES)
def test_text_is_kept_somewhere_or_the_loss_is_flagged(value, side):
    check_no_silent_loss(value, side)


def as_read_back(part):
    """The GenAI form has no way to leave out a call's type, and writes a base64 `data:` URI as a blob."""
    if part["type"] == "tool-call":
        return {"toolType": "tool_call"} | part
    if part["type"] == "file" and ";base64," in (url := part["content"].get("url", "")) and url.startswith("data:"):
        return part | {"content": {"kind": "base64", "data": url.partition(",")[2]}}
    return part


def is_settled(message):
    """Each reading takes one layer off arguments and results, and a tool's loose text becomes a result."""
    parts = message["parts"]
    return (
        all(tool_arguments(part["input"])[0] == part["input"] for part in parts if part["type"] == "tool-call")
        and all(tool_output(part["output"])[0] == part["output"] for part in parts if part["type"] == "tool-result")
        and "function_result" not in json.dumps([part.get("output") for part in parts])
        and (message["role"] != "tool" or len(parts) == 1 or all(part["type"] == "tool-result" for part in parts))
    )


def pieces(message, original):
    """The roles and parts of a message, once each result has a message of its own, unless the provider ran the tool."""
    pairs = zip(map(as_read_back, message["parts"]), original.parts, strict=True)
    for are_results, run in groupby(
        pairs, lambda pair: pair[0]["type"] == "tool-result" and not pair[1].provider_executed
    ):
        parts = [part for part, _ in run]
        yield from [("tool", [part]) for part in parts] if are_results else [(message["role"], parts)]


def check_reads_back(value, side):
    io = normalized(**{side: value})
    written = to_genai_messages(io.messages)
    assert_valid_messages(written, output=side == "output")
    messages = io.to_dict()["messages"]
    if not all(map(is_settled, messages)):
        return
    expected = []
    for message, original in zip(messages, io.messages, strict=True):
        shared = {name: message[name] for name in ("source", "senderName") if name in message}
        if side == "output":
            shared["finishReason"] = {"type": "unknown", "raw": "unknown"}
        split = [shared | {"role": role, "parts": parts} for role, parts in pieces(message, original)]
        split[0] |= {name: message[name] for name in ("id",) if name in message}
        split[-1] |= {name: message[name] for name in ("finishReason", "providerMetadata") if name in message}
        expected += split
    assert normalized(**{side: dumps(written).decode()}).to_dict()["messages"] == expected


@MANY
@given(payloads(), SIDES)
def test_forwarded_messages_read_back(value, side):
    check_reads_back(value, side)


def check_definitions_read_back(carrier):
    io = normalized(metadata={"tools": carrier})
    written = dumps(to_genai_definitions(io.tool_definitions)).decode()
    expected = [{"type": "function"} | definition for definition in io.to_dict()["toolDefinitions"]]
    # A schema that was encoded twice loses its second layer.
    if not any(isinstance(definition.get("inputSchema"), str) for definition in expected):
        assert definitions(metadata={"attributes": {"gen_ai.tool.definitions": written}}) == expected


@MANY
@given(payloads(shape="*tool"))
def test_forwarded_definitions_read_back(carrier):
    check_definitions_read_back(carrier)
