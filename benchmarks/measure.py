"""One contender's turn: its speed on a workload, or its score on the corpus."""

import re
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from benchmarks.contenders import Contender
from benchmarks.load import Sender, Sink
from benchmarks.resources import cpu_seconds, family, peak_memory
from benchmarks.workloads import Workload
from e2e import corpus
from e2e.collector import send
from e2e.programs import free_address
from spanform.otlp.json import to_json
from spanform.otlp.values import attributes

WARM_UP_SECONDS = 1.0
# Which of two twins has the tokens depends on the requests that came before.
_BY_THE_LEDGER = (
    "gen_ai.usage.",
    "gen_ai.aggregated_usage.",
    "spanform.duplicate_of",
    "spanform.cost",
    "spanform.warn",
)


class Turn(NamedTuple):
    cpu_per_span: float  # seconds, over all processes
    spans_per_second: float
    latencies: list[float]  # seconds, at half of that rate
    peak_memory: int  # bytes, over all processes
    busy: list[float]  # the share of a core that each process used: the first process, then its children


def measure(contender: Contender, workload: Workload, seconds: float, latency: bool) -> Turn:
    with (
        closing(Sink(free_address())) as sink,
        contender.start(sink.address) as program,
        closing(Sender(program.address, workload)) as sender,
    ):
        sender.saturate(WARM_UP_SECONDS)
        processes = family(program.process.pid)
        before, start = list(map(cpu_seconds, processes)), time.perf_counter()
        requests = sender.saturate(seconds)
        elapsed = time.perf_counter() - start
        used = [cpu_seconds(process) - earlier for process, earlier in zip(processes, before, strict=True)]
        memory = sum(peak_memory(process.pid) for process in processes)
        _check(contender, workload, sender, sink)

        latencies = sender.pace(requests / elapsed / 2, seconds) if latency else []
        _check(contender, workload, sender, sink)
    spans = requests * workload.batch
    return Turn(sum(used) / spans, spans / elapsed, latencies, memory, [cpu / elapsed for cpu in used])


def corpus_score(contender: Contender) -> str:
    """The share of the corpus's spans that come out right."""
    logs, traces = corpus.whole_corpus()
    with closing(Sink(free_address(), keep=None)) as sink, contender.start(sink.address) as program:
        send(program.address, logs + traces)
    with TemporaryDirectory() as directory:
        path = Path(directory) / "output.jsonl"
        path.write_bytes(b"\n".join(to_json(ExportTraceServiceRequest.FromString(each)) for each in sink.latest))
        return re.search(r"spans right \((.*?)\)", corpus.score_file(path))[1]


def _check(contender: Contender, workload: Workload, sender: Sender, sink: Sink) -> None:
    """Every span arrived once, and those of the last request are what the contender's own function makes of them."""
    if sink.spans != sender.sent * workload.batch:
        raise SystemExit(f"{sender.sent * workload.batch} spans were acknowledged, and {sink.spans} arrived")
    arrived = {key: span for payload in sink.latest for key, span in _spans(payload).items()}
    expected = _spans(contender.expected(workload.request(sender.sent - 1)))
    if any(key not in arrived or _own(arrived[key]) != _own(pairs) for key, pairs in expected.items()):
        raise SystemExit("a span did not arrive with the attributes that it should have")


def _own(pairs: list) -> dict:
    return {key: value for key, value in attributes(pairs).items() if not key.startswith(_BY_THE_LEDGER)}


def _spans(payload: bytes) -> dict:
    resources = ExportTraceServiceRequest.FromString(payload).resource_spans
    spans = (span for resource in resources for scope in resource.scope_spans for span in scope.spans)
    return {span.trace_id + span.span_id: span.attributes for span in spans}
