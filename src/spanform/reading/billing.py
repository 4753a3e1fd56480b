"""What a call's price depends on besides its model and its five counts, and whether it is billed at all."""

from typing import Final

from spanform import names
from spanform.dialects.core.fields import double
from spanform.emitters.core.context import SpanContext
from spanform.emitters.core.counts import count
from spanform.emitters.core.emitter import Fact
from spanform.genai_span import Facts
from spanform.jsontext import Json, JsonObject
from spanform.model import Billing, CostSource, Message, Text, ToolCall, Usage
from spanform.reading.earlier.usage import earlier_billing, earlier_cost_source
from spanform.reading.facts import fact
from spanform.reading.registry import Profile
from spanform.usage.billing import billing_of, tier_name, tier_of, word
from spanform.usage.sellers import seller_at

# They run no model. A fetched response repeats the counts of the call that made it.
_FREE_OPERATIONS: Final = ("count_tokens", "fetch_response")
_FREE_PATHS: Final = ("/count_tokens", ":countTokens", "/count-tokens", "/responses/input_tokens")
# The tools that providers run themselves for a fee, and the unit that counts each.
_TOOL_UNITS: Final = {"web_search": "web_searches", "file_search": "storage_searches"}
_FREE_ACTIONS: Final = ("open_page", "find_in_page", "find")  # of OpenAI's web search
_ON_TOP_OF_TOKENS: Final = ("_tokens", "_searches")
_SETTINGS: Final = frozenset({"service_tier", "serviceTier", "speed"})


def is_unbilled(context: SpanContext, profile: Profile) -> bool:
    if fact(context, profile, "operation") in _FREE_OPERATIONS:
        return True
    return (fact(context, profile, "endpoint") or "").partition("?")[0].endswith(_FREE_PATHS)


def read_billing(
    context: SpanContext,
    profile: Profile,
    facts: Facts,
    request: JsonObject,
    responses: list[Json],
    asked: list[Message],
    answer: list[Message],
) -> Billing:
    """What an earlier pass settled; else the provider's response, then the attributes, the answer and the request."""
    billing = _of_attributes(context, profile, facts)
    if (settled := earlier_billing(context.attributes)) is not None:
        return settled._replace(requested_model=billing.requested_model)
    details = [
        each for emitter in profile.emitters if emitter.billed_details for each in emitter.billed_details(context)
    ]
    for response in [*[message.metadata for message in answer], *details, *reversed(responses)]:
        if isinstance(response, dict) and (stated := billing_of(response)) is not None:
            billing = stated.filled_from(billing)
    units = _tool_uses(answer)
    if "voice" in request and len(asked) == 1:  # speech is sold by the character
        units["input_characters"] = sum(len(part.text) for part in asked[0].parts if isinstance(part, Text))
    tier, speed = tier_name(fact(context, profile, "requested_tier")), None
    for fields in (request, *_parameters(context, profile)):
        if not _SETTINGS.isdisjoint(fields):
            tier, speed = tier or tier_of(fields), speed or word(fields.get("speed"))
    return billing.filled_from(Billing(units, tier, speed)) if units or tier or speed else billing


def usage_without_tokens(billing: Billing) -> Usage | None:
    """For a call that is sold by the second, the page or the character."""
    return Usage(0, 0) if any(not unit.endswith(_ON_TOP_OF_TOKENS) for unit in billing.units) else None


def read_cost(context: SpanContext, profile: Profile, billed: float | None) -> tuple[float | None, CostSource]:
    """What the span says that it cost, and who worked that out. Emitters without a price say 0."""
    costs = _numbers(context, profile, "cost")
    if names.SOURCE not in context.attributes:
        return (next(filter(None, costs), None), "emitter") if billed is None else (billed, "provider")
    written = double(context.attributes.get(names.USAGE + names.COST))
    if source := earlier_cost_source(context.attributes):
        return written, source
    # Before there was `spanform.cost_source`, an emitter's figure shows only in that its own key has it too.
    return written or None, "provider" if written == billed else "emitter" if costs.count(written) > 1 else "list"


def _numbers(context: SpanContext, profile: Profile, name: Fact) -> list[float | None]:
    values = [context.get(each) if isinstance(each, str) else each(context) for each in profile.facts.get(name, ())]
    return [number for value in values if (number := double(value)) is not None and number >= 0]


def _parameters(context: SpanContext, profile: Profile) -> list[JsonObject]:
    return [fields for emitter in profile.emitters if emitter.parameters for fields in emitter.parameters(context)]


def _of_attributes(context: SpanContext, profile: Profile, facts: Facts) -> Billing:
    units: dict[str, float] = {}
    for key, unit in profile.unit_keys:
        if (figure := double(context.attributes[key])) and figure > 0:
            units.setdefault(unit, int(figure) if figure.is_integer() else figure)
    seller = None
    if address := fact(context, profile, "endpoint"):
        seller = seller_at(address, count(fact(context, profile, "port")))
    return Billing(
        units,
        tier_name(fact(context, profile, "service_tier")),
        None,
        None if seller == facts.provider else seller,
        None if facts.request_model == facts.model else facts.request_model,
        next(iter(_numbers(context, profile, "billed_cost")), None) if "billed_cost" in profile.facts else None,
    )


def _tool_uses(answer: list[Message]) -> dict[str, float]:
    units: dict[str, float] = {}
    for message in answer:
        for part in message.parts:
            if isinstance(part, ToolCall) and part.provider_executed and (unit := _fee_of(part)):
                units[unit] = units.get(unit, 0) + 1
    return units


def _fee_of(call: ToolCall) -> str | None:
    given = call.input if isinstance(call.input, dict) else {}
    action = given.get("action", given)
    if isinstance(action, dict) and action.get("type") in _FREE_ACTIONS:
        return None
    return next((unit for tool, unit in _TOOL_UNITS.items() if call.name.startswith(tool)), None)
