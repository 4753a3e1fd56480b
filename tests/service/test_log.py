import json
import logging

from spanform.service.log import JsonLines, RateLimit


def record(at=0.0, **fields):
    return logging.makeLogRecord(
        {"name": "spanform", "levelname": "WARNING", "msg": "export failed", "created": at, "fields": fields}
    )


def test_a_flood_is_cut_short_counted_and_hides_no_other_event():
    limit = RateLimit()
    assert sum(limit.filter(record(n / 100, exporter="a")) for n in range(1000)) == 5
    assert limit.filter(record(10, exporter="b"))
    later = record(30, exporter="a")
    assert limit.filter(later)
    assert json.loads(JsonLines().format(later)) == {
        "time": "1970-01-01T00:00:30.000+00:00",
        "level": "warning",
        "event": "export failed",
        "exporter": "a",
        "suppressed": 995,
    }


def test_a_library_message_keeps_only_its_origin():
    error = ValueError("a private prompt")
    details = {
        "name": "aiohttp.server",
        "levelname": "ERROR",
        "msg": "got %s",
        "args": ("a secret",),
        "funcName": "parse",
    }
    line = json.loads(JsonLines().format(logging.makeLogRecord(details | {"exc_info": (ValueError, error, None)})))
    assert list(line.values())[1:] == ["error", "aiohttp.server reported a problem in parse", "ValueError"]
