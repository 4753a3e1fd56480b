"""Workers that are supervised one by one: each has one job at a time, and losing one costs only that job."""

import asyncio
import pickle
import socket
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable
from typing import Any, Final, NamedTuple, ParamSpec, TypeVar, cast

from spanform.service import log
from spanform.service.failure import Failure
from spanform.service.metrics import Metrics
from spanform.service.workers.frames import HEADER, frame

_COMMAND: Final = (sys.executable, "-P", "-m", "spanform.service.workers")  # -P: nothing from the current directory
_RESTART_PAUSE: Final = 1.0  # after a worker that never became ready
_SOCKET_BUFFER: Final = 4 * 1024 * 1024  # a batch crosses in one write, where the kernel allows it

P = ParamSpec("P")
T = TypeVar("T")
Arguments = Callable[[], tuple[object, ...]]  # asked for when the job starts, which may be long after it was submitted


class _Job(NamedTuple):
    function: Callable[..., object] | None  # None is the resident function
    arguments: Arguments
    result: asyncio.Future[Any]
    on_loss: Callable[[], None] | None
    since: float
    resident: Callable[..., object] | None  # None leaves the worker's as it is
    answer: Callable[..., object] | None  # to the job's questions


class WorkerPool:
    """A job's future gives its result, or a Failure: its own, or `worker_lost`."""

    def __init__(self, size: int, timeout: float, metrics: Metrics) -> None:
        self.timeout = timeout
        self.size = size
        self._metrics = metrics
        self._loop = asyncio.get_running_loop()
        self._workers: set[_Worker] = set()
        self._idle: list[_Worker] = []
        self._waiting: deque[_Job] = deque()
        self._connecting: set[asyncio.Task[None]] = set()
        self._started = self._loop.create_future()
        self._closed = False
        metrics.workers.set_function(lambda: sum(worker.ready for worker in self._workers))
        metrics.workers_busy.set_function(lambda: sum(worker.job is not None for worker in self._workers))

    async def start(self, resident: Callable[..., object]) -> None:
        """Returns when all workers are ready. Each gets `resident` once, to run the jobs that name no function."""
        self.resident = resident
        self.setup = frame((resident, self.timeout))
        for _ in range(self.size):
            self._spawn()
        await self._started

    def close(self) -> None:
        self._closed = True
        for worker in self._workers:
            worker.kill()

    def call(self, function: Callable[P, T], *args: P.args, **_: P.kwargs) -> asyncio.Future[T]:
        """Run a module-level function with positional arguments."""
        return self.submit(function, lambda: args, None)

    def submit(
        self,
        function: Callable[..., object] | None,
        arguments: Arguments,
        on_loss: Callable[[], None] | None,
        resident: Callable[..., object] | None = None,
        answer: Callable[..., object] | None = None,
    ) -> asyncio.Future[Any]:
        """`on_loss` is called if the job costs a worker, even when nobody waits for it any more.

        A `resident` takes the place of the worker's, and is sent along only if the worker has another one.
        `answer` is what the job calls through `front.ask`. A job that nobody waits for any more gets None.
        """
        job = _Job(function, arguments, self._loop.create_future(), on_loss, time.monotonic(), resident, answer)
        if self._idle:
            self._idle.pop().run(job)  # the last one to finish has the warmest caches
        else:
            self._drop_abandoned()
            self._waiting.append(job)
        return job.result

    @property
    def backlog(self) -> float:
        """Seconds for which the oldest job has waited for a worker."""
        self._drop_abandoned()
        return time.monotonic() - self._waiting[0].since if self._waiting else 0.0

    def on_free(self, worker: "_Worker") -> None:
        self._drop_abandoned()
        if self._waiting:
            worker.run(self._waiting.popleft())
        else:
            self._idle.append(worker)
        if not self._started.done() and len(self._idle) == self.size:
            self._started.set_result(None)

    def on_lost(self, worker: "_Worker", cause: str) -> None:
        self._workers.discard(worker)
        if worker in self._idle:
            self._idle.remove(worker)
        if self._closed:
            return
        if not self._started.done():
            self._started.set_exception(Failure("worker_lost", "a worker process could not start"))
            return
        self._metrics.worker_restarts.labels(cause).inc()
        log.warning("worker replaced", reason=cause, pid=worker.process.pid, status=worker.process.returncode)
        self._loop.call_later(0 if worker.ready else _RESTART_PAUSE, self._spawn)

    def _drop_abandoned(self) -> None:
        while self._waiting and self._waiting[0].result.cancelled():
            self._waiting.popleft()

    def _spawn(self) -> None:
        if not self._closed:
            task = self._loop.create_task(self._connect())
            self._connecting.add(task)
            task.add_done_callback(self._connecting.discard)

    async def _connect(self) -> None:
        try:
            ours, theirs = socket.socketpair()
            with theirs:
                for end in (ours, theirs):
                    end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BUFFER)
                # In a session of its own, Ctrl-C does not reach a worker that the drain still needs.
                worker = _Worker(self, subprocess.Popen(_COMMAND, stdin=theirs.fileno(), start_new_session=True))
        except OSError as error:
            log.warning("cannot start a worker", error=error.strerror)
            self._loop.call_later(_RESTART_PAUSE, self._spawn)
            return
        self._workers.add(worker)
        await self._loop.create_unix_connection(lambda: worker, sock=ours)


class _Worker(asyncio.Protocol):
    """The front process's end of one worker. Callbacks, not tasks: the next job leaves as soon as a reply is in."""

    def __init__(self, pool: WorkerPool, process: subprocess.Popen[bytes]) -> None:
        self.process = process
        self.ready = False
        self.job: _Job | None = None
        self._pool = pool
        self._resident = pool.resident
        self._reply = bytearray()
        self._deadline: asyncio.TimerHandle | None = None
        self._cause = "died"

    def run(self, job: _Job) -> None:
        self.job = job
        self._deadline = asyncio.get_running_loop().call_later(self._pool.timeout, self._time_out)
        replacement = None if job.resident is self._resident else job.resident
        self._resident = replacement or self._resident
        self._transport.writelines(frame((replacement, job.function, job.arguments())))

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.writelines(self._pool.setup)

    def data_received(self, data: bytes) -> None:
        self._reply += data
        if len(self._reply) < HEADER.size:
            return
        length, is_question = HEADER.unpack_from(self._reply)
        if len(self._reply) < HEADER.size + length:
            return
        reply, self._reply = memoryview(self._reply)[HEADER.size :], bytearray()
        if is_question:
            answer = self.job.answer if self.job and not self.job.result.done() else None
            self._transport.writelines(frame(answer(*pickle.loads(reply)) if answer else None))
            return
        job = self._take_job()
        self.ready = True
        self._pool.on_free(self)
        if job:
            _finish(job, pickle.loads(reply))

    def connection_lost(self, exc: Exception | None) -> None:
        self.kill()
        self._pool.on_lost(self, self._cause)
        if job := self._take_job():
            _finish(job, Failure("worker_lost", f"a worker {self._cause}"))

    def _time_out(self) -> None:
        self._cause = "hung"
        self._transport.abort()

    def _take_job(self) -> _Job | None:
        if self._deadline:
            self._deadline.cancel()
        job, self.job = self.job, None
        return job


def _finish(job: _Job, reply: object) -> None:
    if isinstance(reply, Failure) and reply.reason == "worker_lost":
        log.warning("job lost", error=reply.message)
        if job.on_loss:
            job.on_loss()
    if job.result.cancelled():
        return
    if isinstance(reply, Failure):
        job.result.set_exception(reply)
    else:
        job.result.set_result(reply)
