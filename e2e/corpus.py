"""The corpus as requests to send, and the score of what comes out."""

import json
import shlex
import sys
from typing import NamedTuple

from e2e.programs import ROOT, run
from spanform.files.requests import read_requests
from spanform.otlp.json import parse_request
from tests.corpus.score import case_request

CORPUS = ROOT / "tests" / "corpus"


class Requests(NamedTuple):
    """Send the logs first, as SDKs do: their log records are exported more often than their spans."""

    logs: list
    traces: list


def captures(*patterns):
    paths = sorted(path for pattern in patterns for path in CORPUS.glob(f"captures/{pattern}.jsonl"))
    assert paths, patterns
    found = [each for path in paths for each in read_requests(path)]
    return Requests(*([each.request for each in found if each.signal == signal] for signal in Requests._fields))


def whole_corpus():
    logs, traces = captures("*")
    cases = [parse_request("traces", case_request(path)) for path in sorted(CORPUS.glob("cases/*.json"))]
    return Requests(logs, traces + cases)


def scenario(name):
    return json.loads((CORPUS / "scenarios" / f"{name}.json").read_text())


def model_calls(capture):
    """The step of the scenario that each model call's span holds, by the span's id."""
    meta = json.loads((CORPUS / "captures" / f"{capture}.meta.json").read_text())
    return {call["spanId"]: scenario(meta["scenario"])["steps"][call["step"] - 1] for call in meta["calls"]}


def score(command):
    """The scorer's report on a command that is given the corpus's files."""
    return run(sys.executable, CORPUS / "score.py", "--run", command)


def score_file(path):
    return score(shlex.join(["sh", "-c", 'cat "$0"', str(path)]))
