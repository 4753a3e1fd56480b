"""The doctor and the price rules in the real process."""

import grpc
import pytest

import spanform
from spanform.files.requests import read_requests
from tests.support.content import CORPUS
from tests.support.service import Backend, Reply, Service, wait_until
from tests.support.spans import CHAT, Sent, answering, asking, request_of, usage

FINDINGS = "spanform_doctor_findings_total"
CONTENT = {"gen_ai.input.messages": asking("My secret question"), "gen_ai.output.messages": answering("Hello")}


def one_span_each(path):
    for found in read_requests(path):
        for resource in found.request.resource_spans:
            for scope in resource.scope_spans:
                for span in scope.spans:
                    request = type(found.request)()
                    request.resource_spans.add(resource=resource.resource).scope_spans.add(
                        scope=scope.scope, spans=[span]
                    )
                    yield span.end_time_unix_nano, request


def test_the_service_finds_what_the_command_does_span_by_span_and_sent_twice():
    path = CORPUS / "app" / "support-traced-twice.jsonl"
    requests = [request for _, request in sorted(one_span_each(path), key=lambda each: each[0])]
    true = {"traced_twice": 16, "usage_missing": 1, "model_unpriced": 1, "tool_loop": 1}
    with (
        Backend() as backend,
        Service(
            config={
                "workers": 2,
                "exporters": {"otlp_http": {"endpoint": backend.http_url}},
                "log_join": {"wait": "0s"},
            }
        ) as service,
    ):
        for request in requests * 2:
            service.export(request)
        wait_until(lambda: all(service.metric(FINDINGS, code=code) for code in true))
        assert {code: service.metric(FINDINGS, code=code, service="support-oi+otel") for code in true} == true
        assert service.metric(FINDINGS) == sum(true.values())
        calls = list(spanform.read(path))
        assert service.metric("spanform_genai_tokens_total") == sum(call.spend.tokens for call in calls)
        assert service.metric("spanform_genai_cost_usd_total") == pytest.approx(sum(call.spend.cost for call in calls))


def test_the_page_shows_findings_as_text_under_the_policy_and_a_refused_request_leaves_none():
    model = {"gen_ai.request.model": "<img src=x> of jane@example.com"}
    resource = {"service.name": "joe@example.com"}
    in_house = {"acme.engine": "gpt-4o", "acme.in": "My secret question", "acme.out": "Hello"}
    request = request_of(Sent(CHAT | model | usage(9, 9) | CONTENT, resource=resource), Sent(in_house))
    with Backend() as backend:
        config = {"exporters": {"otlp_http": {"endpoint": backend.http_url}}, "redaction": {"detectors": ["email"]}}
        with Service("--ui", config=config) as service:
            backend.reply_with(Reply(status=400))
            with pytest.raises(grpc.RpcError):
                service.export(request)
            assert service.metric(FINDINGS) == 0
            service.export(request)
            wait_until(lambda: service.metric(FINDINGS) == 2)
            page, metrics = (service.get(path).body.decode() for path in ("/ui/findings", "/metrics"))
    assert "No price is known for &lt;img src=x&gt; of " in page
    assert "input: acme.in" in page
    assert not [word for word in ("example.com", "secret", "<img") if word in page]
    assert "example.com" not in metrics


def test_a_price_rule_that_never_matched_stands_at_zero():
    rules = [{"model": model, "input": 1, "output": 1} for model in ("gpt-4o", "gpt4o-mini")]
    names = {"gen_ai.request.model": "gpt-4o", "gen_ai.response.model": "gpt-4o-2024-08-06"}
    with Service(config={"prices": rules}) as service:
        for _ in range(2):
            service.export(request_of(Sent(CHAT | names | usage(9, 9))))
        metrics = service.get("/metrics").body.decode()
    assert 'spanform_price_rule_calls_total{rule="gpt-4o"} 1.0' in metrics
    assert 'spanform_price_rule_calls_total{rule="gpt4o-mini"} 0.0' in metrics
