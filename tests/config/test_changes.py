import pytest
import yaml

from spanform.config import Config
from spanform.config.changes import changed_keys, needs_restart

HTTP = "exporters: {otlp_http/a.b: {endpoint: 'http://backend', %s}}"
GRPC = "receivers: {otlp: {protocols: {grpc: {%s}}}}"


@pytest.mark.parametrize(
    ("old", "new", "key", "restart"),
    [
        ("", "prices: [{model: a, input: 1, output: 1}]", "prices", False),
        ("", "usage: {discount_scopes: [a]}", "usage.discount_scopes", False),
        ("", "redaction: {detectors: [email]}", "redaction", False),
        ("ui: {token: a}", "ui: {token: b}", "ui.token", False),
        (HTTP % "", HTTP % "content: none", "exporters.otlp_http/a.b.content", False),
        (HTTP % "headers: {key: a}", HTTP % "headers: {key: b}", "exporters.otlp_http/a.b.headers", False),
        (GRPC % "", GRPC % "auth: {bearer_tokens: [a]}", "receivers.otlp.protocols.grpc.auth", False),
        ("", "workers: 2", "workers", True),
        ("", "ui: {enabled: true}", "ui.enabled", True),
        ("", HTTP % "", "exporters.otlp_http/a.b", True),
        (HTTP % "", "", "exporters.otlp_http/a.b", True),
        (HTTP % "", HTTP % "encoding: json", "exporters.otlp_http/a.b.encoding", True),
        (GRPC % "", GRPC % "endpoint: ':1'", "receivers.otlp.protocols.grpc.endpoint", True),
        (GRPC % "", GRPC % "tls: {cert_file: a, key_file: b}", "receivers.otlp.protocols.grpc.tls", True),
        ("", GRPC % "", "receivers.otlp.protocols.http", True),
    ],
)
def test_the_key_that_changed_and_whether_it_needs_a_restart(old, new, key, restart):
    (changed,) = changed_keys(*(Config.model_validate(yaml.load(text, yaml.BaseLoader)) for text in (old, new)))
    assert (".".join(changed), needs_restart(changed)) == (key, restart)
