"""Captures go through spanform, with the recipes of deploy/exporters, to real LLM backends on loopback."""

import json
from contextlib import contextmanager

import pytest
import yaml

from e2e import corpus, tools
from e2e.collector import send
from e2e.programs import DEPLOY, ROOT, Program, fetch_json, free_port
from tests.support.service import Service, wait_until

# Content in attributes of the emitter's own, in span events, and in log records.
CAPTURES = [
    "aisdk5-anthropic.weather",
    "aisdk6-openai-responses.weather",
    "strands-bedrock.weather",
    "otel-openai.weather",
    "otelgenai-gemini-event.weather",
]
WEATHER = corpus.scenario("weather")


@contextmanager
def fed(recipe, variable, backend):
    """The backend's URL, once it has accepted all the captures."""
    url, config = f"http://{backend.address}", yaml.safe_load((DEPLOY / "exporters" / recipe).read_text())
    defaults = {"PHOENIX_PROJECT_NAME": "default", "MLFLOW_EXPERIMENT_ID": "0"}
    with backend, Service(config=config, env=defaults | {variable: url}) as service:
        logs, traces = corpus.captures(*CAPTURES)
        send(service.grpc, logs + traces)
        yield url


@pytest.fixture(scope="module")
def phoenix(tmp_path_factory):
    directory, port = tmp_path_factory.mktemp("phoenix"), free_port()
    settings = {
        "PHOENIX_HOST": "127.0.0.1",
        "PHOENIX_PORT": str(port),
        "PHOENIX_WORKING_DIR": str(directory),
        "PHOENIX_TELEMETRY_ENABLED": "false",
        "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
        "PHOENIX_DISABLE_AGENT_ASSISTANT": "true",
        "PHOENIX_ENABLE_MCP_SERVER": "false",
    }
    command = [tools.phoenix(), "-P", ROOT / "e2e" / "phoenix_on_loopback.py", "serve"]
    server = Program(command, f"127.0.0.1:{port}", directory, settings)
    with fed("phoenix.yaml", "PHOENIX_COLLECTOR_ENDPOINT", server) as url:
        yield url


@pytest.fixture(scope="module")
def mlflow(tmp_path_factory):
    directory, port = tmp_path_factory.mktemp("mlflow"), free_port()
    settings = {
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_MODEL_CATALOG_URI": "",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    flags = ["--host=127.0.0.1", f"--port={port}", "--backend-store-uri=sqlite:///mlflow.db", "--workers=1"]
    server = Program([tools.mlflow(), "-m", "mlflow", "server", *flags], f"127.0.0.1:{port}", directory, settings)
    with fed("mlflow.yaml", "MLFLOW_TRACKING_URI", server) as url:
        yield url


def phoenix_span(url, span_id):
    def stored():  # Phoenix answers an export before it has stored it
        spans = fetch_json(f"{url}/v1/projects/default/spans?limit=1000")["data"]
        return next((span for span in spans if span["context"]["span_id"] == span_id), None)

    return wait_until(stored)


def values(attributes, prefix, *suffixes):
    return [value for key, value in attributes.items() if key.startswith(prefix) and key.endswith(suffixes)]


@pytest.mark.parametrize("capture", CAPTURES)
def test_phoenix_shows_messages_and_tokens(phoenix, capture):
    for span_id, step in corpus.model_calls(capture).items():
        span = phoenix_span(phoenix, span_id)
        shown = span["attributes"]

        assert span["span_kind"] == "LLM"
        assert WEATHER["user"] in values(shown, "llm.input_messages.", ".content", ".text")
        assert values(shown, "llm.output_messages.", ".content", ".text") == ([step["text"]] if step["text"] else [])
        assert values(shown, "llm.output_messages.", ".function.name") == [call["name"] for call in step["calls"]]
        assert shown["llm.token_count.prompt"] == step["usage"]["input"]
        assert shown["llm.token_count.completion"] == step["usage"]["output"]

    heard = "".join(values(shown, "llm.input_messages.", ".content", ".text"))
    assert all(call["result"] in heard for call in WEATHER["steps"][0]["calls"])


@pytest.mark.parametrize("capture", CAPTURES)
def test_mlflow_shows_messages_and_the_tokens_of_each_trace(mlflow, capture):
    resources = (resource for request in corpus.captures(capture).traces for resource in request.resource_spans)
    ids = {span.trace_id.hex() for resource in resources for scope in resource.scope_spans for span in scope.spans}

    traces = [fetch_json(f"{mlflow}/api/3.0/mlflow/traces/get?trace_id=tr-{each}")["trace"] for each in ids]

    usages = [json.loads(trace["trace_info"]["trace_metadata"]["mlflow.trace.tokenUsage"]) for trace in traces]
    for side in ("input", "output"):
        assert sum(usage[f"{side}_tokens"] for usage in usages) == sum(step["usage"][side] for step in WEATHER["steps"])
    pairs = [pair for trace in traces for span in trace["spans"] for pair in span["attributes"]]
    for key, text in (("mlflow.spanInputs", WEATHER["user"]), ("mlflow.spanOutputs", WEATHER["steps"][-1]["text"])):
        assert text in json.dumps([pair["value"] for pair in pairs if pair["key"] == key], ensure_ascii=False)
