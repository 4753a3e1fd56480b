import gzip
from pathlib import Path

import pytest

from spanform.files.compressed import zstd
from spanform.files.requests import read_requests
from spanform.otlp.json import parse_request, to_json
from tests.support.trace_files import read_back

EXAMPLE = Path(__file__).parents[2] / "examples" / "gemini-content-in-logs.jsonl"
# Its name and description have the lengths of a span's ids.
METRIC = {"name": "sixteen.letters.", "description": "in eight", "sum": {"dataPoints": [{"asInt": 1}]}}
REQUESTS = [
    *((found.signal, found.request) for found in read_requests(EXAMPLE)),
    ("metrics", parse_request("metrics", {"resourceMetrics": [{"scopeMetrics": [{"metrics": [METRIC]}]}]})),
]
SERIALIZED = [request.SerializeToString() for _, request in REQUESTS]


def prefixed(messages):
    return b"".join(len(message).to_bytes(4) + message for message in messages)


def signals_and_requests(results):
    return [(found.signal, found.request) for found in results]


def test_a_bare_request_of_each_signal(tmp_path):
    assert {signal for signal, _ in REQUESTS} == {"traces", "logs", "metrics"}
    assert [signals_and_requests(read_back(tmp_path, data))[0] for data in SERIALIZED] == REQUESTS


@pytest.mark.parametrize(
    "data",
    [
        prefixed(SERIALIZED),
        prefixed([b"", *SERIALIZED]),
        gzip.compress(prefixed(SERIALIZED)),
        prefixed(map(zstd.compress, SERIALIZED)),
        prefixed(zstd.compress(to_json(request)) for _, request in REQUESTS),
    ],
    ids=["plain", "empty first", "file packed", "each packed", "each packed JSON"],
)
def test_requests_that_follow_their_length(tmp_path, data):
    assert signals_and_requests(read_back(tmp_path, data)) == REQUESTS


def test_damage_costs_only_its_request(tmp_path):
    first = SERIALIZED[0]
    found = read_back(tmp_path, prefixed([first, first[:-9], zstd.compress(first)[:-9], first, first])[:-1])
    assert [getattr(item, "reason", None) for item in found] == [
        None,
        "not an OTLP request in protobuf, or one that was cut off",
        "not valid zstd",
        None,
        "the file ends inside this request",
    ]


def test_a_length_past_the_limit_is_refused_unread(tmp_path):
    assert "more than 1 GiB" in read_back(tmp_path, prefixed(SERIALIZED) + b"\xff" * 9)[-1].reason
