"""What processes have used, as Linux counts it."""

import re
from pathlib import Path

import psutil


def family(pid: int) -> list[psutil.Process]:
    """The process, then all its descendants."""
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


def cpu_seconds(process: psutil.Process) -> float:
    times = process.cpu_times()
    return times.user + times.system


def peak_memory(pid: int | str) -> int:
    """The most bytes that were ever resident, shared libraries included."""
    return int(re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())[1]) * 1024
