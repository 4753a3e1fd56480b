"""spanform: one normalized form for the spans of every LLM instrumentation."""

from spanform.extraction.library import normalize_io
from spanform.model import NormalizedIO, Usage
from spanform.projections.chatml import to_chatml
from spanform.projections.eval_record import to_eval_record
from spanform.projections.tool_columns import to_tool_columns
from spanform.usage.errors import (
    AmbiguousUsageError,
    InvalidCountError,
    MissingModelError,
    NotAnObjectError,
    UnrecognizedUsageError,
    UsageError,
)
from spanform.usage.responses import normalize_usage, normalize_usage_many

__all__ = [
    "AmbiguousUsageError",
    "InvalidCountError",
    "MissingModelError",
    "NormalizedIO",
    "NotAnObjectError",
    "UnrecognizedUsageError",
    "Usage",
    "UsageError",
    "normalize_io",
    "normalize_usage",
    "normalize_usage_many",
    "to_chatml",
    "to_eval_record",
    "to_tool_columns",
]
