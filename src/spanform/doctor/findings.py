"""Findings as they are shown. Each name from a span has passed the content policy, and is printable."""

from collections.abc import Sequence
from typing import Final, NamedTuple, get_args

from spanform import names
from spanform.doctor.advice import advise
from spanform.doctor.doctor import Case
from spanform.doctor.symptoms import MAX_NAME, Code, Topic
from spanform.jsontext import JsonObject
from spanform.policy import Policy
from spanform.policy.labels import LabelRules
from spanform.settings import matches

_ORDER: Final = get_args(Code)
_UNITS: Final[dict[Code, str]] = {"span_unrecognized": "span", "content_cut": "span", "tool_loop": "run"}
_MODEL_KEYS: Final = (names.REQUEST_MODEL, names.RESPONSE_MODEL)
_COST_MEANINGS: Final[dict[Code, str]] = {
    "tool_loop": "for the repeats from the third on",
    "answer_cut": "for these calls",
    "cache_unused": "more than with cache reads",
}


class Finding(NamedTuple):
    code: Code
    service: str
    library: str  # the instrumentation scope and its version, where the fix depends on them
    count: int  # type: ignore[assignment]
    problem: str
    fix: str
    config: str | None
    cost: float | None
    trace_id: str  # of the latest span that shows it
    span_id: str
    end: int

    @property
    def unit(self) -> str:
        return _UNITS.get(self.code, "call")

    @property
    def cost_meaning(self) -> str:
        return _COST_MEANINGS.get(self.code, "")

    def to_dict(self) -> JsonObject:
        shown = ("code", "service", "library", "count", "problem", "fix", "config", "cost")
        example = {"trace_id": self.trace_id, "span_id": self.span_id}
        return {name: getattr(self, name) for name in shown} | {"example": example}


def findings_of(cases: dict[Topic, Case], policies: Sequence[Policy]) -> list[Finding]:
    """The set-up first, and within a code the most frequent first."""
    rules = LabelRules(policies, MAX_NAME)
    findings = []
    for topic, case in cases.items():
        topic, example = _allowed(topic, rules, policies), case.example
        library = "" if topic.code == "traced_twice" else f"{topic.scope} {topic.version}".strip()
        cost = None if case.cost is None else round(case.cost, 9)
        ids = example.trace_id.hex(), example.span_id.hex()
        advice = advise(topic, case.largest)
        findings.append(Finding(topic.code, topic.service, library, case.count, *advice, cost, *ids, example.end))
    return sorted(findings, key=lambda finding: (_ORDER.index(finding.code), -finding.count, finding.service))


def _allowed(topic: Topic, rules: LabelRules, policies: Sequence[Policy]) -> Topic:
    keys = () if topic.code == "traced_twice" else (names.TOOL_NAME,) if topic.code == "tool_loop" else _MODEL_KEYS
    is_dropped = any(matches(key, each.drop) and not matches(key, each.spare) for key in keys for each in policies)
    return topic._replace(
        service=rules.label(topic.service, "service.name"),
        scope=rules.label(topic.scope, "otel.scope.name"),
        version=rules.label(topic.version, "otel.scope.version"),
        subject="" if is_dropped else rules.label(topic.subject, keys[0] if keys else "otel.scope.name"),
        fields=tuple((field, rules.label(key, "key", is_name=False)) for field, key in topic.fields),
    )
