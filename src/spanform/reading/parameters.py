"""Request parameters, under the names and with the types of the GenAI conventions."""

from collections.abc import Callable
from typing import Final

from spanform import names
from spanform.dialects.core.fields import double
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import count
from spanform.jsontext import Json, JsonObject, decode
from spanform.reading.notes import Notes
from spanform.reading.registry import Profile

# Where providers and frameworks nest them inside a request.
SECTIONS: Final = ("config", "generationConfig", "generation_config", "inferenceConfig", "generation_kwargs", "kwargs")


def _seed(value: Json) -> int | None:
    return value if type(value) is int and abs(value) < 2**63 else count(value)


def _strings(value: Json) -> list[str] | None:
    items = decode(value) if isinstance(value, str) and value.startswith("[") else value
    items = [items] if isinstance(items, str) else items
    return items if isinstance(items, list) and all(isinstance(item, str) for item in items) else None


def _boolean(value: Json) -> bool | None:
    return value if isinstance(value, bool) else None


def _word(value: Json) -> str | None:
    return value if isinstance(value, str) else None


_Converter = Callable[[Json], Json]
_PARAMETERS: Final[dict[str, tuple[_Converter, tuple[str, ...]]]] = {
    "max_tokens": (count, ("maxTokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens")),
    "temperature": (double, ()),
    "top_p": (double, ("topP",)),
    "top_k": (double, ("topK",)),
    "frequency_penalty": (double, ("frequencyPenalty",)),
    "presence_penalty": (double, ("presencePenalty",)),
    "seed": (_seed, ()),
    "stop_sequences": (_strings, ("stop", "stopSequences")),
    "choice.count": (count, ("n", "candidate_count", "candidateCount")),
    "stream": (_boolean, ("streaming",)),
    "encoding_formats": (_strings, ("encoding_format",)),
    "reasoning.level": (_word, ("reasoning_effort",)),
    "previous_response.id": (_word, ("previous_response_id",)),
}
_BY_SPELLING: Final = {
    spelling: (names.REQUEST + name, convert)
    for name, (convert, others) in _PARAMETERS.items()
    for spelling in (name, *others)
}
# The conventions leave these out.
_DEFAULTS: Final[JsonObject] = {
    f"{names.REQUEST}choice.count": 1,
    f"{names.REQUEST}stream": False,
    f"{names.REQUEST}stop_sequences": [],
}


def read_parameters(context: SpanContext, profile: Profile, request: JsonObject, notes: Notes) -> JsonObject:
    """By attribute name. What the span already has under that name comes first."""
    sources = [context.fields_under(names.REQUEST)]
    for emitter in profile.emitters:
        if emitter.parameters:
            sources += emitter.parameters(context)
    sources += [request, *[request[name] for name in SECTIONS if name in request and isinstance(request[name], dict)]]
    parameters: JsonObject = {}
    for source in sources:
        for spelling, raw in source.items():
            if spelling in _BY_SPELLING:
                key, convert = _BY_SPELLING[spelling]
                if key not in parameters and (value := convert(raw)) is not None and value != _DEFAULTS.get(key):
                    parameters[key] = value
    for spelling, raw in sources[0].items():
        if (key := names.REQUEST + spelling) in parameters and is_written(spelling, raw, parameters):
            notes.consume("parameters", [key])
    return parameters


def is_written(spelling: str, raw: Json, written: JsonObject) -> bool:
    """Whether a request's field says no more than the written attributes do."""
    if spelling not in _BY_SPELLING:
        return False
    key, convert = _BY_SPELLING[spelling]
    value = convert(raw)
    return value is not None and bool(value == written.get(key, _DEFAULTS.get(key)))
