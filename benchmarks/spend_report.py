"""`spanform report` on a folder of rotated files, and on a tenth of it (Linux).

A quick look: python -m benchmarks.spend_report --spans 20000
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks import report
from benchmarks.report import Figure
from benchmarks.resources import family, peak_memory
from benchmarks.spans import START
from spanform.files.otlp_json import pairs
from spanform.jsontext import to_text

FILES = 10
SPANS_IN_TRACE, CALLS_IN_TRACE = 5, 2
TRACES_IN_REQUEST = 20
CUSTOMERS = 1000


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    memory: int  # the peaks of all its processes, added up


def trace(number: int) -> Iterator[tuple[str, dict]]:
    """A web request with a query and two model calls, of which a second library traces one. Each with its scope."""

    def span(place: int, name: str, attributes: dict, start: int, end: int) -> dict:
        return {
            "traceId": f"{number * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128 | 1:032x}",
            "spanId": f"{number * 8 + place:016x}",
            "parentSpanId": f"{number * 8 + 1:016x}" if place > 1 else "",
            "name": name,
            "startTimeUnixNano": str(START + (100 * number + start) * 10**6),
            "endTimeUnixNano": str(START + (100 * number + end) * 10**6),
            "attributes": pairs(attributes),
        }

    def call(turn: int) -> dict:
        def said(role: str, text: str) -> str:
            return json.dumps([{"role": role, "parts": [{"type": "text", "content": text * 4}]}])

        return {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": "openai",
            "gen_ai.request.model": ("gpt-4o", "gpt-4o-mini")[turn],
            "gen_ai.response.id": f"chatcmpl-{number}-{turn}",
            "gen_ai.usage.input_tokens": 100 + number % 900,
            "gen_ai.usage.output_tokens": 20 + turn,
            "gen_ai.input.messages": said("user", f"Where is order {number}? I have asked {turn} times before. "),
            "gen_ai.output.messages": said("assistant", f"Order {number} has left our warehouse. "),
        }

    yield "database", span(2, "SELECT orders", {"db.system.name": "postgresql", "db.namespace": "shop"}, 1, 9)
    yield "client", span(3, "chat", call(0), 11, 800)
    yield "framework", span(4, "chat", call(0), 10, 801)
    yield "client", span(5, "chat", call(1), 810, 1500 + number % 400)
    yield "web", span(1, "POST /ask", {"http.route": "/ask", "customer.id": f"c{number % CUSTOMERS}"}, 0, 2000)


def write_files(folder: Path, traces_in_file: int) -> list[Path]:
    service = {"attributes": pairs({"service.name": "support", "team": "care"})}
    paths = [folder / f"spans-{number}.jsonl" for number in range(FILES)]
    for first, path in zip(range(0, FILES * traces_in_file, traces_in_file), paths, strict=True):
        numbers = range(first, first + traces_in_file)
        with path.open("w") as file:
            for start in range(0, traces_in_file, TRACES_IN_REQUEST):
                scopes: dict[str, list[dict]] = {}
                for number in numbers[start : start + TRACES_IN_REQUEST]:
                    for scope, span in trace(number):
                        scopes.setdefault(scope, []).append(span)
                scope_spans = [{"scope": {"name": name}, "spans": spans} for name, spans in scopes.items()]
                file.write(to_text({"resourceSpans": [{"resource": service, "scopeSpans": scope_spans}]}) + "\n")
    return paths


def run_report(paths: list[Path], traces: int) -> Run:
    """A wrong report is an error, not a figure."""
    command = [Path(sys.executable).with_name("spanform"), "report", *paths, "--by", "customer.id,model"]
    peaks: dict[int, int] = {}
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    with tempfile.TemporaryFile() as output:
        with subprocess.Popen([*command, "--format", "json"], stdout=output) as process:
            while process.poll() is None:
                with suppress(psutil.Error, OSError, TypeError):  # one has just ended
                    peaks.update((member.pid, peak_memory(member.pid)) for member in family(process.pid))
                time.sleep(0.1)
        seconds, after = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        output.seek(0)
        rows = json.load(output)
    found = [sum(row[column] for row in rows if row["customer.id"]) for column in ("calls", "input_tokens")]
    expected = [CALLS_IN_TRACE * traces, CALLS_IN_TRACE * sum(100 + number % 900 for number in range(traces))]
    if found != expected:
        sys.exit(f"calls and input tokens are {found}, and should be {expected}")
    return Run(seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, sum(peaks.values()))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.spend_report", description=__doc__)
    parser.add_argument("--spans", type=int, default=1_000_000, help="in the larger run (default: 1000000)")
    traces = max(1, parser.parse_args().spans // (FILES * SPANS_IN_TRACE))
    machine, spans = report.machine(), traces * SPANS_IN_TRACE
    with tempfile.TemporaryDirectory() as folder:
        paths = write_files(Path(folder), traces)
        size = sum(path.stat().st_size for path in paths)
        small, large = run_report(paths[:1], traces), run_report(paths, FILES * traces)
    times = (
        f"{large.seconds:.1f} s for {FILES * spans:,} spans ({size / 1e6:,.0f} MB), {small.seconds:.1f} s for {spans:,}"
    )
    busy = large.cpu_seconds / large.seconds / len(os.sched_getaffinity(0))
    figures = [
        Figure("report: time for ten times the spans", large.seconds / small.seconds, most=11, detail=times),
        Figure("report: use of all cores", 100 * busy, "%", least=75, detail=f"{large.cpu_seconds:.0f} s of CPU"),
        Figure(
            "report: peak memory of all processes",
            large.memory / 1e6,
            " MB",
            most=500,
            detail=f"{small.memory / 1e6:.0f} MB for a tenth",
        ),
    ]
    print(f"{machine}.\n\n{report.targets(figures)}")


if __name__ == "__main__":
    main()
