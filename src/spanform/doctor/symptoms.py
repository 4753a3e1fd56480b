"""What one span shows. Names, ids, numbers and digests, but never content."""

from typing import Final, Literal, NamedTuple

from spanform.otlp.span import Span

# In the order in which they are shown: the set-up, and then waste.
Code = Literal[
    "span_unrecognized",
    "content_off",
    "logs_missing",
    "content_cut",
    "usage_missing",
    "model_unpriced",
    "traced_twice",
    "tool_loop",
    "answer_cut",
    "cache_unused",
]
MAX_NAME: Final = 128


class Topic(NamedTuple):
    """Spans with equal topics make one finding."""

    code: Code
    service: str
    scope: str = ""
    version: str = ""
    subject: str = ""  # the model, the tool or the other scope
    cause: str = ""  # where a code has several, each with its own fix
    fields: tuple[tuple[str, str], ...] = ()  # of a suggested source


class Symptom(NamedTuple):
    topic: Topic
    trace_id: bytes
    span_id: bytes
    start: int
    end: int
    size: int = 0  # what its code measures: repeats, tokens or characters
    cost: float | None = None  # in US dollars
    digests: tuple[int, ...] = ()  # to compare it with other spans, if it shows nothing by itself


def topic_of(code: Code, span: Span, subject: str | None = None, cause: str = "") -> Topic:
    scope = span.scope
    names = (scope.service, scope.name, scope.version, subject or "")
    service, name, version, subject = (each[:MAX_NAME] for each in names)
    return Topic(code, service, name, version, subject, cause)


def symptom_of(
    topic: Topic, span: Span, size: int = 0, cost: float | None = None, digests: tuple[int, ...] = ()
) -> Symptom:
    return Symptom(topic, span.trace_id, span.span_id, span.start, span.end, size, cost, digests)
