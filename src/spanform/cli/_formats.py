"""The lines that `spanform normalize` prints for a request."""

from collections.abc import Callable, Iterator
from typing import Final

from spanform import jsontext
from spanform.cli._batch import Result
from spanform.jsontext import JsonObject
from spanform.otlp.json import to_json
from spanform.otlp.signals import REQUEST_TYPES
from spanform.outcomes import SpanReading, explain
from spanform.policy import Policy
from spanform.settings import CoreSettings
from spanform.write.records.chatml import to_chatml
from spanform.write.records.eval_record import to_eval_record
from spanform.write.records.tool_columns import to_tool_columns

_PROJECTIONS: Final[dict[str, Callable[[SpanReading], JsonObject]]] = {
    "io": lambda span: span.io.to_dict(),
    "eval": lambda span: to_eval_record(span.io, span.observation),
    "tool-columns": lambda span: to_tool_columns(span.io),
    "chatml": lambda span: to_chatml(span.io),
}


def lines(result: Result, format: str, settings: CoreSettings, policy: Policy) -> Iterator[bytes]:
    if format == "otlp":
        if result.after:
            yield to_json(REQUEST_TYPES[result.signal].FromString(result.after))
    elif result.signal == "traces":
        # Where a policy applies, only what it let through is read.
        payload, logs = (result.after, {}) if policy.restricts_content else (result.before, result.logs)
        for span in explain(payload, settings, logs).values():
            yield jsontext.dumps(_PROJECTIONS[format](span))
