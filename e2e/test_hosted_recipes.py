"""The recipes of backends that cannot run here, with a stand-in on loopback in the place of their hosts."""

import json

import pytest

from e2e import corpus
from e2e.collector import send
from e2e.programs import shipped
from spanform.otlp.values import attributes, key_values
from tests.support.service import Backend, Service

HOSTS = [
    "${env:LANGFUSE_HOST:-https://cloud.langfuse.com}",
    "https://otlp.${env:DD_SITE:-datadoghq.com}",
    "https://otlp-gateway-${env:GRAFANA_REGION}.grafana.net",
]
SECRETS = dict.fromkeys(("LANGFUSE_AUTH", "DD_API_KEY", "GRAFANA_AUTH"), "c2VjcmV0")


@pytest.fixture
def deliver(start):
    def deliver(recipe, requests):
        backend = start(Backend())
        config = shipped(f"exporters/{recipe}.yaml", dict.fromkeys(HOSTS, backend.http_url))
        send(start(Service(config=config, env=SECRETS)).grpc, requests)
        return backend

    return deliver


def call_with(more):
    [request] = corpus.captures("otelgenai-openai.history").traces
    request.resource_spans[0].scope_spans[0].spans[0].attributes.extend(key_values(more))
    return request


@pytest.mark.parametrize(
    ("recipe", "path", "headers"),
    [
        ("langfuse", "/api/public/otel", {"authorization": "Basic c2VjcmV0", "x-langfuse-ingestion-version": "4"}),
        ("datadog", "", {"dd-api-key": "c2VjcmV0", "dd-otlp-source": "llmobs"}),
        ("grafana", "/otlp", {"authorization": "Basic c2VjcmV0"}),
    ],
)
def test_only_traces_go_to_the_backends_path_with_its_headers(deliver, recipe, path, headers):
    logs, traces = corpus.captures("otel-openai.history")

    [received] = deliver(recipe, logs + traces).attempts

    expected = headers | {":path": f"{path}/v1/traces", "content-type": "application/x-protobuf"}
    assert expected.items() <= received.headers.items()


@pytest.mark.parametrize(
    ("recipe", "gained", "absent"),
    [
        ("langfuse", "langfuse.observation.usage_details", {"gen_ai.input.messages", "ai.operationId", "genkit:input"}),
        ("datadog", "gen_ai.cost.estimated_total", {"ai.prompt.messages", "genkit:input"}),
    ],
)
def test_a_backend_gets_its_conventions_and_one_copy(deliver, recipe, gained, absent):
    requests = corpus.captures("genkit-openai.history", "aisdk5-anthropic.history").traces

    spans = [attributes(span.attributes) for span in deliver(recipe, requests).spans()]

    calls = [span for span in spans if "gen_ai.usage.input_tokens" in span]
    assert len(calls) == 2 and all(gained in span and not span.keys() & absent for span in calls)


def test_grafana_gets_valid_messages_that_tempo_need_not_cut(deliver):
    turns = [{"role": "user", "parts": [{"type": "text", "content": f"Question {number}?"}]} for number in range(200)]

    [span] = deliver("grafana", [call_with({"gen_ai.input.messages": json.dumps(turns)})]).spans()

    messages = attributes(span.attributes)["gen_ai.input.messages"]
    assert len(messages.encode()) <= 2048
    assert json.loads(messages)[-1] == turns[-1]
