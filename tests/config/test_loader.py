import re
from pathlib import Path

import pytest

from spanform.config import ConfigError, load_config
from spanform.config.checks import check_for_serving
from spanform.config.flags import with_flags

ROOT = Path(__file__).parents[2]
HTTP = "exporters:\n  otlp_http/a:\n    endpoint: http://backend:4318\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(content):
        Path("c.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config(Path("c.yaml"))

    return load


def flagged(config, **flags):
    return with_flags(
        config, **{"grpc": None, "http": None, "admin": None, "to": None, "workers": None, "ui": False} | flags
    )


def addresses(config):
    return {name: str(receiver.endpoint) for name, receiver in config.receivers.otlp.protocols.listed.items()}


def test_defaults(load):
    assert addresses(load_config(None)) == {"grpc": "localhost:4317", "http": "localhost:4318"}
    for content in ("", "# nothing\n", "exporters:\nadmin:\n", (ROOT / "config.yaml").read_text()):
        assert dict(load(content)) | {"receivers": None} == dict(load_config(None)) | {"receivers": None}
        assert addresses(load(content)) == addresses(load_config(None))


def test_the_examples_in_the_shipped_file_are_valid(load):
    head, examples = (ROOT / "config.yaml").read_text().split("exporters:\n")
    config = load(head + "exporters:\n" + re.sub(r"(?m)^#", "", examples.replace("# redaction", "#redaction")))
    assert (list(config.exporters), bool(config.redaction)) == (["otlp_http/llm", "otlp_grpc/apm"], True)


def test_a_protocol_runs_only_if_listed(load):
    assert addresses(load("receivers:\n  otlp:\n    protocols:\n      http:\n")) == {"http": "localhost:4318"}


def test_values_keep_their_spelling_and_get_their_units(load):
    config = load(HTTP + "    timeout: 1m30s\n    headers: {X-Id: 007, x-on: no}\nmax_in_flight: 2MiB\n")
    exporter = config.exporters["otlp_http/a"]
    assert {name: value.get_secret_value() for name, value in exporter.headers.items()} == {"x-id": "007", "x-on": "no"}
    assert (exporter.timeout, config.max_in_flight) == (90, 2 * 1024 * 1024)
    assert "007" not in repr(config)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("${env:SET}", "a: #b ${X}"),
        ("x${SET}y", "xa: #b ${X}y"),
        ("${env:UNSET:-http://a:1}", "http://a:1"),
        ("x${env:EMPTY:-default}", "x"),
        ("x${env:UNSET}", "x"),
        ("$${env:SET} $5", "${env:SET} $5"),
    ],
)
def test_environment(load, monkeypatch, caplog, written, meant):
    monkeypatch.setenv("SET", "a: #b ${X}")
    monkeypatch.setenv("EMPTY", "")
    config = load(f"{HTTP}    headers:\n      x: {written}\nworkers: ${{env:UNSET:-3}}\n")
    assert (config.exporters["otlp_http/a"].headers["x"].get_secret_value(), config.workers) == (meant, 3)
    assert ("c.yaml:5: exporters.otlp_http/a.headers.x: UNSET is not set" in caplog.text) == (
        written == "x${env:UNSET}"
    )


def test_a_list_can_be_bare_or_come_from_the_environment(load, monkeypatch):
    monkeypatch.setenv("SIGNALS", "[traces, logs]")
    exporter = load(HTTP + "    headers:\n    signals: ${env:SIGNALS}\n").exporters["otlp_http/a"]
    assert (exporter.headers, exporter.signals) == ({}, ("traces", "logs"))


def test_a_tilde_is_the_home_directory(load, monkeypatch):
    monkeypatch.setenv("HOME", "/home/me")
    assert load("exporters: {file: {path: ~/spans.jsonl}}").exporters["file"].path == Path("/home/me/spans.jsonl")


def test_anchors_and_merges(load):
    config = load("exporters:\n  file/a: &a {path: a, content: none}\n  file/b:\n    <<: *a\n    path: b\n")
    assert (config.exporters["file/b"].path, config.exporters["file/b"].content) == (Path("b"), "none")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_editors_save_them(load, encoding):
    assert load(f"\n{HTTP}\n".replace("\n", " \r\n").encode(encoding)) == load(HTTP)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Workers: 2", "c.yaml:1: Workers: unknown key; did you mean workers?"),
        ("admin:\n  zzz: 1", "c.yaml:2: admin.zzz: unknown key; known here: endpoint"),
        (
            "exporters:\n  otlp_grpc:\n    endpont: a:1",
            "c.yaml:3: exporters.otlp_grpc.endpont: unknown key; did you mean endpoint?",
        ),
        (
            HTTP + "    tls: {insecur: true}",
            "c.yaml:4: exporters.otlp_http/a.tls.insecur: unknown key; did you mean insecure?",
        ),
        (
            "prices:\n  - {model: m, input: 1, outptu: 2}",
            "c.yaml:2: prices[0].outptu: unknown key; did you mean output?",
        ),
        ("exporters:\n  kafka/a: {}", "c.yaml:2: exporters.kafka/a: unknown type of exporter; expected otlp_grpc, "),
        ("exporters:\n  otlphttp/a: {}", "c.yaml:2: exporters.otlphttp/a: write otlp_http, "),
        ("processors:\n  batch:", "c.yaml:1: processors: spanform has no processors"),
        ("service: {pipelines: {}}", "c.yaml:1: service: spanform has no pipelines"),
        (
            HTTP + "    sending_queue: {storage: file_storage}",
            "c.yaml:4: exporters.otlp_http/a.sending_queue.storage: the queue is always on disk",
        ),
        (HTTP + "    redaction: {}", "c.yaml:4: exporters.otlp_http/a.redaction: this key belongs at the top level"),
        (HTTP + "    content: null", "c.yaml:4: exporters.otlp_http/a.content: expected 'full', 'redacted' or 'none'"),
        (HTTP + "    headers: {x-key:hunter2}", "c.yaml:4: exporters.otlp_http/a.headers: "),
        (HTTP.replace("backend", "me:hunter2@a\u2100b"), "c.yaml:3: exporters.otlp_http/a.endpoint: expected a URL"),
        (HTTP.replace("backend", "a..b"), "c.yaml:3: exporters.otlp_http/a.endpoint: expected a URL"),
        (HTTP.replace("4318", "4318/v1/logs/"), "c.yaml:2: exporters.otlp_http/a: endpoint is a base URL"),
        (
            HTTP + "    sending_queue:\n      directory: ${env:UNSET}",
            "c.yaml:5: exporters.otlp_http/a.sending_queue.directory: expected a path",
        ),
        ("ui:\n  token: !env hunter2", "c.yaml:2: ui.token: quote a value that starts with !"),
        ("exporters:\n  otlp_grpc:", "c.yaml:2: exporters.otlp_grpc.endpoint: this key is required"),
        ("exporters: [otlp_grpc]", "c.yaml:1: exporters: expected keys and values"),
        ("workers: 1\n\nworkers: 2", "c.yaml:3: workers: duplicate key, first on line 1"),
        ("workers: many", "c.yaml:1: workers: expected a whole number"),
        ("workers: 0", "c.yaml:1: workers: must be greater than 0"),
        ("mode: watch", "c.yaml:1: mode: expected 'normalize' or 'observe'"),
        ("include: {services: shop}", "c.yaml:1: include.services: expected a list"),
        ("max_in_flight: lots", "c.yaml:1: max_in_flight: expected a size"),
        ("admin: {endpoint: 'localhost:70000'}", "c.yaml:1: admin.endpoint: expected HOST:PORT"),
        (HTTP + "    timeout: 5", "c.yaml:4: exporters.otlp_http/a.timeout: expected a duration with a unit"),
        (
            HTTP + "    signals: [spans]",
            "c.yaml:4: exporters.otlp_http/a.signals[0]: expected 'traces', 'logs' or 'metrics'",
        ),
        (
            HTTP + "    sending_queue:",
            "c.yaml:4: exporters.otlp_http/a.sending_queue: the queue is on disk, so it needs a directory",
        ),
        (
            HTTP + "    headers: {content-type: a}",
            "c.yaml:4: exporters.otlp_http/a.headers.content-type: this header belongs",
        ),
        (
            HTTP + '    headers: {x: "hunter2\\nx: y"}',
            "c.yaml:4: exporters.otlp_http/a.headers.x: expected printable ASCII",
        ),
        (HTTP + "    content: redacted", "c.yaml:2: exporters.otlp_http/a: `content: redacted` needs"),
        (HTTP.replace("4318", "4318/v1/traces"), "c.yaml:2: exporters.otlp_http/a: endpoint is a base URL"),
        (HTTP.replace("http://", "me:hunter2@"), "c.yaml:3: exporters.otlp_http/a.endpoint: expected a URL"),
        ("receivers: {otlp: {protocols: {}}}", "c.yaml:1: receivers.otlp.protocols: list grpc, http or both"),
        (
            "receivers: {otlp: {protocols: {grpc: {auth: }}}}",
            "c.yaml:1: receivers.otlp.protocols.grpc.auth.bearer_tokens: this key",
        ),
        (
            "receivers: {otlp: {protocols: {grpc: {auth: {bearer_tokens: ['${env:UNSET}']}}}}}",
            "c.yaml:1: receivers.otlp.protocols.grpc.auth.bearer_tokens[0]: a token cannot be empty",
        ),
        ("workers: ${vault:hunter2}", "c.yaml:1: workers: expected ${env:NAME}"),
        ("admin:\n\tendpoint: hunter2", "c.yaml:2: not valid YAML"),
        ("workers: 1\n---\nworkers: 2", "c.yaml:2: not valid YAML: expected a single document"),
        ("- workers", "c.yaml:1: expected keys and values"),
        ("a: &a [*a]", "c.yaml: nested too deeply"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "c.yaml: more than 100,000 values",
        ),
        (b"workers: \xff", "c.yaml: not UTF-8 text"),
    ],
    ids=lambda value: value[:40],
)
def test_one_clear_message_without_the_value(load, content, message):
    with pytest.raises(ConfigError) as raised:
        load(content)
    assert str(raised.value).startswith(message)
    assert "hunter2" not in str(raised.value)
    assert "\n" not in str(raised.value)


def test_naming_one_protocol_leaves_the_other_off_unless_the_file_lists_it(load):
    assert addresses(flagged(load_config(None), grpc=":1")) == {"grpc": "0.0.0.0:1"}
    assert addresses(flagged(load("workers: 1"), http="[::1]:2")) == {"http": "[::1]:2"}
    assert addresses(flagged(load_config(None), admin=":3")) == addresses(load_config(None))

    from_file = load("receivers: {otlp: {protocols: {grpc: {endpoint: 'a:1'}}}}")
    assert addresses(flagged(from_file, http="b:2")) == {"grpc": "a:1", "http": "b:2"}
    from_file = load("receivers: {otlp: {protocols: {grpc: {endpoint: 'a:1', auth: {bearer_tokens: [t]}}}}}")
    moved = flagged(from_file, grpc="c:3")
    assert addresses(moved) == {"grpc": "c:3"}
    assert moved.receivers.otlp.protocols.grpc.auth == from_file.receivers.otlp.protocols.grpc.auth


def test_to_replaces_the_exporters_and_keeps_the_top_level_policy(load):
    config = load(HTTP + "content: none")

    def only_exporter(to):
        changed = flagged(config, to=to)
        (exporter,) = changed.exporters.values()
        assert changed.policy(exporter).restricts_content
        return exporter

    assert [only_exporter(f"{scheme}://a:1").plaintext for scheme in ("grpc", "grpcs")] == [True, False]
    assert only_exporter("https://a/otel/").urls["logs"] == "https://a/otel/v1/logs"
    assert only_exporter("http://a/v1/traces").urls == {"traces": "http://a/v1/traces"}
    assert only_exporter("http://a/v1/logs/").urls == {"logs": "http://a/v1/logs/"}
    for wrong in ("a:1", "grpc://a", "http://", "http://[", "grpc"):
        with pytest.raises(ConfigError, match=r"^--to: "):
            only_exporter(wrong)


@pytest.mark.parametrize("to", ["grpc://127.0.0.1:4317", "http://localhost:4318"])
def test_an_exporter_cannot_point_back_at_the_service(to):
    with pytest.raises(ConfigError, match="own receiver"):
        check_for_serving(flagged(load_config(None), to=to))
    check_for_serving(flagged(load_config(None), to=to, grpc="localhost:1"))


def test_two_listeners_cannot_share_a_port():
    with pytest.raises(ConfigError, match=r"protocols\.http\.endpoint and admin\.endpoint are both on port 4318"):
        check_for_serving(flagged(load_config(None), admin=":4318"))
    check_for_serving(flagged(load_config(None), grpc="localhost:0", admin="localhost:0"))


@pytest.mark.parametrize(
    ("top", "own", "lost"),
    [
        ("", "content: none", "content"),
        ("redaction: {detectors: [email]}", "content: none", "content"),
        ("redaction: {detectors: [email]}\ncontent: full", "content: redacted", "content"),
        ("", "spans: genai", "spans"),
        ("originals: keep", "originals: drop", "originals"),
        ("", "attributes: {drop: [user.*]}", "attributes"),
        ("limits: {max_part_size: 1MB}", "limits: {max_part_size: 1kB}", "limits"),
        ("", "content_sampling: {percentage: 10}", "content_sampling"),
        ("content: none", "conventions: [genai, openinference]", None),
        ("content: none", "content: none", None),
        ("content: none", "content: full", None),
        ("redaction: {detectors: [email]}", "content: redacted", None),
        ("", "originals: keep", None),
        ("", "attributes: {keep: [llm.*]}", None),
    ],
)
def test_to_replaces_only_exporters_that_restrict_no_more_than_the_top_level(load, top, own, lost):
    config = load(f"{top}\n{HTTP}    {own}")
    if lost:
        with pytest.raises(ConfigError, match=rf"exporters.otlp_http/a and lose its policy \({lost}\)"):
            flagged(config, to="grpc://localhost:1")
    else:
        assert list(flagged(config, to="grpc://localhost:1").exporters) == ["otlp_grpc"]


def test_a_flag_opens_no_way_around_the_files_tokens(load):
    config = load("receivers: {otlp: {protocols: {http: {auth: {bearer_tokens: [secret]}}}}}")
    assert flagged(config, http=":1").receivers.otlp.protocols.http.auth
    with pytest.raises(ConfigError, match="--grpc would open a port without the auth that the file demands for http"):
        flagged(config, grpc=":1", http=":2")


@pytest.mark.parametrize("origin", ["app.example.com", "https://app.example.com/chat"])
def test_an_origin_that_could_never_match_is_refused(load, origin):
    with pytest.raises(ConfigError, match=r"allowed_origins\[0\]: expected an origin"):
        load(f"receivers: {{otlp: {{protocols: {{http: {{cors: {{allowed_origins: ['{origin}']}}}}}}}}}}")


@pytest.mark.parametrize("saved", [b"s3cret", b"s3cret\r\n", b"\xef\xbb\xbfs3cret\n\n", "s3cret\r\n".encode("utf-16")])
def test_a_value_comes_from_a_file_however_it_was_saved(load, saved):
    with pytest.raises(ConfigError, match=r"c.yaml:1: ui.token: cannot read token: No such file"):
        load('ui: {token: "${file:token}"}')
    Path("token").write_bytes(saved)
    assert load('ui: {token: "${file:token}"}').ui.token.get_secret_value() == "s3cret"
