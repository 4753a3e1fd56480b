"""Both ends of a contender: what sends to it, and what it sends to."""

import itertools
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor

import grpc

from benchmarks.spans import TRACE_ID_PREFIX
from benchmarks.transport import connect, method, serve
from benchmarks.workloads import Workload

IN_FLIGHT = 4
BYTES_IN_FLIGHT = 32 * 1024 * 1024  # beyond this, spanform's default is to refuse
_SPAN_START = b"\x0a\x10" + TRACE_ID_PREFIX  # field 1, 16 bytes long


class Sink:
    """Counts the spans of the benchmark's workloads, and keeps the latest trace requests."""

    def __init__(self, address: str, keep: int | None = 2 * IN_FLIGHT) -> None:
        self.address = address
        self.spans = 0
        self.latest: deque[bytes] = deque(maxlen=keep)
        self._lock = threading.Lock()
        self._server = serve(address, {"traces": self._receive, "logs": lambda _: b""})

    def close(self) -> None:
        self._server.stop(None).wait()

    def _receive(self, payload: bytes) -> bytes:
        with self._lock:
            self.spans += payload.count(_SPAN_START)
            self.latest.append(payload)
        return b""


class Sender:
    """Sends a workload's requests in order, over one connection. A refusal ends the benchmark."""

    def __init__(self, address: str, workload: Workload) -> None:
        self.sent = 0
        self._workload = workload
        self._in_flight = min(IN_FLIGHT, BYTES_IN_FLIGHT // len(workload.request(0)))
        self._channel = connect(address)
        grpc.channel_ready_future(self._channel).result(timeout=60)
        self._export = self._channel.unary_unary(method("traces"))

    def close(self) -> None:
        self._channel.close()

    def saturate(self, seconds: float) -> int:
        """Keep several requests under way for that long, and return how many were sent."""
        numbers, end = itertools.count(self.sent), time.perf_counter() + seconds

        def keep_sending(_: int) -> int:
            count = 0
            while not count or time.perf_counter() < end:
                self._export(self._workload.request(next(numbers)), timeout=120)
                count += 1
            return count

        with ThreadPoolExecutor(self._in_flight) as threads:
            count = sum(threads.map(keep_sending, range(self._in_flight)))
        self.sent += count
        return count

    def pace(self, rate: float, seconds: float) -> list[float]:
        """Send `rate` requests a second, and return each one's latency.

        Latency counts from when a request was due, so a stall is charged to every request that it holds up.
        """
        count, start = max(2, round(rate * seconds)), time.perf_counter() + 0.1

        def send(index: int) -> float:
            payload, due = self._workload.request(self.sent + index), start + index / rate
            time.sleep(max(0, due - time.perf_counter()))
            self._export(payload, timeout=120)
            return time.perf_counter() - due

        with ThreadPoolExecutor(self._in_flight) as threads:
            latencies = list(threads.map(send, range(count)))
        self.sent += count
        return latencies
