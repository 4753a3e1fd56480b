"""A function mapped over a long stream on every core, in order and with little of the stream in memory."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import islice
from typing import Final, TypeVar

_Job = TypeVar("_Job")
_Done = TypeVar("_Done")

_JOBS_DONE_HERE: Final = 4  # a short stream ends sooner than processes start


def map_in_processes(function: Callable[[_Job], _Done], jobs: Iterable[_Job], processes: int) -> Iterator[_Done]:
    jobs = iter(jobs)
    yield from map(function, islice(jobs, _JOBS_DONE_HERE if processes > 1 else None))
    if processes > 1:
        with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _follow_parent) as pool:
            running: deque[Future[_Done]] = deque()
            for job in jobs:
                running.append(pool.submit(function, job))
                if len(running) > 2 * processes:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()


def collect_garbage_rarely() -> None:
    """Reading spans makes many objects and hardly any cycles."""
    gc.set_threshold(50_000)


def _follow_parent() -> None:
    """The parent handles Ctrl-C, and a pool's process would wait for ever after the parent is killed."""
    collect_garbage_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
