"""The one other way out of the service for text from spans: the labels of the GenAI metrics."""

from collections.abc import Iterable
from dataclasses import fields

from spanform.ledger.tally import CallKey, CallTotals
from spanform.policy.attributes import AttributeRules
from spanform.policy.settings import Policy


def redact_labels(calls: dict[CallKey, CallTotals], policies: Iterable[Policy]) -> dict[CallKey, CallTotals]:
    """The same totals, with their keys redacted like the attributes that they came from, if any exporter redacts."""
    redactor = next((AttributeRules(policy).redactor for policy in policies if policy.redaction), None)
    if not redactor:
        return calls
    merged: dict[CallKey, CallTotals] = {}
    for key, totals in calls.items():
        try:
            redacted = CallKey(*map(redactor.identifiers.text, key))
        except Exception:  # whatever went wrong, the text has not been checked
            redacted = CallKey("", "", "", "")
        into = merged.setdefault(redacted, CallTotals())
        for field in fields(totals):
            setattr(into, field.name, getattr(into, field.name) + getattr(totals, field.name))
    return merged
