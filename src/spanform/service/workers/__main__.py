"""A worker process: runs the jobs that arrive on standard input, which is a socket, until the front process goes."""

import math
import pickle
import signal
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from spanform.diagnosis import describe
from spanform.service.failure import Failure
from spanform.service.memory import collecting_afterwards, settle_memory
from spanform.service.workers import front


def main() -> None:
    for number in (signal.SIGTERM, signal.SIGHUP):  # a supervisor may signal every process; the front one acts
        signal.signal(number, signal.SIG_IGN)
    with suppress(EOFError, ConnectionError, pickle.UnpicklingError):
        resident, timeout = front.receive()
        settle_memory(16 * 1024 * 1024)
        front.send(None)
        while True:
            replacement, function, args = front.receive()
            resident = replacement or resident
            front.send(_run(function or resident, timeout, args))
            del args  # or the request would stay in memory beside the next one


def _run(function: Callable[..., object], timeout: float, args: Any) -> object:
    signal.alarm(math.ceil(timeout) + 5)  # ends a stuck worker if no front process is left to do so
    try:
        with collecting_afterwards():
            return function(*args)
    except Failure as failure:
        return failure
    except Exception as error:
        return Failure("worker_lost", f"a worker failed with {describe(error)}")
    finally:
        signal.alarm(0)


if __name__ == "__main__":
    main()
