"""The published schema against what the normalizer really returns."""

import json
from importlib.resources import files
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2, json_format, message_factory
from grpc_tools import protoc
from hypothesis import given
from typer.testing import CliRunner

from spanform.cli import app
from tests.corpus.score import case_request
from tests.support.normalized import normalized
from tests.support.payloads import payloads

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def schema(tmp_path_factory):
    compiled = tmp_path_factory.mktemp("proto") / "descriptors"
    includes = [f"-I{ROOT / 'proto'}", f"-I{files('grpc_tools') / '_proto'}"]
    arguments = ["protoc", *includes, "--include_imports", f"-o{compiled}", "spanform/v1/normalized_io.proto"]
    assert protoc.main(arguments) == 0
    descriptors = descriptor_pb2.FileDescriptorSet.FromString(compiled.read_bytes())
    return message_factory.GetMessages(descriptors.file)["spanform.v1.NormalizedIO"]


def assert_survives(io, schema):
    encoded = json_format.ParseDict(io, schema()).SerializeToString()
    back = json_format.MessageToDict(schema.FromString(encoded), always_print_fields_with_no_presence=True)
    for message in back["messages"]:
        for part in message["parts"]:
            if part["type"] in ("tool-call", "tool-result"):
                part.setdefault("toolCallId", None)  # protobuf reads null as unset
    assert back == io


def test_every_span_of_the_corpus_parses_and_loses_no_field(schema, tmp_path):
    captures = sorted(map(str, (ROOT / "tests/corpus/captures").glob("*.jsonl")))
    cases = tmp_path / "cases.jsonl"
    cases.write_text("\n".join(json.dumps(case_request(path)) for path in (ROOT / "tests/corpus/cases").iterdir()))
    run = CliRunner().invoke(app, ["normalize", "--format", "io", *captures, str(cases)])
    results = [json.loads(line) for line in run.stdout_bytes.splitlines()]
    assert run.exit_code == 0
    assert len(results) >= len(captures)
    for io in results:
        assert_survives(io, schema)


@given(input=payloads(odd_text=False), output=payloads(odd_text=False))
def test_so_do_the_kinds_of_part_that_the_corpus_lacks(schema, input, output):
    assert_survives(normalized(input, output).to_dict(), schema)
