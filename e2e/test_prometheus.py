"""A real Prometheus, with the configuration, alert rules and dashboard of deploy/."""

import json
import math
import re
import shutil
from urllib.parse import urlencode

import pytest
import yaml

from e2e import corpus, tools
from e2e.collector import send
from e2e.programs import DEPLOY, ROOT, Program, fetch_json, free_address, run, shipped
from tests.support.service import Backend, Service, wait_until
from tests.support.spans import spans_of

ALERTS = DEPLOY / "monitoring" / "alerts.yaml"
RULES = [rule for group in yaml.safe_load(ALERTS.read_text())["groups"] for rule in group["rules"]]
DASHBOARD = json.loads((DEPLOY / "monitoring" / "dashboard.json").read_text())
# What Grafana fills in.
VARIABLES = {"$__rate_interval": "5m", "$__range": "1h"} | {
    f"${variable['name']}": variable.get("allValue", variable["query"]) for variable in DASHBOARD["templating"]["list"]
}


class Prometheus(Program):
    def __init__(self, target, directory):
        config = shipped("compose/prometheus.yaml", {"spanform:9464": target})
        config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        (directory / "prometheus.yaml").write_text(yaml.safe_dump(config))
        shutil.copy(ALERTS, directory)
        address = free_address()
        flags = ["--config.file=prometheus.yaml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
        super().__init__([tools.on_path("prometheus"), *flags], address, directory)

    def api(self, path, **parameters):
        return fetch_json(f"http://{self.address}/api/v1/{path}?{urlencode(parameters)}")["data"]

    def values(self, query):
        query = re.sub(r"\$\w+", lambda name: VARIABLES[name[0]], query)
        try:
            return [float(series["value"][1]) for series in self.api("query", query=query)["result"]]
        except OSError as error:
            if getattr(error, "code", None) == 503:  # it listens before it is ready
                return []
            raise


def an_hour_later(request):
    """The same spans again would not be counted again."""
    for span in spans_of(request):
        span.start_time_unix_nano += 3600 * 10**9
        span.end_time_unix_nano += 3600 * 10**9
    return request


@pytest.fixture(scope="module")
def scraped(tmp_path_factory):
    """Prometheus and the service, with the same traffic on either side of a scrape so that every counter rises."""
    directory = tmp_path_factory.mktemp("prometheus")
    logs, traces = corpus.captures("openinference-*", "otel-openai.*", "strands-bedrock.*", "aisdk7-anthropic.*")
    with Backend() as backend:
        exporter = {"endpoint": backend.grpc_url, "sending_queue": {"directory": str(directory)}}
        with (
            Service(config={"exporters": {"otlp_grpc": exporter}}) as service,
            Prometheus(service.admin, directory) as prometheus,
        ):
            for _ in range(2):
                send(service.grpc, logs + [an_hour_later(request) for request in traces])
                wait_until(lambda: not service.metric("spanform_queue_requests"))
                wait_until(lambda: prometheus.values("sum(spanform_spans_exported_total)") == [len(backend.spans())])
            yield prometheus, service


def test_promtool_accepts_the_metrics(scraped):
    _, service = scraped
    text = service.get("/metrics").body.decode()

    assert "spanform_genai_tokens_total{" in text
    run(tools.on_path("promtool"), "check", "metrics", input=text)


def test_every_dashboard_query_returns_data(scraped):
    prometheus, _ = scraped
    queries = [target["expr"] for panel in DASHBOARD["panels"] for target in panel.get("targets", [])]

    results = {query: prometheus.values(query) for query in queries}

    assert [query for query, values in results.items() if not any(map(math.isfinite, values))] == []


def test_the_dashboard_totals_include_the_very_first_calls(start, tmp_path):
    service = start(Service())
    send(service.grpc, corpus.captures("openinference-openai.history").traces)
    prometheus = start(Prometheus(service.admin, tmp_path))
    [panel] = [panel for panel in DASHBOARD["panels"] if panel["title"] == "Input tokens"]

    shown = wait_until(lambda: prometheus.values(panel["targets"][0]["expr"]))

    assert shown == [corpus.scenario("history")["steps"][0]["usage"]["input"]]


def test_every_dashboard_variable_has_values(scraped):
    prometheus, _ = scraped
    choices = re.findall(r"label_values\((\w+), (\w+)\)", json.dumps(DASHBOARD["templating"]))

    assert choices
    assert all(prometheus.api(f"label/{label}/values", **{"match[]": metric}) for metric, label in choices)


def test_the_alert_rules_load_and_name_only_metrics_that_exist(scraped):
    prometheus, service = scraped
    declared = set(re.findall(r"^# TYPE (\w+)", service.get("/metrics").body.decode(), re.MULTILINE))

    assert {name for rule in RULES for name in re.findall(r"spanform_\w+", rule["expr"])} <= declared
    wait_until(
        lambda: [rule["health"] for rule in prometheus.api("rules")["groups"][0]["rules"]] == ["ok"] * len(RULES)
    )


def test_each_alert_fires_when_it_should():
    cases = ROOT / "e2e" / "alerts.test.yaml"

    run(tools.on_path("promtool"), "check", "rules", "--lint-fatal", ALERTS)
    run(tools.on_path("promtool"), "test", "rules", cases)
    assert set(re.findall(r'alertname="(\w+)"', cases.read_text())) == {rule["alert"] for rule in RULES}
