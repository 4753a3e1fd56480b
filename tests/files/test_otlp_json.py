from pathlib import Path

import pytest
from google.protobuf.json_format import MessageToJson

from spanform.files.requests import read_requests
from tests.support.trace_files import read_back

EXAMPLE = Path(__file__).parents[2] / "examples" / "gemini-content-in-logs.jsonl"
REQUESTS = [found.request for found in read_requests(EXAMPLE)]


@pytest.mark.parametrize("snake_case", [False, True])
def test_protobufs_own_json_with_base64_ids(tmp_path, snake_case):
    text = "\n".join(MessageToJson(request, preserving_proto_field_name=snake_case) for request in REQUESTS)
    assert [found.request for found in read_back(tmp_path, text)] == REQUESTS


def test_the_old_names_of_scopes(tmp_path):
    text = EXAMPLE.read_text().replace('"scope', '"instrumentationLibrary')
    assert [found.request for found in read_back(tmp_path, text)] == REQUESTS


def test_an_id_of_the_wrong_length_is_not_guessed(tmp_path):
    [bad] = read_back(tmp_path, {"resourceSpans": [{"scopeSpans": [{"spans": [{"spanId": "abcd"}]}]}]})
    assert bad.reason.endswith("spans[0].spanId must be 16 hex digits")
