"""Which attributes an exporter's backend reads best."""

from collections.abc import Collection
from typing import Annotated, Final
from urllib.parse import urlsplit

from pydantic import BeforeValidator

from spanform.names import STANDARD_ONLY, Convention, parse_conventions

_HEADERS: Final[dict[str, Convention]] = {
    "x-langfuse-ingestion-version": "langfuse",
    "x-mlflow-experiment-id": "mlflow",
    "dd-api-key": "datadog",
    "dd-otlp-source": "datadog",
    "x-project-name": "openinference",
}
_LANGFUSE_PATH: Final = "/api/public/otel"
_PHOENIX_PORT: Final = 6006
_ARIZE_DOMAIN: Final = ".arize.com"

Conventions = Annotated[
    tuple[Convention, ...],
    BeforeValidator(lambda value: parse_conventions(value if isinstance(value, list | tuple) else [value])),
]


def conventions_for(url: str, headers: Collection[str]) -> tuple[Convention, ...]:
    """Those of the backend that a URL for traces, or the name of a header, gives away."""
    parts = urlsplit(url)
    if _LANGFUSE_PATH in parts.path:
        return ("langfuse",)
    for header, convention in _HEADERS.items():
        if header in headers:
            return (convention,)
    is_phoenix = parts.port == _PHOENIX_PORT or (parts.hostname or "").endswith(_ARIZE_DOMAIN)
    return ("openinference",) if is_phoenix else STANDARD_ONLY
