"""TLS, tokens and passed-on headers, on both sides and both transports."""

import http.client
import ssl

import grpc
import pytest
import yaml
from typer.testing import CliRunner

from spanform.cli import app
from tests.support.certificates import NAME, write_identity
from tests.support.service import Backend, Reply, Service, request_of

EXPORT = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"


@pytest.fixture
def server(tmp_path):
    return write_identity(tmp_path, "server")


@pytest.fixture
def client(tmp_path):
    return write_identity(tmp_path, "client")


def read(path):
    with open(path, "rb") as file:
        return file.read()


def receivers(settings):
    return {"receivers": {"otlp": {"protocols": {"grpc": settings, "http": settings}}}}


def test_receivers_demand_a_client_certificate(server, client):
    payload = request_of(1).SerializeToString()
    config = receivers({"tls": server | {"client_ca_file": client["cert_file"]}})
    with Backend() as backend, Service("--to", backend.grpc_url, config=config) as service:

        def over_grpc(identity):
            files = (read(path) for path in (server["cert_file"], *reversed(identity.values())))
            options = [("grpc.ssl_target_name_override", NAME)]
            with grpc.secure_channel(service.grpc, grpc.ssl_channel_credentials(*files), options) as channel:
                channel.unary_unary(EXPORT)(payload, timeout=30)

        def over_http(identity):
            context = ssl.create_default_context(cafile=server["cert_file"])
            if identity:
                context.load_cert_chain(*identity.values())
            connection = http.client.HTTPSConnection(service.http.replace("127.0.0.1", "localhost"), context=context)
            connection.request("POST", "/v1/traces", payload, {"Content-Type": "application/x-protobuf"})
            assert connection.getresponse().status == 200

        for send in (over_grpc, over_http):
            send(client)
            for stranger in ({}, server):
                with pytest.raises((grpc.RpcError, OSError)):
                    send(stranger)
        assert len(backend.spans()) == 2
        assert "ENDPOINT=https://" in service.output


def test_exporters_verify_the_backend_and_present_a_certificate(server, client):
    identity = (read(server["key_file"]), read(server["cert_file"]))
    credentials = grpc.ssl_server_credentials([identity], read(client["cert_file"]), require_client_auth=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=client["cert_file"])
    context.load_cert_chain(*server.values())
    context.verify_mode = ssl.CERT_REQUIRED
    with Backend(grpc_credentials=credentials, ssl_context=context) as backend:
        trusting = client | {"ca_file": server["cert_file"], "server_name_override": NAME}
        doubting = {"tls": client, "on_failure": "drop", "retry_on_failure": {"enabled": False}}
        exporters = {
            "otlp_grpc": {"endpoint": f"127.0.0.1:{backend.grpc_port}", "tls": trusting},
            "otlp_http": {"endpoint": backend.http_url, "tls": trusting},
            "otlp_http/careless": {"endpoint": backend.http_url, "tls": client | {"insecure_skip_verify": True}},
            "otlp_grpc/doubting": {"endpoint": backend.grpc_url, **doubting},
            "otlp_http/doubting": {"endpoint": backend.http_url, **doubting},
        }
        with Service(config={"exporters": exporters}) as service:
            service.export(request_of(1))
            assert service.stop() == 0
            assert len(backend.spans()) == 3
            failures = {event["exporter"]: event["error"] for event in service.events("export failed")}
    assert failures.keys() == {"otlp_grpc/doubting", "otlp_http/doubting"}
    assert all("certificate" in error.lower() for error in failures.values())


def test_unusable_certificates_are_named(tmp_path, monkeypatch, server, client):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "junk").write_text("junk")
    for tls, message in [
        (server | {"cert_file": "absent.crt"}, "cannot read tls.cert_file absent.crt: No such file or directory"),
        (server | {"key_file": client["key_file"]}, "the key is not this certificate's"),
        (server | {"client_ca_file": "junk"}, "cannot use tls.client_ca_file junk: expected PEM"),
    ]:
        (tmp_path / "c.yaml").write_text(yaml.safe_dump(receivers({"tls": tls})))
        done = CliRunner().invoke(app, ["validate", "c.yaml"])
        assert (done.exit_code, len(done.stderr.splitlines())) == (2, 1)
        assert done.stderr.startswith("spanform: receivers.otlp.protocols.grpc: ")
        assert message in done.stderr


def test_bearer_tokens():
    config = receivers({"auth": {"bearer_tokens": ["${env:TOKEN}", "second-token"]}})
    with Backend() as backend, Service("--to", backend.grpc_url, config=config, env={"TOKEN": "s3cret\n"}) as service:
        for wrong in ("", "s3cret", "Bearer", "Bearer s3cre", "Basic s3cret"):
            reply = service.post(request_of(1), headers={"Authorization": wrong})
            assert (reply.status, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
            with pytest.raises(grpc.RpcError) as raised:
                service.export(request_of(1), metadata=[("authorization", wrong)] if wrong else [])
            assert raised.value.code() == grpc.StatusCode.UNAUTHENTICATED
        assert service.post(request_of(1), headers={"Authorization": "Bearer sécret"}).status == 401
        assert backend.attempts == []

        service.export(request_of(1), metadata=[("authorization", "Bearer s3cret")])
        assert service.post(request_of(1), headers={"Authorization": "bearer second-token"}).status == 200
        assert ["authorization" in received.headers for received in backend.accepted] == [False, False]
        assert "s3cre" not in service.log + service.output


@pytest.mark.parametrize("transport", ["grpc", "http"])
def test_only_listed_headers_are_passed_on(transport):
    with Backend() as backend:
        exporter = {
            "endpoint": getattr(backend, f"{transport}_url"),
            "headers": {"X-Api-Key": "our-key", "x-tenant": "default"},
            "forward_headers": ["X-Tenant"],
        }
        with Service(config={"exporters": {f"otlp_{transport}": exporter}}) as service:
            service.export(request_of(1), metadata=[("x-tenant", "red"), ("x-api-key", "theirs"), ("x-other", "1")])
            service.post(request_of(1), headers={"X-TENANT": "blue", "X-Other": "1"})
            service.post(request_of(1))
            assert service.post(request_of(1), headers={"X-Tenant": "é"}).status == 400
            seen = [[r.headers.get(name) for name in ("x-tenant", "x-api-key", "x-other")] for r in backend.accepted]
            assert seen == [["red", "our-key", None], ["blue", "our-key", None], ["default", "our-key", None]]

            backend.respond = lambda _: Reply(grpc.StatusCode.UNAUTHENTICATED, 401, body=b"bad key our-key")
            assert service.post(request_of(1)).status == 503  # only our own key can be at fault
            reply = service.post(request_of(1), headers={"X-Tenant": "green"})
            assert reply.status == 401
            assert "our-key" not in service.log + service.output + reply.body.decode()
