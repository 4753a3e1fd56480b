"""The contenders, each a real process that takes OTLP over gRPC and passes it on: uncompressed, and with no queue."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.core import enrich
from benchmarks.floor import floor
from e2e.collector import Collector
from e2e.programs import ROOT, Program, free_address
from tests.support.service import SPANFORM

WORKERS = 2


class Contender(NamedTuple):
    start: Callable[[str], AbstractContextManager[Program]]  # given the downstream's address
    expected: Callable[[bytes], bytes]  # what it should make of a request


def _spanform(downstream: str) -> Program:
    address = free_address()
    ports = ["--grpc", address, "--http", "127.0.0.1:0", "--admin", "127.0.0.1:0"]
    return Program([SPANFORM, "serve", *ports, "--to", f"grpc://{downstream}", "--workers", WORKERS], address, ROOT)


@contextmanager
def _collector(downstream: str) -> Iterator[Program]:
    pipeline = {"receivers": ["otlp"], "exporters": ["otlp_grpc"]}
    exporter = {
        "endpoint": downstream,
        "tls": {"insecure": True},
        "compression": "none",
        "sending_queue": {"enabled": False},
    }
    config = {
        "receivers": {"otlp": {"protocols": {"grpc": {"endpoint": free_address(), "max_recv_msg_size_mib": 64}}}},
        "exporters": {"otlp_grpc": exporter},
        "service": {"pipelines": {"traces": pipeline, "logs": pipeline}},
    }
    with TemporaryDirectory() as directory, Collector(config, Path(directory)) as collector:
        yield collector


def _floor(downstream: str) -> Program:
    address = free_address()
    return Program([sys.executable, "-m", "benchmarks.floor", address, downstream], address, ROOT)


CONTENDERS = {
    "spanform": Contender(_spanform, lambda request: enrich(request).outputs[0].payload),
    "collector": Contender(_collector, lambda request: request),
    "floor": Contender(_floor, floor),
}
