"""The service's own log: one JSON object a line on standard error, rate-limited."""

import json
import logging
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Final

from spanform.diagnosis import describe as describe

_LINES_PER_WINDOW: Final = 5  # of each event
_WINDOW: Final = 30.0

_logger: Final = logging.getLogger("spanform")


def info(event: str, **fields: object) -> None:
    """For what the operator does, which is rare and always logged."""
    _logger.info(event, extra={"fields": fields})


def error(event: str, **fields: object) -> None:
    """As `info`, when it did not work."""
    _logger.error(event, extra={"fields": fields})


def warning(event: str, **fields: object) -> None:
    """`event` is a constant, because the rate limit is kept for each."""
    _logger.warning(event, extra={"fields": fields})


def configure() -> None:
    handler = logging.StreamHandler()
    handler.addFilter(RateLimit())
    handler.setFormatter(JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    _logger.setLevel(logging.INFO)


def _event(record: logging.LogRecord) -> str:
    """Libraries put what a peer sent into their messages, so of those only the origin is kept."""
    ours = record.name.partition(".")[0] == _logger.name
    return str(record.msg) if ours else f"{record.name} reported a problem in {record.funcName}"


@dataclass(slots=True)
class _Window:
    start: float
    lines: int = 0


class RateLimit(logging.Filter):
    """The first line after a pause says how many like it were held back."""

    def __init__(self) -> None:
        super().__init__()
        self._windows: dict[tuple[object, ...], _Window] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name == _logger.name and record.levelname != "WARNING":
            return True
        fields = getattr(record, "fields", {})
        key = (_event(record), fields.get("exporter"), fields.get("reason"))
        window = self._windows.setdefault(key, _Window(record.created))
        if abs(record.created - window.start) >= _WINDOW:
            if window.lines > _LINES_PER_WINDOW:
                record.fields = fields | {"suppressed": window.lines - _LINES_PER_WINDOW}
            window.start, window.lines = record.created, 0
        window.lines += 1
        return window.lines <= _LINES_PER_WINDOW


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": _event(record),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[1]:
            line["error"] = describe(record.exc_info[1])
        return json.dumps(line, default=str)
