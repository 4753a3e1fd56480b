"""The real `spanform serve` process on free ports, and a scriptable backend for it to send to.

with Backend() as backend, Service("--to", backend.grpc_url) as service:
    service.export(request_of(10))
    assert len(backend.spans()) == service.metric("spanform_spans_exported_total") == 10
"""

import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections import namedtuple
from pathlib import Path

import grpc
import psutil
import yaml
from prometheus_client.parser import text_string_to_metric_families

from spanform.otlp.signals import REQUEST_TYPES
from spanform.service.protocol import SERVICES
from tests.support.backend import Backend, Reply
from tests.support.forked import ForkedCommand

__all__ = ["SPANFORM", "Backend", "Reply", "Service", "free_port", "is_alive", "request_of", "wait_until"]

SPANFORM = str(Path(sys.executable).with_name("spanform"))

HttpReply = namedtuple("HttpReply", "status headers body")


def wait_until(condition, timeout=60):
    """The condition's first true value."""
    end = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < end, f"still false after {timeout} s: {condition}"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def request_of(count, first=1, padding=0, service="shop"):
    """Plain spans whose ids count up from `first`."""
    request = REQUEST_TYPES["traces"]()
    resource = request.resource_spans.add()
    resource.resource.attributes.add(key="service.name").value.string_value = service
    spans = resource.scope_spans.add().spans
    for number in range(first, first + count):
        span = spans.add(trace_id=number.to_bytes(16), span_id=number.to_bytes(8), name="GET /cart")
        span.attributes.add(key="url.path").value.string_value = "/cart" + "x" * padding
    return request


def signal_of(request):
    return next(signal for signal, kind in REQUEST_TYPES.items() if isinstance(request, kind))


class Service:
    """`config` is the file's content as a dict. Addresses default to free ports, and workers to 1.

    The process is forked, unless `installed` asks for the installed command, from its first import to its exit.
    """

    def __init__(self, *flags, config=None, env=None, installed=False):
        self._installed = installed
        self._directory = tempfile.TemporaryDirectory()
        self._files = Path(self._directory.name)
        self.config_file = self._files / "config.yaml"
        self.write_config(config or {})
        self._arguments = ["serve", "--config", str(self.config_file), *map(str, flags)]
        self._env = os.environ | (env or {})
        self._addresses = {name: "127.0.0.1:0" for name in ("grpc", "http", "admin") if f"--{name}" not in flags}
        self.start()

    def start(self):
        """Start, or start again on the same ports."""
        flags = [part for name, address in self._addresses.items() for part in (f"--{name}", address)]
        earlier = len(self.events("started"))
        arguments, streams = [*self._arguments, *flags], (self._files / "stdout", self._files / "stderr")
        with open(streams[0], "ab") as stdout, open(streams[1], "ab") as stderr:
            if self._installed:
                self.process = subprocess.Popen([SPANFORM, *arguments], stdout=stdout, stderr=stderr, env=self._env)
            else:
                self.process = ForkedCommand(arguments, self._env, *streams)
        try:
            wait_until(lambda: len(self.events("started")) > earlier or self.process.poll() is not None)
            assert self.process.poll() is None, self.log
        except BaseException:
            self.kill()
            raise
        started = self.events("started")[-1]
        self.grpc, self.http, self.admin = started["grpc"], started["http"], started["admin"]  # each `host:port`
        self._addresses = {name: started[name] for name in self._addresses}
        self._channel = grpc.insecure_channel(self.grpc, [("grpc.use_local_subchannel_pool", 1)])

    def write_config(self, config):
        (self._files / "new.yaml").write_text(yaml.safe_dump({"workers": 1, **config}, sort_keys=False))
        (self._files / "new.yaml").replace(self.config_file)

    def reload(self, config=None):
        """SIGHUP, after writing this configuration. Returns the log's line on how it went."""
        earlier = len(self.events("reloaded", "reload refused"))
        if config is not None:
            self.write_config(config)
        self.process.send_signal(signal.SIGHUP)
        return wait_until(lambda: self.events("reloaded", "reload refused")[earlier:])[0]

    def stop(self):
        """SIGTERM. Returns the exit code."""
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, error_type, *_):
        self._channel.close()
        self.kill()
        if error_type:
            print(self.log, file=sys.stderr)
        self._directory.cleanup()

    @property
    def output(self):
        return (self._files / "stdout").read_text()

    @property
    def log(self):
        path = self._files / "stderr"
        return path.read_text() if path.exists() else ""

    def events(self, *names):
        lines = [json.loads(line) for line in self.log.split("\n")[:-1] if line.startswith("{")]
        return [line for line in lines if line["event"] in names]

    def workers(self):
        return psutil.Process(self.process.pid).children()

    def export(self, request, signal=None, timeout=30, **options):
        """Send a message, or bytes, over gRPC. Returns the response or raises grpc.RpcError."""
        is_bytes = isinstance(request, bytes)
        service = SERVICES[signal or ("traces" if is_bytes else signal_of(request))]
        method = self._channel.unary_unary(f"/{service.name}/Export", response_deserializer=service.response.FromString)
        return method(request if is_bytes else request.SerializeToString(), timeout=timeout, **options)

    def start_export(self, request):
        """Send a message over gRPC without waiting. Returns the call, which can be cancelled."""
        method = self._channel.unary_unary(f"/{SERVICES[signal_of(request)].name}/Export")
        return method.future(request.SerializeToString(), timeout=30)

    def post(self, request, path=None, headers=None, method="POST"):
        """Send a message, or bytes, over HTTP. The content type defaults to protobuf."""
        if hasattr(request, "SerializeToString"):
            path, request = path or f"/v1/{signal_of(request)}", request.SerializeToString()
        headers = {"Content-Type": "application/x-protobuf", **(headers or {})}
        return _fetch(self.http, method, path or "/v1/traces", request, headers)

    def get(self, path, headers=None):
        """Fetch from the admin port."""
        return _fetch(self.admin, "GET", path, None, headers or {})

    def metric(self, name, **labels):
        """The sum of the samples that have this name and these labels."""
        lines = [line for line in self.get("/metrics").body.decode().split("\n") if line.startswith(name)]
        families = text_string_to_metric_families("\n".join(lines))  # the whole page is slow to parse, and tests poll
        samples = (sample for family in families for sample in family.samples)
        return sum(
            sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items()
        )


def _fetch(address, method, path, body, headers):
    connection = http.client.HTTPConnection(address, timeout=60)
    try:
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        return HttpReply(response.status, response.headers, response.read())
    finally:
        connection.close()
