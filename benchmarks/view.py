"""`spanform view` on a file that is too large to read: the refused page, the summary, and a filtered page.

python -m benchmarks.view [SPANS]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from benchmarks.workloads import workload
from spanform.otlp.json import to_json

SPANFORM = Path(sys.executable).with_name("spanform")

# The flags, and the exit code that they must give.
RUNS = {
    "--html, refused": (["--html", "page.html"], 2),
    "the summary": ([], 0),
    "--html --sort cost --limit 100": (["--html", "page.html", "--sort", "cost", "--limit", "100"], 0),
}


def write_spans(path: Path, spans: int) -> int:
    """One in ten is a GenAI span. Returns how many were written, in whole requests."""
    mixed = workload("mixed")
    requests = -(-spans // mixed.batch)
    with path.open("wb") as file:
        for number in range(requests):
            file.write(to_json(ExportTraceServiceRequest.FromString(mixed.request(number))) + b"\n")
    return requests * mixed.batch


def run(directory: Path, flags: list[str], exit_code: int) -> tuple[float, int, int]:
    """Seconds of CPU, the most bytes of memory, and the bytes of output."""
    page = directory / "page.html"
    page.unlink(missing_ok=True)
    with tempfile.TemporaryFile() as output:
        command = [SPANFORM, "view", "spans.jsonl", *flags]
        process = subprocess.Popen(command, cwd=directory, stdout=output, stderr=subprocess.DEVNULL)
        _, status, used = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != exit_code:
            sys.exit(f"spanform view {' '.join(flags)} ended with {process.returncode}, not {exit_code}")
        written = page.stat().st_size if page.exists() else output.tell()
    return used.ru_utime + used.ru_stime, used.ru_maxrss * 1024, written


def main(spans: int = 100_000) -> None:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        written = write_spans(directory / "spans.jsonl", spans)
        print(f"spanform view on {written:,} spans, {(directory / 'spans.jsonl').stat().st_size / 1e6:,.0f} MB\n")
        print("| Run | CPU | Peak memory | Output |\n|---|--:|--:|--:|")
        for title, (flags, exit_code) in RUNS.items():
            seconds, memory, size = run(directory, flags, exit_code)
            print(f"| {title} | {seconds:.1f} s | {memory / 1e6:,.0f} MB | {size / 1e3:,.0f} kB |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
