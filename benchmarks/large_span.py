"""The memory that one span with a huge tool result takes, in the real process."""

import json
import random
import time
from contextlib import closing

import psutil
from opentelemetry.proto.common.v1.common_pb2 import InstrumentationScope
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from benchmarks.contenders import Contender
from benchmarks.load import Sink
from benchmarks.resources import family
from benchmarks.spans import WORDS, Sent, resource_of, span_of
from benchmarks.transport import connect, method
from benchmarks.workloads import Workload
from e2e.programs import free_address

MEGABYTES = 50
SHAPES = ("prose", "JSON records", "JSON numbers")


def tool_result(shape: str, megabytes: int = MEGABYTES) -> bytes:
    """A request of one tool span."""
    chance = random.Random(0)
    pieces = {
        "prose": lambda _: " ".join(chance.choices(WORDS, k=12)),
        "JSON records": lambda number: json.dumps({"id": number, "name": chance.choice(WORDS), "tags": ["a", "b"]}),
        "JSON numbers": lambda _: json.dumps([round(chance.random(), 3), chance.randrange(1000)]),
    }
    block = ", ".join(map(pieces[shape], range(1000)))
    result = ", ".join([block] * (megabytes * 10**6 // len(block.encode())))
    attributes = {
        "openinference.span.kind": "TOOL",
        "tool.name": "export",
        "output.value": result if shape == "prose" else f"[{result}]",
    }
    span = span_of(0, "export", Span.SPAN_KIND_INTERNAL, attributes)
    return Workload(iter([Sent(resource_of("agent"), InstrumentationScope(name="tools"), span)]), 1, 1).request(0)


def memory(contender: Contender, request: bytes) -> tuple[int, int]:
    """The bytes that all its processes hold before the request, and the most that they hold at one time."""
    with closing(Sink(free_address())) as sink, contender.start(sink.address) as program:
        with connect(program.address) as channel:
            export = channel.unary_unary(method("traces"))
            export(b"", timeout=60)
            processes = family(program.process.pid)
            idle = peak = _resident(processes)
            answer = export.future(request, timeout=120)
            while not answer.done():
                peak = max(peak, _resident(processes))
                time.sleep(0.001)
            answer.result()
        if sink.spans != 1:
            raise SystemExit("the span did not arrive")
    return idle, peak


def _resident(processes: list[psutil.Process]) -> int:
    return sum(process.memory_info().rss for process in processes)
