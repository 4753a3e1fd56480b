"""The pages about the service say what it does."""

import re
from pathlib import Path
from typing import get_args

import pytest
from prometheus_client.parser import text_string_to_metric_families

from spanform.config import load_config
from spanform.service.failure import Passing, Permanent
from tests.support import key_reference
from tests.support.service import Backend, Reply, Service, request_of, wait_until

DOCS = Path(__file__).parents[2] / "docs"
METRIC_ROW = re.compile(r"(?m)^\| `(spanform_\w+)(?:\{(.*?)\})?` \|")


def test_the_key_reference_is_current():
    assert key_reference.PAGE.read_text() == key_reference.page(), "run `make docs`"


@pytest.mark.parametrize("example", re.findall(r"(?s)```yaml\n(.*?)```", key_reference.PAGE.read_text()))
def test_the_examples_load(example, tmp_path, monkeypatch):
    for name in re.findall(r"\$\{env:(\w+)\}", example):
        monkeypatch.setenv(name, "value")
    (tmp_path / "c.yaml").write_text(example)
    assert load_config(tmp_path / "c.yaml") != load_config(None)


def test_the_metrics_and_their_labels_are_the_documented_ones(tmp_path):
    with Backend() as backend:
        backend.reply_with(Reply.unavailable(), Reply(status=413))
        exporter = {"endpoint": backend.http_url, "sending_queue": {"directory": str(tmp_path)}}
        with Service(config={"exporters": {"otlp_http": exporter}}) as service:
            service.export(request_of(2))
            wait_until(lambda: len(backend.spans()) == 2)
            families = list(text_string_to_metric_families(service.get("/metrics").body.decode()))
    served = {f.name + "_total" * (f.type == "counter"): f for f in families if f.name.startswith("spanform_")}

    page = (DOCS / "metrics.md").read_text()
    documented = dict(METRIC_ROW.findall(page))
    for name, labels in METRIC_ROW.findall(page.partition("## Normalization")[0]):
        documented |= {name.replace("spans", items): labels for items in ("log_records", "data_points")}
    elsewhere = dict(
        METRIC_ROW.findall("".join((DOCS / f"{name}.md").read_text() for name in ("usage", "attribution", "logs")))
    )
    assert served.keys() == documented.keys() | elsewhere.keys()
    for name, labels in documented.items():
        for sample in served[name].samples:
            assert sample.labels.keys() - {"le"} == set(labels.split(",")) - {""}, name


def test_every_reason_is_explained():
    advice = dict(re.findall(r"(?m)^\| `(\w+)` \| (retry|give up) \|", (DOCS / "metrics.md").read_text()))
    assert advice == dict.fromkeys(get_args(Passing), "retry") | dict.fromkeys(get_args(Permanent), "give up")
