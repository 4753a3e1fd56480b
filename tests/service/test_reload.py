"""The real process takes up a changed configuration."""

import http.client
import itertools
import signal
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest

from spanform.otlp.values import attributes, key_values
from spanform.service.protocol import SERVICES
from tests.support.certificates import NAME, write_identity
from tests.support.service import Backend, Reply, Service, request_of, wait_until

PROMPT = "a private question"


def call(number):
    """A model call of a million input tokens, so that its cost is the price."""
    request = request_of(1, first=number)
    values = {
        "openinference.span.kind": "LLM",
        "llm.model_name": "house-model",
        "llm.input_messages.0.message.role": "user",
        "llm.input_messages.0.message.content": f"{PROMPT} {number}",
        "llm.token_count.prompt": 1_000_000,
        "llm.token_count.completion": 0,
    }
    request.resource_spans[0].scope_spans[0].spans[0].attributes.extend(key_values(values))
    return request


def priced(dollars):
    return {"prices": [{"model": "house-model", "input": dollars, "output": 0}]}


def cost(span):
    return attributes(span.attributes)["gen_ai.usage.cost"]


def shows_prompt(message):
    return PROMPT.encode() in message.SerializeToString()


def receivers(settings):
    return {"receivers": {"otlp": {"protocols": {"grpc": settings, "http": settings}}}}


@pytest.fixture
def backend():
    with Backend() as backend:
        yield backend


def test_sighup_takes_up_prices_and_sources_and_ends_no_process(backend):
    in_house = request_of(1, first=9)
    in_house.resource_spans[0].scope_spans[0].spans[0].attributes.extend(key_values({"acme.prompt": "Hello"}))
    with Service("--to", backend.grpc_url, config=priced(1)) as service:
        service.export(call(1))
        (worker,) = service.workers()
        worker.send_signal(signal.SIGHUP)  # a supervisor may signal every process
        outcome = service.reload(priced(2) | {"sources": [{"name": "acme", "input": "acme.prompt"}]})
        assert (outcome["event"], outcome["changed"]) == ("reloaded", ["sources", "prices"])
        service.export(call(2))
        service.export(in_house)

        first, second, third = backend.spans()
        assert (cost(first), cost(second), attributes(third.attributes)["spanform.source"]) == (1, 2, "acme")
        assert service.metric("spanform_genai_cost_usd_total") == 3
        assert service.workers() == [worker]

        worker.kill()  # its successor must not start with the settings of old
        service.export(call(3))
        assert cost(backend.spans()[-1]) == 2
        assert service.stop() == 0


def test_new_dimensions_split_what_comes_and_the_ledger_remembers_what_came(backend):
    def of_team(number):
        request = call(number)
        request.resource_spans[0].resource.attributes.extend(key_values({"team": "ann@example.com"}))
        return request

    with Service("--to", backend.grpc_url, config=priced(1)) as service:
        service.export(of_team(1))
        assert service.reload(priced(1) | {"dimensions": ["team"]})["changed"] == ["dimensions"]
        for number in (1, 2):  # the first as if its acknowledgement had been lost
            service.export(of_team(number))
        assert service.metric("spanform_genai_cost_usd_total") == 2
        assert service.metric("spanform_genai_cost_usd_total", team="ann@example.com") == 1

        service.reload(priced(1) | {"dimensions": ["team"], "redaction": {"detectors": ["email"]}})
        assert b"ann@example.com" not in service.get("/metrics").body
        assert service.metric("spanform_genai_cost_usd_total") == 2


def test_a_refused_file_leaves_all_the_old_settings_in_force(backend):
    config = priced(1) | {"content": "none"}
    with Service("--to", backend.grpc_url, config=config) as service:
        stricter = {"exporters": {"otlp_http": {"endpoint": backend.http_url, "spans": "genai"}}}
        for number, (text, reason, cause) in enumerate(
            [
                ("workers: 1\nprice: []", "invalid", "config.yaml:2: price: unknown key; did you mean prices?"),
                ("", "invalid", "config.yaml is empty"),
                (f"{stricter}", "invalid", "--to would replace exporters.otlp_http and lose its policy"),
                (f"{priced(2) | {'workers': 2}}", "needs_restart", "a restart is needed to change workers;"),
            ],
            start=1,
        ):
            service.config_file.write_text(text)
            outcome = service.reload()
            assert (outcome["event"], outcome["reason"]) == ("reload refused", reason)
            assert cause in outcome["error"]
            service.export(call(number))
            assert (cost(backend.spans()[-1]), shows_prompt(backend.spans()[-1])) == (1, False)
            assert service.metric("spanform_config_last_reload_successful") == 0
        assert service.metric("spanform_config_reloads_total", outcome="needs_restart") >= 1

        assert service.reload(config)["changed"] == []
        assert service.metric("spanform_config_last_reload_successful") == 1


def test_files_that_kubernetes_swaps_are_taken_up_without_a_signal(backend, tmp_path):
    def publish(version, dollars, token):
        """As the kubelet does it: each name leads through the link `..data`, which is replaced in one step."""
        (tmp_path / version).mkdir()
        (tmp_path / version / "token").write_text(f"{token}\r\n")
        reference = f"${{file:{tmp_path}/token}}"
        exporters = {"otlp_http": {"endpoint": backend.http_url, "headers": {"x-key": f"our-{reference}"}}}
        config = priced(dollars) | receivers({"auth": {"bearer_tokens": [reference]}})
        (tmp_path / version / "config.yaml").write_text(f"{config | {'workers': 1, 'exporters': exporters}}")
        (tmp_path / "..new").symlink_to(version)
        (tmp_path / "..new").replace(tmp_path / "..data")

    def status(token, number):
        return service.post(call(number), headers={"Authorization": f"Bearer {token}"}).status

    publish("..1", 1, "first")
    for name in ("config.yaml", "token"):
        (tmp_path / name).symlink_to(f"..data/{name}")
    with Service("--config", str(tmp_path / "config.yaml")) as service:
        assert [status("first", 1), status("second", 2)] == [200, 401]
        publish("..2", 2, "second")
        wait_until(lambda: service.events("reloaded"))
        assert [status("first", 3), status("second", 4)] == [401, 200]

        (tmp_path / "..2" / "token").write_text("third")  # a Secret changes, and the ConfigMap does not
        wait_until(lambda: len(service.events("reloaded")) == 2)
        with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
            service.export(call(5), metadata=[("authorization", "Bearer second")])
        service.export(call(6), metadata=[("authorization", "Bearer third")])
        assert "third" not in service.log
    assert [cost(span) for span in backend.spans()] == [1, 2, 2]
    assert [received.headers["x-key"] for received in backend.accepted] == ["our-first", "our-second", "our-third"]


def test_renewed_certificates_are_used_even_while_the_file_is_refused(backend, tmp_path):
    def identities():
        """The server's and the client's, written over the last ones. Returns what a client needs to get in."""
        server, client = write_identity(tmp_path, "server"), write_identity(tmp_path, "client")
        context = ssl.create_default_context(cafile=server["cert_file"])
        context.load_cert_chain(*client.values())
        pem = [Path(path).read_bytes() for path in (server["cert_file"], client["key_file"], client["cert_file"])]
        return server | {"client_ca_file": client["cert_file"]}, (grpc.ssl_channel_credentials(*pem), context)

    def gets_in(credentials, context):
        options = [("grpc.ssl_target_name_override", NAME), ("grpc.use_local_subchannel_pool", 1)]
        with grpc.secure_channel(service.grpc, credentials, options) as channel:
            over_grpc = channel.unary_unary(f"/{SERVICES['traces'].name}/Export").future(b"", timeout=30).exception()
        context.check_hostname = False  # an address is dialled, so the handshake names no server
        context.verify_mode = ssl.CERT_REQUIRED
        connection = http.client.HTTPSConnection(service.http, context=context)
        try:
            connection.request("POST", "/v1/traces", b"", {"Content-Type": "application/x-protobuf"})
            return over_grpc is None, connection.getresponse().status == 200
        except OSError:
            return over_grpc is None, False

    tls, old = identities()
    with Service("--to", backend.grpc_url, config=receivers({"tls": tls})) as service:
        assert gets_in(*old) == (True, True)
        _, new = identities()
        wait_until(lambda: service.events("reloaded"))
        assert [gets_in(*old), gets_in(*new)] == [(False, False), (True, True)]

        Path(tls["key_file"]).write_text("half a key")
        assert "tls.key_file" in service.reload()["error"]
        assert gets_in(*new) == (True, True)

        _, newest = identities()
        assert service.reload({"mistake": 1})["event"] == "reload refused"
        assert gets_in(*newest) == (True, True)


def test_the_page_follows_the_new_token_and_policy():
    def page(token):
        return service.get("/ui/traces", {"Authorization": f"Bearer {token}"})

    with Service("--ui", config={"ui": {"token": "first"}}) as service:
        service.export(call(1))
        assert PROMPT.encode() in page("first").body
        service.export(call(2))
        service.reload({"ui": {"token": "second"}, "content": "none"})
        service.export(call(3))
        assert (page("first").status, page("second").status) == (401, 200)
        assert PROMPT.encode() not in page("second").body


@pytest.mark.parametrize("queue", [False, True])
def test_under_load_nothing_is_lost_or_leaked_while_a_policy_tightens(backend, tmp_path, queue):
    """Price and policy change together, so a span that shows one of each was handled under half of each."""
    exporter = {"endpoint": backend.http_url, "sending_queue": {"enabled": queue, "directory": str(tmp_path)}}
    loose = priced(1) | {"workers": 2, "exporters": {"otlp_http": exporter}}
    tight = priced(2) | {"workers": 2, "exporters": {"otlp_http": exporter | {"content": "none"}}}
    numbers, acknowledged, done = itertools.count(1), [], threading.Event()

    def keep_sending(send):
        while not done.is_set():
            number = next(numbers)
            assert getattr(send(call(number)), "status", 200) == 200  # there is no retry: a refusal fails the test
            acknowledged.append(number)

    def let_pass(count):
        enough = len(acknowledged) + count
        wait_until(lambda: len(acknowledged) >= enough or any(sender.done() for sender in senders))

    with Service(config=loose) as service, ThreadPoolExecutor(4) as threads:
        senders = [threads.submit(keep_sending, send) for send in (service.export, service.post) * 2]
        try:
            for config in (tight, loose) * 3 + (tight,):
                let_pass(15)
                assert service.reload(config)["event"] == "reloaded"
            first_after = next(numbers)
            let_pass(30)
        finally:
            done.set()
        for sender in senders:
            sender.result()
        wait_until(lambda: len(backend.spans()) >= len(acknowledged))

    spans = {int.from_bytes(span.span_id): (cost(span), shows_prompt(span)) for span in backend.spans()}
    assert (sorted(spans), len(backend.spans())) == (sorted(acknowledged), len(acknowledged))
    assert (1, True) in spans.values()
    assert (2, True) not in spans.values()
    assert {outcome for number, outcome in spans.items() if number > first_after} == {(2, False)}


@pytest.mark.parametrize(
    "way", [{"retry_on_failure": {"max_interval": "50ms"}}, {"on_failure": "drop"}, {"sending_queue": {}}], ids=str
)
def test_what_has_not_left_yet_leaves_under_the_tighter_policy(backend, tmp_path, way):
    if "sending_queue" in way:
        way = {"sending_queue": {"directory": str(tmp_path)}}
    exporter = {"endpoint": backend.grpc_url, "timeout": "1m", **way}
    reloaded = threading.Event()
    # The attempt that is under way fails once the policy has changed.
    backend.respond = lambda _: None if len(backend.attempts) > 1 else reloaded.wait(60) and Reply.unavailable()
    with Service(config={"exporters": {"otlp_grpc": exporter}}) as service, ThreadPoolExecutor() as threads:
        sent = threads.submit(service.export, call(1), timeout=120)
        wait_until(lambda: backend.attempts)
        service.reload({"exporters": {"otlp_grpc": exporter | {"content": "none"}}})
        reloaded.set()
        sent.result()
        wait_until(backend.spans)
    assert [shows_prompt(received.request) for received in backend.attempts] == [True, False]
