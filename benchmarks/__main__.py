"""Compare spanform with a relaying Collector and with the floor, on this machine (Linux).

A quick look: python -m benchmarks --parts speed --workloads genai --rounds 1 --seconds 3
"""

import argparse
import os
import sys
from collections.abc import Iterator

os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # it would report each process that is started

from benchmarks import conventions, core, large_span, report
from benchmarks.contenders import CONTENDERS
from benchmarks.measure import corpus_score, measure
from benchmarks.report import Figure, Turns
from benchmarks.workloads import WORKLOADS, workload
from e2e.tools import MissingToolError

PARTS = {
    "speed": "CPU, throughput and memory at full load",
    "latency": "the same, and latency at half load",
    "score": "each contender's score on the corpus",
    "core": "the core function against the floor, in this process",
    "conventions": "a second exporter with another convention, in this process",
    "memory": "peak memory with a tool result of 50 MB",
    "history": "1,000 messages against 100",
    "startup": "spanform --help",
}
MOST_OVER_FLOOR = {"corpus": 8, "agent": 4}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog="parts:\n" + "\n".join(f"  {name:13}{text}" for name, text in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    for flag, names in (("--parts", PARTS), ("--workloads", WORKLOADS), ("--contenders", CONTENDERS)):
        parser.add_argument(flag, nargs="+", choices=names, default=list(names), metavar="NAME", help=", ".join(names))
    parser.add_argument("--rounds", type=int, default=3, help="turns for each contender (default: 3)")
    parser.add_argument("--seconds", type=float, default=4, help="length of each timed part (default: 4)")
    options = parser.parse_args()
    if options.rounds < 1 or options.seconds <= 0:
        parser.error("--rounds and --seconds must be above 0")
    return options


def take_turns(options: argparse.Namespace) -> Turns:
    """The contenders alternate, so that a change in the machine's speed falls on all of them."""
    turns: Turns = {name: {contender: [] for contender in options.contenders} for name in options.workloads}
    for name, contenders in turns.items():
        for number in range(1, options.rounds + 1):
            for contender, rounds in contenders.items():
                rounds.append(
                    measure(CONTENDERS[contender], workload(name), options.seconds, "latency" in options.parts)
                )
                print(f"{name}, round {number}, {contender}: {rounds[-1].cpu_per_span * 1e6:.1f} µs", file=sys.stderr)
    return turns


def core_figures(options: argparse.Namespace) -> Iterator[Figure]:
    for name in options.workloads if "core" in options.parts else ():
        ours, floor, ratio = core.against_floor(workload(name), options.rounds)
        most, detail = MOST_OVER_FLOOR.get(name), f"{ours:,.1f} and {floor:,.1f} µs per span"
        yield Figure(f"{name}: the core function's time over the floor's", ratio, most=most, detail=detail)
    for name in conventions.BACKENDS if "conventions" in options.parts else ():
        added = conventions.added_by(name, workload("corpus"), options.rounds)
        yield Figure(f"corpus: time that a second exporter adds for `{name}`", 100 * added, "%", most=30)
    for shape in large_span.SHAPES if "memory" in options.parts else ():
        request = large_span.tool_result(shape)
        peaks = {name: large_span.memory(CONTENDERS[name], request) for name in options.contenders}
        if ours := peaks.get("spanform"):
            detail = ", ".join(
                f"{name} {idle / 1e6:.0f} to {peak / 1e6:.0f} MB" for name, (idle, peak) in peaks.items()
            )
            yield Figure(
                f"a tool result of {shape}: memory over its size", ours[1] / len(request), most=10, detail=detail
            )
    if "history" in options.parts:
        (time, memory), (long_time, long_memory) = (core.history_cost(size, options.rounds) for size in (100, 1000))
        detail = f"{long_time * 1e3:.1f} and {time * 1e3:.2f} ms per span"
        yield Figure("1,000 messages over 100: time", long_time / time, most=12, detail=detail)
        detail = f"{long_memory / 1e3:,.0f} and {memory / 1e3:,.0f} kB per span"
        yield Figure("1,000 messages over 100: memory", long_memory / memory, most=12, detail=detail)
    if "startup" in options.parts:
        yield Figure("`spanform --help`", core.help_seconds(), " s", most=0.3)


def main() -> None:
    options = parse_options()
    machine = report.machine()
    turns = take_turns(options) if {"speed", "latency"} & set(options.parts) else {}
    scores = {name: corpus_score(CONTENDERS[name]) for name in options.contenders if "score" in options.parts}
    figures = [*report.service_figures(turns), *core_figures(options)]

    print(f"{machine}. Rounds: {options.rounds}, of {options.seconds:g} s.\n")
    if turns:
        print(report.speeds(turns, scores), end="\n\n")
    elif scores:
        print("Corpus score:", ", ".join(f"{name} {score}" for name, score in scores.items()), end="\n\n")
    if figures:
        print(report.targets(figures))


if __name__ == "__main__":
    try:
        main()
    except MissingToolError as error:
        sys.exit(str(error))
