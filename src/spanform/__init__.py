"""spanform: one normalized form for the spans of every LLM instrumentation."""

from spanform.model import Usage
from spanform.projections.chatml import to_chatml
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
    "NotAnObjectError",
    "UnrecognizedUsageError",
    "Usage",
    "UsageError",
    "normalize_usage",
    "normalize_usage_many",
    "to_chatml",
]
