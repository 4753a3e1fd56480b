"""The policy for records and views: a reading loses or changes what the forwarded span does, and nothing else."""

from dataclasses import fields, is_dataclass, replace
from typing import Any

from spanform import names
from spanform.genai_span import Content, GenAiSpan
from spanform.jsontext import Json, decode
from spanform.ledger.entries import Entry
from spanform.model import Side
from spanform.otlp.span import Span
from spanform.policy.attributes import AttributeRules
from spanform.policy.sampling import is_sampled_out
from spanform.policy.settings import Policy
from spanform.reading.registry import Registry
from spanform.reading.span import read_span


class ReadingRules:
    """Serves one request."""

    def __init__(self, policy: Policy, registry: Registry) -> None:
        self._rules = AttributeRules(policy, registry)
        self._registry = registry

    def restrict(
        self, reading: GenAiSpan, entry: Entry, received: Span, written: Span, forwarded: Span
    ) -> tuple[GenAiSpan, Entry]:
        """`written` is the normalized span before the policy. `forwarded` and `received` have passed it."""
        before = after = reading
        if written != forwarded:
            before, after = (read_span(span, self._registry, strict=False) for span in (written, forwarded))
        allowed = reading._replace(
            span=received,
            facts=_patched(reading.facts, before.facts, after.facts),
            parameters=_patched(reading.parameters, before.parameters, after.parameters),
            input=self._content("input", reading, before, after, received, forwarded),
            output=self._content("output", reading, before, after, received, forwarded),
            tool_definitions=_patched(reading.tool_definitions, before.tool_definitions, after.tool_definitions),
            usage=_patched(reading.usage, before.usage, after.usage),
            supplied={},
        )
        if is_sampled_out(forwarded):
            allowed = allowed._replace(input=None, output=None)
        call = entry.call._replace(facts=allowed.facts, service=received.scope.service, usage=allowed.usage)
        cost = _patched(entry.cost, before.stated_cost, after.stated_cost)
        return allowed, replace(entry, call=call, usage=_patched(entry.usage, before.usage, after.usage), cost=cost)

    def _content(
        self, side: Side, reading: GenAiSpan, before: GenAiSpan, after: GenAiSpan, received: Span, forwarded: Span
    ) -> Content | None:
        content, written, left = reading.content(side), before.content(side), after.content(side)
        if content is None or written is None or left is None or self._rules.policy.no_content:
            return None
        if not content.messages and content.form != "value" and written != left:
            return left  # it stayed in its own attributes
        key = next(iter(content.raw_keys), "")
        is_dropped = any(key not in received.attributes for key in content.raw_keys)
        extra = decode(forwarded.attributes.get(names.EXTRA[side]))
        hides_fields = bool(content.extra) and extra is None
        try:
            return replace(
                content,
                messages=_patched(content.messages, written.messages, left.messages),
                value=_patched(content.value, written.value, left.value),
                extra=extra if isinstance(extra, dict) else {},
                raw=None if is_dropped or hides_fields else self._value(key, content.raw),
                decoded=left.decoded if hides_fields else self._value(key, content.decoded),
                rest={} if hides_fields else self._value(key, content.rest) or {},
                instructions=content.instructions
                and (self._value("", content.instructions[0]), content.instructions[1]),
            )
        except Exception:  # whatever went wrong, the raw values have not been checked
            return left

    def _value(self, key: str, value: Json) -> Json:
        return self._rules.restricted(key, value, is_content=True)


def _patched(original: Any, before: Any, after: Any) -> Any:
    """`original`, with the changes that lead from `before` to `after`."""
    if before == after:
        return original
    versions = (original, before, after)
    kinds = {type(version) for version in versions}
    if kinds == {list} and len(original) == len(before) == len(after) and is_dataclass(before[0]):
        return list(map(_patched, *versions))
    if len(kinds) == 1 and is_dataclass(kind := kinds.pop()):
        return kind(*[_patched(*[getattr(version, field.name) for version in versions]) for field in fields(kind)])
    return after
