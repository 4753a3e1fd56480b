"""Raw input and output values to messages, by shape alone: no provider or framework label selects a parser."""

from spanform.dialects.core.definitions import Toolbox
from spanform.dialects.core.sides import read_side
from spanform.jsontext import Json, decode
from spanform.model import NormalizedIO


def normalize(input: Json, output: Json, metadata: Json = None) -> NormalizedIO:
    """Never raises on a JSON value, and leaves its arguments unchanged."""
    tools = Toolbox()
    asked = read_side(decode(input), "input", tools)
    answered = read_side(decode(output), "output", tools)
    if isinstance(details := decode(metadata), dict):
        tools.add(details.get("tools"))
        if isinstance(attributes := decode(details.get("attributes")), dict):
            tools.add_attributes(attributes)
    span = {"input": input, "output": output, "metadata": metadata}
    return NormalizedIO(asked.messages + answered.messages, tools.definitions(), span, asked.rest)
