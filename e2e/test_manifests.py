"""The files of deploy/, read by the programs that they are meant for. Nothing is sent to the hosts that they name."""

import json
import re
from pathlib import Path

import pytest
import yaml

from e2e import corpus, tools
from e2e.collector import Collector
from e2e.programs import DEPLOY, ROOT, free_address, run, shipped
from spanform.config import load_config
from tests.support.service import SPANFORM, Service, wait_until


def in_deploy(*patterns):
    return [str(path.relative_to(DEPLOY)) for pattern in patterns for path in sorted(DEPLOY.glob(pattern))]


def rendered(overlay):
    documents = yaml.safe_load_all(run(tools.kustomize(), "build", DEPLOY / "kubernetes" / overlay))
    return {document["kind"]: document for document in documents}


@pytest.fixture(scope="module")
def compose():
    return json.loads(run(tools.compose(), "-f", DEPLOY / "compose" / "compose.yaml", "config", "--format", "json"))


@pytest.mark.parametrize("recipe", in_deploy("collector/*.yaml", "compose/collector.yaml"))
def test_the_collector_accepts_its_recipes(recipe):
    run(tools.collector(), "validate", "--config", DEPLOY / recipe)


@pytest.mark.parametrize("recipe", in_deploy("exporters/*.yaml"))
def test_spanform_accepts_the_exporter_recipes(recipe):
    without_default = re.findall(r"\$\{env:(\w+)\}", (DEPLOY / recipe).read_text())
    variables = {name: "localhost:24317" if name.endswith("ENDPOINT") else "value" for name in without_default}

    run(SPANFORM, "validate", DEPLOY / recipe, env=variables)


def test_compose_mounts_files_that_exist_and_publishes_on_loopback_only(compose):
    services = compose["services"]

    assert set(services) == {"collector", "spanform", "jaeger", "prometheus", "grafana"}
    assert Path(services["spanform"]["build"]["context"]) == ROOT
    assert all(Path(mount["source"]).is_file() for each in services.values() for mount in each.get("volumes", []))
    assert {port["host_ip"] for each in services.values() for port in each.get("ports", [])} == {"127.0.0.1"}


def test_the_compose_pipeline_brings_logged_content_to_a_backend_without_logs(compose, start, tmp_path, file_collector):
    [recipe] = compose["services"]["spanform"]["volumes"]
    variables = dict.fromkeys(compose["services"]["spanform"]["environment"], file_collector.address)
    service = start(Service(config=yaml.safe_load(Path(recipe["source"]).read_text()), env=variables))
    addresses = {"0.0.0.0:4317": free_address(), "0.0.0.0:4318": free_address(), "spanform:4317": service.grpc}
    collector = start(Collector(shipped("compose/collector.yaml", addresses), tmp_path))
    logs, traces = corpus.captures("otel-openai.history")

    collector.send(logs)
    wait_until(lambda: service.metric("spanform_log_records_received_total"))
    collector.send(traces)

    [span] = file_collector.wait_for_spans(1).values()
    assert corpus.scenario("history")["user"] in span["gen_ai.input.messages"]
    assert file_collector.wait_for_logs(0) == []


@pytest.mark.parametrize(("overlay", "kind"), [("base", "Deployment"), ("queue", "StatefulSet")])
def test_the_pods_fit_the_service_that_they_run(overlay, kind, start, tmp_path):
    objects = rendered(overlay)
    pod = objects[kind]["spec"]["template"]
    [container] = pod["spec"]["containers"]
    path = tmp_path / "config.yaml"
    path.write_text(objects["ConfigMap"]["data"]["config.yaml"])
    config = load_config(path)
    protocols = config.receivers.otlp.protocols

    assert pod["spec"]["volumes"][0]["configMap"]["name"] == objects["ConfigMap"]["metadata"]["name"]
    assert container["args"] == ["--config", f"{container['volumeMounts'][0]['mountPath']}/config.yaml"]
    assert {port["name"]: port["containerPort"] for port in container["ports"]} == {
        "otlp-grpc": protocols.grpc.endpoint.port,
        "otlp-http": protocols.http.endpoint.port,
        "admin": config.admin.endpoint.port,
    }
    assert objects["Service"]["spec"]["clusterIP"] == "None"
    assert objects["Service"]["spec"]["selector"] == pod["metadata"]["labels"]
    assert objects["PodDisruptionBudget"]["spec"]["selector"]["matchLabels"] == pod["metadata"]["labels"]

    stopping = int(container["lifecycle"]["preStop"]["exec"]["command"][1]) + config.shutdown.delay
    assert stopping + config.shutdown.timeout < pod["spec"]["terminationGracePeriodSeconds"]

    service = start(Service())
    for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
        assert service.get(container[probe]["httpGet"]["path"]).status == 200


def test_only_the_stateless_pods_are_autoscaled():
    base, queue = rendered("base"), rendered("queue")

    assert base["HorizontalPodAutoscaler"]["spec"]["scaleTargetRef"]["name"] == base["Deployment"]["metadata"]["name"]
    assert "replicas" not in base["Deployment"]["spec"]
    assert set(queue) == {"ConfigMap", "Service", "StatefulSet", "PodDisruptionBudget"}


def test_the_disk_queue_is_on_a_volume_that_can_hold_it():
    spec = rendered("queue")["StatefulSet"]["spec"]
    [claim] = spec["volumeClaimTemplates"]
    mounts = {mount["name"]: mount["mountPath"] for mount in spec["template"]["spec"]["containers"][0]["volumeMounts"]}
    [exporter] = load_config(DEPLOY / "kubernetes" / "queue" / "config.yaml").exporters.values()

    assert exporter.sending_queue.directory == Path(mounts[claim["metadata"]["name"]])
    assert (
        exporter.sending_queue.max_size
        < int(claim["spec"]["resources"]["requests"]["storage"].removesuffix("Gi")) << 30
    )
