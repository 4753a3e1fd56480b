"""No false alarms: everything that the doctor finds in real exports, and why it is true."""

import json
from collections import Counter

import pytest
from typer.testing import CliRunner

from spanform.cli import app
from spanform.cli._checkup import Checkup
from spanform.policy import Policy
from spanform.settings import CoreSettings
from tests.support.content import CORPUS

EXPORTS = [path for folder in ("captures", "app", "retrieval") for path in sorted((CORPUS / folder).glob("*.jsonl"))]

# The `history` scenario is one streamed call that ends at its token limit. These libraries do not record why it ended.
NO_FINISH_REASON = {
    *("agno-openinference-openai", "langchainjs-langfuse-openai", "langgraph-langfuse-openai"),
    *("mlflow-anthropic", "mlflowsemconv-anthropic", "openlit-openai-responses", "openllmetry040-bedrock"),
    "oteljs-openai-responses",
}
SUPPORT = {"usage_missing": 1, "model_unpriced": 1, "tool_loop": 1}
OTHER_FINDINGS = {
    # A stream without `include_usage`, an unknown model, and an agent that makes one tool call six times.
    "support": SUPPORT,
    "support-traced-twice": SUPPORT | {"traced_twice": 16},
    # A conversation of 82 messages passes the SDK's 128 attributes, and a stream is abandoned.
    "parse-failure": {"content_cut": 1, "usage_missing": 1},
    # These spans have no counts.
    "dspy-openinference-openai.weather": {"usage_missing": 2},
    "mlflow-anthropic.history": {"usage_missing": 1},
    "openllmetry040-anthropic.history": {"usage_missing": 1},
    "openllmetry040-openai.history": {"usage_missing": 1},
    "oteljs-openai-responses.history": {"usage_missing": 1},
    "openinference-langchain": {"usage_missing": 1},
    "openinference-llamaindex": {"usage_missing": 2},
    # And these no content.
    "mlflowsemconv-anthropic.history": {"content_off": 1, "usage_missing": 1},
    "springai-anthropic.weather": {"content_off": 2},
    "springai-openai.weather": {"content_off": 2},
}


def found_in(path):
    found = Counter()
    for finding in Checkup([path], CoreSettings(), Policy(), explain=False).findings:
        found[finding.code] += finding.count
    return found


def calls_traced_twice(path):
    """The Anthropic SDK writes a span of its own for each call, beside that of any library."""
    resources = [each for line in path.read_text().splitlines() for each in json.loads(line).get("resourceSpans", [])]
    scopes = [scope for resource in resources for scope in resource["scopeSpans"]]
    own = [scope for scope in scopes if scope["scope"]["name"].startswith("com.anthropic.sdk.")]
    return sum(len(scope["spans"]) for scope in own) if len(own) < len(scopes) else 0


@pytest.mark.parametrize("path", EXPORTS, ids=lambda path: path.stem)
def test_exactly_the_true_findings(path):
    emitter, _, scenario = path.stem.partition(".")
    true = {
        "answer_cut": scenario == "history" and emitter not in NO_FINISH_REASON,
        "traced_twice": calls_traced_twice(path),
        **OTHER_FINDINGS.get(path.stem, {}),
    }
    assert found_in(path) == Counter(true)


@pytest.mark.parametrize(
    "name", ["app/support-traced-twice", "app/parse-failure", "captures/agno-openinference-anthropic.history"]
)
def test_a_normalized_file_has_the_same_findings(name, tmp_path):
    path, stored = CORPUS / f"{name}.jsonl", tmp_path / "stored.jsonl"
    CliRunner().invoke(app, ["normalize", str(path), "-o", str(stored)], catch_exceptions=False)
    assert found_in(stored) == found_in(path)
