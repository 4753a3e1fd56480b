"""The figures that need no server: the core function against the floor, long histories, and start-up."""

import gc
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from benchmarks.floor import floor
from benchmarks.resources import peak_memory
from benchmarks.spans import histories
from benchmarks.workloads import Workload
from spanform.ledger.ledger import Ledger
from spanform.memo import remembering
from spanform.pipeline import Processed, process
from spanform.policy import Policy
from spanform.service.memory import collecting_afterwards
from spanform.settings import CoreSettings

_SETTINGS, _POLICIES = CoreSettings(), [Policy()]
_SPANS_PER_ROUND = 2048
_HISTORIES = 32


def enrich(payload: bytes, ledger: Ledger | None = None) -> Processed:
    """What a worker does with a request, under the default configuration."""
    with remembering(), collecting_afterwards():
        return process("traces", payload, _SETTINGS, _POLICIES, {}, ledger)


def against_floor(workload: Workload, rounds: int) -> tuple[float, float, float]:
    """Microseconds per span of the core and of the floor, and their ratio. Each is a median."""
    count = _SPANS_PER_ROUND // workload.batch
    gc.freeze()
    times, functions = [], (partial(enrich, ledger=Ledger()), floor)
    for turn in range(rounds + 1):
        requests = [workload.request(turn * count + index) for index in range(count)]
        times.append([_cpu_seconds(function, requests) / _SPANS_PER_ROUND * 1e6 for function in functions])
    rows = [(ours, least, ours / least) for ours, least in times[1:]]  # the first round warms up
    return tuple(map(statistics.median, zip(*rows, strict=True)))


def history_cost(messages: int, rounds: int) -> tuple[float, float]:
    """Seconds and bytes of peak memory per span with that many messages, measured in a new process."""
    workload = Workload(histories(messages), _HISTORIES, pool=1)
    warm_up = Workload(histories(2), 2, pool=1).request(0)
    with ProcessPoolExecutor(1, get_context("spawn")) as child:
        return child.submit(_measure_history, warm_up, workload, rounds).result()


def help_seconds() -> float:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run([Path(sys.executable).with_name("spanform"), "--help"], stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(7))


def _measure_history(warm_up: bytes, workload: Workload, rounds: int) -> tuple[float, float]:
    enrich(warm_up)
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    before = peak_memory("self")
    seconds = statistics.median(_cpu_seconds(enrich, [workload.request(turn)]) for turn in range(rounds))
    return seconds / _HISTORIES, (peak_memory("self") - before) / _HISTORIES


def _cpu_seconds(function: Callable[[bytes], object], requests: list[bytes]) -> float:
    start = time.thread_time()
    for request in requests:
        function(request)
    return time.thread_time() - start
