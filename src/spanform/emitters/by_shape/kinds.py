"""The kind of a span of an unknown library: as some attribute states it, or else as its values show it."""

from typing import Final

from spanform import names
from spanform.emitters.by_shape.content import conversation_on
from spanform.emitters.by_shape.counts import counts_at
from spanform.emitters.by_shape.names import AI_WORDS, KeyName, words_of
from spanform.emitters.by_shape.survey import Survey, survey_of
from spanform.emitters.core.context import SpanContext
from spanform.otlp.span import KIND_CLIENT, KIND_SERVER
from spanform.usage.providers.names import provider_of_model

_SPELLINGS: Final = {
    "generation": ("llm", "generation", "inference", "chat", "completion", "model", "chat model", "model generation"),
    "embedding": ("embedding", "embeddings", "embedder"),
    "reranker": ("rerank", "reranker"),
    "retriever": ("retriever", "retrieval"),
    "tool": ("tool",),
    "agent": ("agent",),
    "chain": ("chain", "pipeline", "workflow", "flow", "task"),
}
_KINDS: Final = {word: kind for kind, words in _SPELLINGS.items() for word in words}
_VERBS: Final = ("call", "run", "execution", "execute", "invoke", "request", "use")
_SIGNS_OF_A_CALL: Final = ("input", "output", "count", "usage")


def stated_kind(context: SpanContext) -> str | None:
    """By an attribute such as `acme.span.type`. Other programs have agents and tools too, so it needs a second sign."""
    survey = survey_of(context.keys)
    for name in sorted(survey.named("type"), key=lambda name: "span" not in name.words):
        stated = " ".join(word for word in words_of((context.text(name.key) or "")[:64]) if word not in _VERBS)
        if (kind := _KINDS.get(stated)) is not None:
            return kind if _is_borne_out(context, survey, kind, stated) else None
    return None


def _is_borne_out(context: SpanContext, survey: Survey, kind: str, stated: str) -> bool:
    has_counts = _has_counts(context, survey)
    if survey.is_genai or has_counts or _names_known_model(context, survey):
        return True
    if stated == "llm" or kind == "tool":
        return any(map(survey.named, (*_SIGNS_OF_A_CALL, "model", "tool_name")))
    if kind in ("agent", "retriever", "reranker") and survey.named("input") and survey.named("output"):
        return True
    return conversation_on(context, "input") is not None


def shown_kind(context: SpanContext) -> str | None:
    survey = survey_of(context.keys)
    sides = survey.named("input") + survey.named("output")
    if sides and (survey.named("tool_name") or _has_both_sides_of_a_tool(survey)) and _may_be_a_tool(context, survey):
        return "tool"
    has_counts, has_model = _has_counts(context, survey), any(map(survey.named, ("model", "request_model")))
    if not has_counts and context.get(names.OPERATION) is not None:
        return None  # its emitter calls it something else
    asked, answered = conversation_on(context, "input"), conversation_on(context, "output")
    owner = next(filter(None, map(_owner, sides)), None)
    if owner in ("agent", "chain"):
        return owner if has_counts or (owner == "agent" and (asked or answered)) else None
    if has_model and (has_counts or asked or answered or survey.is_genai):
        return "generation"
    if has_model and any(name.family in AI_WORDS for name in survey.named("model")):
        return "generation"
    if sides and _names_known_model(context, survey) and not _is_a_handler(context, sides):
        return "generation"
    if answered and all(message.role == "assistant" for message in answered.messages):
        details = answered.rest | (answered.messages[0].metadata or {} if answered.messages else {})
        return "generation" if asked or has_counts or details else None
    is_call = asked and not answered and (has_counts or "model" in asked.rest or owner == "generation")
    return "generation" if is_call else None


def _is_a_handler(context: SpanContext, sides: list[KeyName]) -> bool:
    """An application notes the model beside what its user asked. The call itself is another span."""
    if context.span.kind == KIND_CLIENT:
        return False
    endings = {name.words[-1] for name in sides}
    is_in_users_words = not endings.isdisjoint(("question", "answer", "query")) and "completion" not in endings
    return is_in_users_words or context.span.kind == KIND_SERVER


def _owner(name: KeyName) -> str | None:
    """Whose input it is, by the word before: `acme.agent.input` is an agent's."""
    words = [word for word in name.words[:-1] if word not in _VERBS]
    return _KINDS.get(words[-1]) if words else None


def _has_both_sides_of_a_tool(survey: Survey) -> bool:
    return all(any(_owner(name) == "tool" for name in survey.named(side)) for side in ("input", "output"))


def _may_be_a_tool(context: SpanContext, survey: Survey) -> bool:
    """A model call may name the tool that it asked for."""
    return not _has_counts(context, survey) and conversation_on(context, "input") is None


def _has_counts(context: SpanContext, survey: Survey) -> bool:
    if survey.has_counts:
        return True
    counts = counts_at(survey.unread("count"), survey.unread("usage"), context)
    keys = counts.keys if counts and counts.input is not None else []
    return any("token" in f"{key} {context.get(key)}".lower() for key in keys)


def _names_known_model(context: SpanContext, survey: Survey) -> bool:
    return any(provider_of_model(context.text(name.key) or "") for name in survey.named("model"))
