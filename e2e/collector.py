"""The real OpenTelemetry Collector: with a given configuration, and as a backend that writes a file."""

import json

import grpc

from e2e import tools
from e2e.programs import Program, free_address, free_port
from spanform.files.requests import FileRequest, read_requests
from spanform.otlp.values import attributes
from spanform.service.protocol import SERVICES
from tests.support.service import signal_of, wait_until


class Collector(Program):
    """`address` is that of the gRPC receiver named `otlp`."""

    def __init__(self, config, directory, env=None):
        # Its own metrics stay on, as in production, but leave their fixed port.
        prometheus = {"prometheus": {"host": "127.0.0.1", "port": (port := free_port())}}
        telemetry = {"logs": {"level": "error"}, "metrics": {"readers": [{"pull": {"exporter": prometheus}}]}}
        path = directory / f"collector-{port}.json"
        path.write_text(json.dumps(config | {"service": config["service"] | {"telemetry": telemetry}}))
        address = config["receivers"]["otlp"]["protocols"]["grpc"]["endpoint"]
        super().__init__([tools.collector(), "--config", path], address, directory, env)

    def send(self, requests):
        send(self.address, requests)


class FileCollector(Collector):
    def __init__(self, directory):
        self.path = directory / "received.jsonl"
        pipeline = {"receivers": ["otlp"], "exporters": ["file"]}
        config = {
            "receivers": {"otlp": {"protocols": {"grpc": {"endpoint": free_address(), "max_recv_msg_size_mib": 64}}}},
            "exporters": {"file": {"path": str(self.path), "flush_interval": "50ms"}},
            "service": {"pipelines": {"traces": pipeline, "logs": pipeline}},
        }
        super().__init__(config, directory)

    def wait_for_spans(self, count):
        """Each span's attributes by its id, once there are that many."""
        wait_until(lambda: len(self._spans()) >= count)
        return {span_id: attributes(span.attributes) for span_id, span in self._spans().items()}

    def wait_for_logs(self, count):
        """The log records, once there are that many different ones."""
        wait_until(lambda: len(self._logs()) >= count)
        return list(self._logs().values())

    def _spans(self):
        resources = (resource for request in self._read("traces") for resource in request.resource_spans)
        return {span.span_id: span for resource in resources for scope in resource.scope_spans for span in scope.spans}

    def _logs(self):
        scopes = (
            scope for request in self._read("logs") for each in request.resource_logs for scope in each.scope_logs
        )
        return {record.SerializeToString(): record for scope in scopes for record in scope.log_records}

    def _read(self, signal):
        written = read_requests(self.path) if self.path.exists() else []  # its last line may not be whole yet
        return [found.request for found in written if isinstance(found, FileRequest) and found.signal == signal]


def send(address, requests):
    with grpc.insecure_channel(address) as channel:
        for request in requests:
            export = channel.unary_unary(f"/{SERVICES[signal_of(request)].name}/Export")
            export(request.SerializeToString(), timeout=60, wait_for_ready=True)
