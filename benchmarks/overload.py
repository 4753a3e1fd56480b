"""Memory at ten times the sustainable load: `python -m benchmarks.overload`. Exits 1 if the cap is passed.

Each case starts the service with two workers and the default limits, finds the rate that it sustains, and then
offers ten times that rate without waiting for answers.
"""

import argparse
import asyncio
import gzip
import sys
import threading
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import NamedTuple

import aiohttp
import grpc

from benchmarks.resources import family, peak_memory
from benchmarks.transport import method, serve
from benchmarks.workloads import workload
from tests.support.service import Service, free_port

CAP_MB = 500
FACTOR = 10
TIMEOUT = 10  # an SDK's

Send = Callable[[], Awaitable[str]]  # gives `accepted`, `refused`, `timed out`, or the permanent error


class Case(NamedTuple):
    workload: str
    transport: str
    batches: int = 1  # in one request
    backend: str = "fast"

    def __str__(self) -> str:
        return f"{self.workload}, {self.transport}, backend {self.backend}"


# Where the service is as quick as the sender, only a slow backend lets two cores offer ten times the load.
CASES = (
    Case("single", "gRPC", backend="slow"),
    Case("mixed", "gRPC", backend="slow"),
    Case("genai", "gRPC"),
    Case("genai", "HTTP with gzip"),
    Case("plain", "gRPC", batches=64, backend="slow"),
    Case("mixed", "gRPC", backend="down"),
)


@asynccontextmanager
async def over_grpc(service: Service, payload: bytes) -> AsyncIterator[Send]:
    outcomes = {grpc.StatusCode.UNAVAILABLE: "refused", grpc.StatusCode.DEADLINE_EXCEEDED: "timed out"}
    outcomes[grpc.StatusCode.CANCELLED] = "refused"  # gRPC's own answer when too many calls are pending

    async def send() -> str:
        try:
            await export(payload, timeout=TIMEOUT)
        except grpc.RpcError as error:
            return outcomes.get(error.code(), error.code().name)
        return "accepted"

    async with grpc.aio.insecure_channel(service.grpc) as channel:
        export = channel.unary_unary(method("traces"))
        yield send


@asynccontextmanager
async def over_http(service: Service, payload: bytes) -> AsyncIterator[Send]:
    body, headers = gzip.compress(payload), {"Content-Type": "application/x-protobuf", "Content-Encoding": "gzip"}

    async def send() -> str:
        try:
            async with session.post(f"http://{service.http}/v1/traces", data=body, headers=headers) as response:
                return {200: "accepted", 503: "refused"}.get(response.status, f"HTTP {response.status}")
        except TimeoutError:
            return "timed out"

    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout(TIMEOUT)) as session:
        yield send


async def sustainable_rate(send: Send, seconds: float) -> float:
    async def keep_sending() -> int:
        accepted = 0
        while time.monotonic() < start + seconds:
            accepted += await send() == "accepted"
        return accepted

    await asyncio.gather(send(), send())  # warms both workers
    start = time.monotonic()
    return sum(await asyncio.gather(*(keep_sending() for _ in range(3)))) / (time.monotonic() - start)


async def offer(send: Send, rate: float, seconds: float) -> Counter[str]:
    """As many requests as are due, or as this process can start in that time."""
    start, calls = time.monotonic(), []
    while (elapsed := time.monotonic() - start) < seconds:
        due = min(int(elapsed * rate) - len(calls), 100)
        calls += [asyncio.ensure_future(send()) for _ in range(due)]
        await asyncio.sleep(0.002)
    return Counter(await asyncio.gather(*calls))


async def run(case: Case, seconds: float) -> bool:
    payload = b"".join(workload(case.workload).request(number) for number in range(case.batches))
    connect = over_grpc if case.transport == "gRPC" else over_http
    address, turn = f"127.0.0.1:{free_port()}", threading.Lock()

    def receive(request: bytes) -> bytes:
        if case.backend == "slow":
            with turn:
                time.sleep(0.02 + len(request) / 20e6)  # 50 requests or 20 MB a second
        return b""

    backend = serve(address, {"traces": receive})
    with Service("--to", f"grpc://{address}", "--workers", "2", installed=True) as service:
        async with connect(service, payload) as send:
            rate = await sustainable_rate(send, seconds / 4)
            if case.backend == "down":
                backend.stop(None).wait()
            outcomes = await offer(send, FACTOR * rate, seconds)
        megabytes = sum(peak_memory(process.pid) for process in family(service.process.pid)) / 1e6
        is_ready = service.get("/readyz").status == 200
    backend.stop(None).wait()
    offered = outcomes.total() / seconds / rate
    answers = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
    print(
        f"| {case} | {len(payload) / 1000:,.0f} kB | {rate:,.1f}/s | {offered:.1f}x | {answers} | {megabytes:.0f} MB |"
    )
    return (
        megabytes < CAP_MB
        and offered > 0.9 * FACTOR
        and is_ready
        and outcomes.keys() <= {"accepted", "refused", "timed out"}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="of overload in each case")
    seconds = parser.parse_args().seconds
    print("| Case | Request | Sustainable | Offered | Answers | Peak memory |\n|---|---|---|---|---|---|")
    passed = all([asyncio.run(run(case, seconds)) for case in CASES])  # noqa: C419 - every case runs
    verdict = "held" if passed else "did NOT hold"
    print(f"\nThe cap of {CAP_MB} MB, at {FACTOR} times the load and with no permanent error, {verdict}.")
    sys.exit(not passed)


if __name__ == "__main__":
    main()
