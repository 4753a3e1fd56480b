"""Reading one span, once."""

from spanform import names
from spanform.dialects import langchain
from spanform.emitters.by_shape import SHAPE
from spanform.emitters.core.context import SpanContext
from spanform.genai_span import MODEL_CALLS, CallSigns, Facts, GenAiSpan
from spanform.jsontext import Json, JsonObject, to_text
from spanform.model import NO_BILLING, FinishReason, Usage
from spanform.otlp.span import KIND_SERVER, Span
from spanform.reading.answers import add_empty_answers, join_answer, settle_finish_reasons, stated_finish_reasons
from spanform.reading.billing import is_unbilled, read_billing, read_cost, usage_without_tokens
from spanform.reading.definitions import read_definitions
from spanform.reading.earlier.conventions import is_filled_root, restore
from spanform.reading.earlier.usage import earlier_twin, earlier_usage, earlier_verdict
from spanform.reading.extras import NamedFields
from spanform.reading.facts import consume_provider_keys, fact, lacks_provider, read_facts, read_kind
from spanform.reading.gaps import content_gaps
from spanform.reading.notes import Notes
from spanform.reading.parameters import read_parameters
from spanform.reading.registry import Profile, Registry
from spanform.reading.sides import OpenSide, close_side, open_side, responses_of
from spanform.reading.tokens import Tokens, figures_of, read_tokens


class PastLimitError(Exception):
    """A span is too large or too deeply nested to be read."""


def read_span(span: Span, registry: Registry, strict: bool = True) -> GenAiSpan:
    """If `strict`, JSON text that is nested too deeply raises PastLimitError. Otherwise it is taken as text."""
    return SpanReader(span, registry).read(strict)


class SpanReader:
    def __init__(self, span: Span, registry: Registry) -> None:
        self.notes = Notes()
        self.supplied: JsonObject = {}
        self.mapped_by: str | None = None  # the user's source that renamed some attributes
        is_converted = names.CONVENTIONS in span.attributes and names.SOURCE in span.attributes
        own = restore(span.attributes).attributes if is_converted else span.attributes
        self.profile: Profile = registry.profile(span, own)
        self.context = SpanContext(span, own, self.profile.keys)
        self._take_supplies(registry)
        context, profile = self.context, self.profile
        context.kind, self.kind_emitter = read_kind(context, profile)
        if is_converted and isinstance(kind := span.attributes.get(names.KIND), str):
            context.kind = kind
        self.is_call = context.kind in MODEL_CALLS
        self.signs = self._signs()
        self.billing = NO_BILLING
        self.asked: OpenSide = open_side(context, profile, "input", self.notes)
        self.answered: OpenSide = open_side(context, profile, "output", self.notes)

    def read(self, strict: bool = True) -> GenAiSpan:
        context, profile, notes, asked, answered = self.context, self.profile, self.notes, self.asked, self.answered
        is_ours = self.signs.earlier_verdict is not None
        gaps = content_gaps(context, profile, asked, answered)
        if context.span.expects_logs:
            notes.warnings += gaps
        is_genai = is_ours or (
            not is_filled_root(context.attributes)
            and (context.kind != "span" or self.signs.is_wrapper or bool(asked.messages or answered.messages))
        )
        in_content = (asked.chat.tools if asked.chat else []) + (answered.chat.tools if answered.chat else [])
        definitions = read_definitions(context, profile, in_content, notes)
        named, reasons = self._read_call() if is_genai else (NamedFields(Facts(), {}, None, [], False), [])
        input = close_side(context, asked, answered, named.others(asked.extra), notes)
        output = close_side(context, answered, asked, named.others(answered.extra), notes)
        usage = named.tokens.usage if named.tokens else None
        cost = self._cost(usage)
        if strict and context.too_deep:
            raise PastLimitError
        return GenAiSpan(
            context.span,
            is_genai,
            context.kind,
            to_text(context.attributes[names.SOURCE]) if is_ours else self._source(),
            named.facts,
            named.parameters,
            input,
            output,
            definitions,
            reasons,
            usage,
            cost,
            self.signs,
            self.supplied,
            notes.consumed(),
            notes.warnings,
            bool(gaps),
        )

    def _take_supplies(self, registry: Registry) -> None:
        span = self.context.span
        for supply, emitter in self.profile.supplies:
            if (given := supply(self.context)) is not None:
                self.notes.consume(emitter, given.from_keys, given.from_events)
                self.notes.keep((), given.kept_events)
                self.mapped_by = emitter if given.from_keys else self.mapped_by
                if given.attributes:
                    self.supplied |= given.attributes
                    attributes = self.context.attributes | self.supplied
                    self.profile = registry.profile(span, attributes)
                    self.context = SpanContext(span, attributes, self.profile.keys)

    def _signs(self) -> CallSigns:
        context = self.context
        is_wrapper = traces_the_client = False
        serves_the_call = self.is_call and context.span.kind == KIND_SERVER
        duplicate_of, stream_key = b"", None
        for emitter in self.profile.emitters:
            if emitter.is_wrapper and emitter.is_wrapper(context):
                is_wrapper = True
            if self.is_call:
                traces_the_client |= emitter.traces_the_client
                serves_the_call |= bool(emitter.serves_the_call and emitter.serves_the_call(context))
                if emitter.stream_key:
                    stream_key = emitter.stream_key(context)
                if emitter.repeats_parent and emitter.repeats_parent(context):
                    duplicate_of = context.span.parent_id
        if names.SOURCE not in context.attributes:
            is_guess = self.is_call and self.kind_emitter == SHAPE
            return CallSigns(
                is_wrapper, duplicate_of, traces_the_client, serves_the_call, stream_key, is_guess=is_guess
            )
        own = context.attributes
        twin, verdict = earlier_twin(own), earlier_verdict(own)
        return CallSigns(is_wrapper, twin, traces_the_client, serves_the_call, stream_key, verdict)

    def _read_call(self) -> tuple[NamedFields, list[FinishReason]]:
        context, profile, asked, answered = self.context, self.profile, self.asked, self.answered
        request = asked.chat.extra | asked.chat.conversation.rest if asked.chat else {}
        responses = responses_of(context, answered) if self.is_call else []
        facts = read_facts(context, profile, request if self.is_call else {}, _response_of(responses))
        parameters: JsonObject = {}
        if context.kind == "tool":
            ids = (side.value.tool.call_id for side in (asked, answered) if side.value)
            facts.tool_call_id = facts.tool_call_id or next(filter(None, ids), None)
        else:
            stated = request if self.is_call or self.signs.is_wrapper else {}
            parameters = read_parameters(context, profile, stated, self.notes)
        reasons = self._finish_answer(facts, parameters)
        tokens = self._tokens(facts, request, responses)
        consume_provider_keys(context, profile, facts.provider, self.notes)
        return NamedFields(facts, parameters, tokens, asked.messages[:1] + answered.messages, self.is_call), reasons

    def _finish_answer(self, facts: Facts, parameters: JsonObject) -> list[FinishReason]:
        stated = stated_finish_reasons(self.context, self.profile)
        answer = self.answered.chat.conversation if self.answered.chat else None
        if answer and self.is_call and len(answer.messages) > 1 and not parameters.get("gen_ai.request.choice.count"):
            # Responses has no choices, so several answers are the items of one, even if each has a finish reason.
            api = (
                "responses"
                if (facts.response_id or "").startswith("resp_")
                else fact(self.context, self.profile, "api")
            )
            stated = join_answer(answer, stated, has_no_choices=api == "responses")
        # Where the input has no parts either, the emitter was told to record none.
        if answer and self.is_call and (self.asked.messages or not self.asked.chat):
            add_empty_answers(answer, stated)
        return settle_finish_reasons(answer, stated, self.notes)

    def _tokens(self, facts: Facts, request: JsonObject, responses: list[Json]) -> Tokens | None:
        answer = self.answered.messages if self.is_call else []
        if answer and facts.response_id is None:
            facts.response_id = langchain.response_id(answer[0])
        for emitter in self.profile.emitters:
            if emitter.responses:
                responses = responses + emitter.responses(self.context)
        if self.signs.earlier_verdict is None:
            tokens = read_tokens(self.context, self.profile, responses, answer, self.notes)
        else:
            settled = earlier_usage(self.context.attributes, self.signs.earlier_verdict)
            tokens = Tokens(settled, figures_of(settled, (0, 0))) if settled else None
        if tokens is not None or self.is_call:
            self.billing = read_billing(
                self.context, self.profile, facts, request, responses, self.asked.messages, answer
            )
            if tokens is None and (uncounted := usage_without_tokens(self.billing)):
                tokens = Tokens(uncounted, set())
        if tokens is not None:
            usage = tokens.usage
            if lacks_provider(facts):
                facts.provider = usage.provider or facts.provider
            usage.provider, usage.model, usage.operation = facts.provider, facts.model, facts.operation
        return tokens

    def _cost(self, usage: Usage | None) -> float | None:
        """The stated cost. Also notes what is known of the call's bill, on its usage and among its signs."""
        context, signs = self.context, self.signs
        cost, source = read_cost(context, self.profile, self.billing.cost)
        if usage is not None:
            billed = cost if source == "provider" else None
            usage.billing = self.billing if billed == self.billing.cost else self.billing._replace(cost=billed)
        is_free = (self.is_call or usage is not None) and is_unbilled(context, self.profile)
        has_figures = cost is not None or (usage is not None and not usage.is_empty)
        lacks_usage = self.is_call and not (has_figures or is_free or self._has_failed())
        if is_free or lacks_usage or source != signs.cost_source:
            self.signs = signs._replace(is_unbilled=is_free, lacks_usage=lacks_usage, cost_source=source)
        return cost

    def _has_failed(self) -> bool:
        return self.context.span.failed or "error.type" in self.context.attributes

    def _source(self) -> str:
        winner = self.asked.winner or self.answered.winner
        return self.mapped_by or (winner.emitter if winner else self.kind_emitter) or self.profile.emitters[0].name


def _response_of(values: list[Json]) -> JsonObject:
    """The first value that is a provider's whole response, and not just a message with an id."""
    for value in values:
        if isinstance(value, dict) and ("model" in value or "modelVersion" in value or "model_version" in value):
            return value
    return {}
