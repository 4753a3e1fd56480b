"""Real exports, written in some conventions."""

from collections import defaultdict
from functools import cache
from pathlib import Path

from spanform.files.requests import read_requests
from spanform.gists import GistMemory
from spanform.ledger.ledger import Ledger
from spanform.pipeline import process
from spanform.policy import Policy
from spanform.settings import CoreSettings
from tests.support.spans import Sent, read, request_of

CORPUS = Path(__file__).parent.parent / "corpus"
EXPORTS = sorted(CORPUS.glob("*/*.jsonl"))
BACKENDS = ("openinference", "langfuse", "mlflow", "datadog")


@cache
def received(path):
    """The requests of spans, and the log records that belong to them."""
    logs, traces = defaultdict(list), []
    for found in read_requests(path):
        payload = found.request.SerializeToString()
        if found.signal == "traces":
            traces.append(payload)
        elif found.signal == "logs":
            for record in process("logs", payload, CoreSettings(), [], {}).content_records:
                logs[record.origin.key].append(record.record)
    return traces, dict(logs)


def through(payloads, *conventions, logs=None, **policy):
    """What one instance forwards of some requests."""
    ledger, gists, policies = Ledger(), GistMemory(), [Policy(conventions or ("genai",), bool(conventions), **policy)]
    done = [
        process("traces", payload, CoreSettings(), policies, logs or {}, ledger, None, gists) for payload in payloads
    ]
    assert not any(each.tally.causes for each in done), [each.tally.causes for each in done]
    return [each.outputs[0].payload for each in done]


@cache
def exported(path, *conventions, **policy):
    traces, logs = received(path)
    return through(traces, *conventions, logs=logs, **policy)


def spans(payloads):
    return [span for payload in payloads for span in read(payload)]


def convert_all(convention, *sent, **policy):
    return spans(through([request_of(*sent).SerializeToString()], *convention.split(), **policy))


def convert(convention, attributes, policy=None, **span):
    return convert_all(convention, Sent(attributes, **span), **policy or {})[0]
