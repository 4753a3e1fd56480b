"""spanform: one normalized form for the spans of every LLM instrumentation. This is the whole public API."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spanform.calls.api import price as price
    from spanform.calls.api import read as read
    from spanform.calls.model_call import ModelCall as ModelCall
    from spanform.library import normalize_io as normalize_io
    from spanform.model import NormalizedIO as NormalizedIO
    from spanform.model import Usage as Usage
    from spanform.usage.errors import AmbiguousUsageError as AmbiguousUsageError
    from spanform.usage.errors import InvalidCountError as InvalidCountError
    from spanform.usage.errors import MissingModelError as MissingModelError
    from spanform.usage.errors import NotAnObjectError as NotAnObjectError
    from spanform.usage.errors import UnrecognizedUsageError as UnrecognizedUsageError
    from spanform.usage.errors import UsageError as UsageError
    from spanform.usage.responses import normalize_usage as normalize_usage
    from spanform.usage.responses import normalize_usage_many as normalize_usage_many
    from spanform.write.records.chatml import to_chatml as to_chatml
    from spanform.write.records.eval_record import to_eval_record as to_eval_record
    from spanform.write.records.tool_columns import to_tool_columns as to_tool_columns

# Each name loads on first use, so that the command line starts without the whole core.
_MODULES = {
    "read": "calls.api",
    "price": "calls.api",
    "ModelCall": "calls.model_call",
    "normalize_io": "library",
    "NormalizedIO": "model",
    "to_chatml": "write.records.chatml",
    "to_eval_record": "write.records.eval_record",
    "to_tool_columns": "write.records.tool_columns",
    "normalize_usage": "usage.responses",
    "normalize_usage_many": "usage.responses",
    "Usage": "model",
    "UsageError": "usage.errors",
    "AmbiguousUsageError": "usage.errors",
    "InvalidCountError": "usage.errors",
    "MissingModelError": "usage.errors",
    "NotAnObjectError": "usage.errors",
    "UnrecognizedUsageError": "usage.errors",
}

if not TYPE_CHECKING:
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'spanform' has no attribute {name!r}")
        return globals().setdefault(name, getattr(import_module(f"spanform.{_MODULES[name]}"), name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *_MODULES})
