"""The figures as Markdown tables."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

from benchmarks.measure import Turn

Turns = dict[str, dict[str, list[Turn]]]  # by workload, then by contender; one for each round

MOST_OVER_COLLECTOR = {"plain": 1.0, "single": 3.5}


class Figure(NamedTuple):
    name: str
    value: float
    unit: str = ""
    least: float | None = None
    most: float | None = None
    detail: str = ""


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}"
    return f"{cores}, Python {platform.python_version()}, load average {os.getloadavg()[0]:.1f} at the start"


def speeds(turns: Turns, scores: dict[str, str]) -> str:
    head = ["Workload", "Contender", "CPU µs/span", "Spans/s", "p50 ms", "p99 ms", "Samples", "Peak MB", "Corpus score"]
    rows = [
        [
            workload,
            contender,
            f"{median(turn.cpu_per_span for turn in rounds) * 1e6:,.1f}",
            f"{median(turn.spans_per_second for turn in rounds):,.0f}",
            *_latencies([seconds for turn in rounds for seconds in turn.latencies]),
            f"{max(turn.peak_memory for turn in rounds) / 1e6:.0f}",
            scores.get(contender, ""),
        ]
        for workload, contenders in turns.items()
        for contender, rounds in contenders.items()
    ]
    return table(head, rows)


def service_figures(turns: Turns) -> Iterable[Figure]:
    for workload, contenders in turns.items():
        if not (ours := contenders.get("spanform")):
            continue
        if peer := contenders.get("collector"):
            ratios = [turn.cpu_per_span / theirs.cpu_per_span for theirs, turn in zip(peer, ours, strict=True)]
            name = f"{workload}: CPU per span over the Collector's"
            spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
            yield Figure(name, median(ratios), most=MOST_OVER_COLLECTOR.get(workload), detail=spread)
        if workload == "mixed":
            memory = max(turn.peak_memory for turn in ours) / 1e6
            yield Figure("mixed: peak memory of the front process and two workers", memory, " MB", most=300)
        if workload == "genai":
            front, *workers = (median(shares) for shares in zip(*(turn.busy for turn in ours), strict=True))
            detail = f"of a core: front {front:.0%}, workers {', '.join(f'{share:.0%}' for share in workers)}"
            yield Figure(
                "genai: the idlest worker's CPU use on one connection", 100 * min(workers), "%", 60, None, detail
            )


def targets(figures: Iterable[Figure]) -> str:
    return table(["Figure", "Measured", "Target", "Result", "Detail"], map(_verdict, figures))


def _verdict(figure: Figure) -> list[str]:
    target = result = ""
    if figure.least is not None:
        target, result = f"at least {figure.least}{figure.unit}", "met" if figure.value >= figure.least else "missed"
    if figure.most is not None:
        target, result = f"at most {figure.most}{figure.unit}", "met" if figure.value <= figure.most else "missed"
    return [figure.name, f"{figure.value:.3g}{figure.unit}", target, result, figure.detail]


def _latencies(seconds: list[float]) -> list[str]:
    if not seconds:
        return ["", "", ""]
    percentiles = quantiles(seconds, n=100, method="inclusive")
    return [f"{percentiles[49] * 1e3:,.1f}", f"{percentiles[98] * 1e3:,.1f}", f"{len(seconds):,}"]


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
