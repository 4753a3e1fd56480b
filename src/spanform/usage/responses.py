"""A provider's raw response as one usage record."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Final

from spanform.jsontext import Json, JsonObject
from spanform.model import Usage
from spanform.usage.billing import billing_of
from spanform.usage.counts import ProviderUsage, has_pair
from spanform.usage.errors import (
    AmbiguousUsageError,
    MissingModelError,
    NotAnObjectError,
    UnrecognizedUsageError,
    UsageError,
)
from spanform.usage.providers import anthropic, bedrock, gemini, openai

_Reader = Callable[[JsonObject], ProviderUsage]

READERS: Final[dict[str, _Reader]] = {
    "openai": openai.read,
    "anthropic": anthropic.read,
    "bedrock": bedrock.read,
    "gemini": gemini.read,
}

# Evidence and its reader, the more specific first. What a response calls itself beats the names of its counts, and
# Anthropic's counts precede OpenAI's details because Anthropic has an `output_tokens_details` too.
_DETECTION: Final[tuple[tuple[Callable[[JsonObject], bool], _Reader], ...]] = (
    (anthropic.is_message, anthropic.read),
    (openai.is_response, openai.read_response),
    (anthropic.has_own_counts, anthropic.read),
    (openai.has_response_details, openai.read_response),
    (bedrock.has_counts, bedrock.read),
    (gemini.has_metadata, gemini.read),
    (openai.has_chat_counts, openai.read_chat),
)
_USAGE_HOLDERS: Final = frozenset({"usage", "message", "usageMetadata", "usage_metadata"})


@dataclass(frozen=True, slots=True)
class UsageFailure:
    index: int  # from 0
    message: str


@dataclass(slots=True)
class UsageBatch:
    usage: list[Usage]
    errors: list[UsageFailure]

    def to_dict(self) -> JsonObject:
        return {
            "usage": [usage.to_dict() for usage in self.usage],
            "errors": [asdict(error) for error in self.errors],
        }


def normalize_usage(
    response: Json, *, provider: str | None = None, model: str | None = None, operation: str | None = None
) -> Usage:
    """The token counts of a raw OpenAI, Anthropic, Bedrock or Gemini response, with cache and reasoning included.

    `provider` (`openai`, `anthropic`, `bedrock` or `gemini`) skips detection. `model` is used if the response names
    none. Raises a subclass of UsageError.
    """
    if provider is not None and provider not in READERS:
        raise ValueError(f"provider must be one of {', '.join(READERS)}, not {provider!r}")
    if not isinstance(response, dict):
        raise NotAnObjectError(f"the response must be an object, not {type(response).__name__}")
    reader = READERS[provider] if provider else _detect(response)
    if reader is None and has_pair(response):
        raise AmbiguousUsageError(
            "ambiguous usage: input_tokens and output_tokens alone could be Anthropic or OpenAI Responses, which count "
            "cached input differently; settle it with the provider option (--provider)"
        )
    if reader is None:
        raise UnrecognizedUsageError("unrecognized response: no OpenAI, Anthropic, Bedrock or Gemini usage in it")
    usage = reader(response).usage
    usage.model = usage.model or model
    usage.billing = billing_of(response)
    usage.operation = operation or usage.operation
    if not usage.model:
        raise MissingModelError("the response names no model; give one with the model option (--model)")
    return usage


def normalize_usage_many(
    responses: Iterable[Json], *, provider: str | None = None, model: str | None = None, operation: str | None = None
) -> UsageBatch:
    """`normalize_usage` for each response. A bad one is listed in `errors` and does not stop the rest."""
    batch = UsageBatch([], [])
    for index, response in enumerate(responses):
        try:
            batch.usage.append(normalize_usage(response, provider=provider, model=model, operation=operation))
        except UsageError as error:
            batch.errors.append(UsageFailure(index, str(error)))
    return batch


def read_usage(response: Json) -> Usage | None:
    """The usage in any value that is clearly a provider's response. It may lack a model. Never raises."""
    reading = find_usage(response)
    return reading.usage if reading else None


def find_usage(response: Json) -> ProviderUsage | None:
    """The same, with the provider's own figures before cache or reasoning was added."""
    if not isinstance(response, dict) or response.keys().isdisjoint(_USAGE_HOLDERS):
        return None
    reader = _detect(response)
    try:
        return reader(response) if reader else None
    except UsageError:
        return None


def _detect(response: JsonObject) -> _Reader | None:
    for recognizes, reader in _DETECTION:
        if recognizes(response):
            return reader
    return None
