"""A worker process: runs the jobs that arrive on standard input, which is a socket, until the front process goes."""

import gc
import math
import pickle
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, BinaryIO

from spanform.service.failure import Failure
from spanform.service.log import describe
from spanform.service.memory import settle_memory
from spanform.service.workers.frames import LENGTH, frame


def main() -> None:
    for number in (signal.SIGTERM, signal.SIGHUP):  # a supervisor may signal every process; the front one acts
        signal.signal(number, signal.SIG_IGN)
    front = socket.socket(fileno=sys.stdin.fileno())
    with suppress(EOFError, ConnectionError, pickle.UnpicklingError), front.makefile("rb") as incoming:
        resident, timeout = _receive(incoming)
        settle_memory(16 * 1024 * 1024)
        gc.set_threshold(100_000)  # a request makes many objects and hardly any cycles
        _send(front, None)
        while True:
            replacement, function, args = _receive(incoming)
            resident = replacement or resident
            _send(front, _run(function or resident, timeout, args))
            del args  # or the request would stay in memory beside the next one


def _receive(incoming: BinaryIO) -> Any:
    incoming.read(LENGTH.size)  # a blocking reader has no use for it
    return pickle.load(incoming)


def _send(front: socket.socket, message: object) -> None:
    front.sendall(b"".join(frame(message)))


def _run(function: Callable[..., object], timeout: float, args: Any) -> object:
    signal.alarm(math.ceil(timeout) + 5)  # ends a stuck worker if no front process is left to do so
    try:
        return function(*args)
    except Failure as failure:
        return failure
    except Exception as error:
        return Failure("worker_lost", f"a worker failed with {describe(error)}")
    finally:
        signal.alarm(0)


if __name__ == "__main__":
    main()
