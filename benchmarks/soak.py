"""Send spans through two disk queues whose backends fail in every known way in turn, with restarts, and lose none.

A quick look: python -m benchmarks.soak --spans 20000
"""

import argparse
import base64
import itertools
import os
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # it would report each process that is started

from grpc import StatusCode

from tests.support.backend import Received
from tests.support.delivery import chat_of, ids_in
from tests.support.service import Backend, Reply, Service, request_of, wait_until

BATCH = 250
SENDERS = 3
TENANTS = ("red", "blue")
SIZE_LIMIT = 1_000_000  # of the backends
PATIENCE = 300  # seconds for any one step
IMAGE = {"type": "blob", "modality": "image", "mime_type": "image/png"}

Answer = Callable[[Received], Reply | None]


def is_http(received: Received) -> bool:
    return ":path" in received.headers


def always(code: StatusCode, status: int, **more: object) -> Answer:
    return lambda _: Reply(code, status, **more)


def sign_in_page(received: Received) -> Reply:
    return Reply.sign_in_page() if is_http(received) else Reply(StatusCode.UNKNOWN)


def large_error_page(received: Received) -> Reply:
    return Reply(status=503, body=b"x" * 5_000_000) if is_http(received) else Reply.unavailable()


def some_requests_fail(received: Received) -> Reply | None:
    return Reply(StatusCode.INTERNAL, 500) if ids_in(received.request)[0] // BATCH % 3 == 0 else None


def one_tenant_waits(received: Received) -> Reply | None:
    return Reply.unavailable(3600) if received.headers["x-tenant"] == TENANTS[0] else None


def small_requests_only(received: Received) -> Reply | None:
    too_large = Reply(StatusCode.RESOURCE_EXHAUSTED, 413, body=b"received message larger than max")
    return too_large if len(ids_in(received.request)) > BATCH // 3 else None


def too_slow(_: Received) -> Reply:
    time.sleep(2.5)
    return Reply.unavailable()


def kill(service: Service, _: Path) -> None:
    service.kill()
    service.start()


def restart(service: Service, _: Path) -> None:
    if service.stop() != 0:
        sys.exit("the service did not stop cleanly")
    service.start()


def delete_the_files(service: Service, directory: Path) -> None:
    for path in list(directory.iterdir()):
        path.unlink()
    wait_until(lambda: service.metric("spanform_queue_repairs_total", reason="deleted") >= 2, PATIENCE)
    kill(service, directory)


def zero_the_headers(service: Service, directory: Path) -> None:
    """A page with requests on it would take them along, so the page is the one that all the others hang on."""
    service.kill()
    for path in directory.glob("*.sqlite"):
        with path.open("r+b") as file:
            file.write(bytes(4096))
    service.start()


class Phase(NamedTuple):
    name: str
    answer: Answer | None  # None is a backend that is not listening
    then: Callable[[Service, Path], None] | None = None  # done while the queues are full and the backends still fail


PHASES = (
    Phase("401, kill -9", always(StatusCode.UNAUTHENTICATED, 401), kill),
    Phase("403", always(StatusCode.PERMISSION_DENIED, 403)),
    Phase("404, SIGTERM", always(StatusCode.UNIMPLEMENTED, 404), restart),
    Phase("500, files deleted", always(StatusCode.INTERNAL, 500), delete_the_files),
    Phase("307", always(StatusCode.FAILED_PRECONDITION, 307, headers={"Location": "/elsewhere"})),
    Phase("408, a page zeroed", always(StatusCode.DEADLINE_EXCEEDED, 408), zero_the_headers),
    Phase("507, bare RESOURCE_EXHAUSTED", always(StatusCode.RESOURCE_EXHAUSTED, 507)),
    Phase("522", always(StatusCode.NOT_FOUND, 522)),
    Phase("503 with a large body", large_error_page),
    Phase("a sign-in page", sign_in_page),
    Phase("some requests always get 500, kill -9", some_requests_fail, kill),
    Phase("one tenant is told to wait an hour, SIGTERM", one_tenant_waits),
    Phase("a size limit", small_requests_only),
    Phase("slower than the timeout", too_slow),
    Phase("not listening, kill -9", None, kill),
)


class FailingBackend(Backend):
    """Remembers only how often each span has arrived."""

    def __init__(self, spans: int) -> None:
        self.arrivals = bytearray(spans + 1)
        self.answer: Answer = lambda _: None
        self.refusals = 0
        self._lock = threading.Lock()
        super().__init__(self._count, max_size=SIZE_LIMIT)

    def _count(self, received: Received) -> Reply | None:
        reply = self.answer(received)
        with self._lock:
            self.attempts.clear()
            self.accepted.clear()
            self.refusals += reply is not None
            for id_ in () if reply else ids_in(received.request):
                self.arrivals[id_] = min(self.arrivals[id_] + 1, 255)
        return reply


def request_from(first: int, count: int, with_image: bool) -> bytes:
    """Every tenth span is a model call. The first of them may have a picture that no backend takes."""
    calls = count // 10
    image = [IMAGE | {"content": base64.b64encode(os.urandom(3_000_000)).decode()}] if with_image else []
    request = request_of(count - calls, first)
    for number, id_ in enumerate(range(first + count - calls, first + count)):
        chat = chat_of(f"Question {id_}. " * 20, *(() if number else image), first=id_)
        request.resource_spans[0].scope_spans[0].spans.extend(chat.resource_spans[0].scope_spans[0].spans)
    return request.SerializeToString()


def send(service: Service, first: int, count: int, with_image: bool) -> None:
    """Returns once the request is acknowledged."""
    payload, headers = request_from(first, count, with_image), {"x-tenant": TENANTS[first // BATCH % 2]}
    wait_until(lambda: service.post(payload, headers=headers).status == 200, PATIENCE)


def run_phase(phase: Phase, firsts: range, service: Service, backends: list[FailingBackend], directory: Path) -> None:
    for backend in backends:
        backend.refusals = 0
        if phase.answer:
            backend.answer = phase.answer
        else:
            backend.stop()
    with ThreadPoolExecutor(SENDERS) as senders:
        list(senders.map(lambda f: send(service, f, min(BATCH, firsts.stop - f), f == firsts.start), firsts))
    if phase.answer:  # or the phase would prove nothing
        wait_until(lambda: all(backend.refusals for backend in backends), PATIENCE)
    if phase.then:
        phase.then(service, directory)
    for backend in backends:
        backend.answer = lambda _: None
        if not phase.answer:
            backend.start()
    if phase.answer is one_tenant_waits:  # only a restart ends the hour
        restart(service, directory)
    wait_until(lambda: service.metric("spanform_queue_requests") == 0, PATIENCE)


def soak(spans: int) -> dict[str, Counter[int]]:
    """For each exporter, the number of spans by how often they arrived."""
    with TemporaryDirectory() as directory, FailingBackend(spans) as http, FailingBackend(spans) as grpc:
        common = {
            "sending_queue": {"directory": directory},
            "forward_headers": ["x-tenant"],
            "timeout": "2s",
            "retry_on_failure": {"max_interval": "500ms"},
        }
        exporters = {
            "otlp_http": {"endpoint": http.http_url, **common},
            "otlp_grpc": {"endpoint": grpc.grpc_url, **common},
        }
        with Service(config={"exporters": exporters}, installed=True) as service:
            edges = [1 + spans * number // len(PHASES) for number in range(len(PHASES) + 1)]
            for phase, (start, stop) in zip(PHASES, itertools.pairwise(edges), strict=True):
                run_phase(phase, range(start, stop, BATCH), service, [http, grpc], Path(directory))
                print(f"{stop - 1:>9,} spans: {phase.name}", file=sys.stderr)
        return {"otlp_http": Counter(http.arrivals[1:]), "otlp_grpc": Counter(grpc.arrivals[1:])}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak", description=__doc__)
    parser.add_argument("--spans", type=int, default=1_000_000, help="over all phases (default: a million)")
    spans, least = parser.parse_args().spans, 3 * BATCH * len(PHASES)
    if spans < least:
        parser.error(f"--spans must be at least {least}, so that every fault finds a request")
    started = time.monotonic()
    results = soak(spans)
    print(f"Soak: {spans:,} spans through {len(PHASES)} faults in {time.monotonic() - started:.0f} s.")
    for exporter, counts in results.items():
        print(f"{exporter}: {counts[0]:,} lost, {spans - counts[0] - counts[1]:,} arrived more than once")
    if any(counts[0] for counts in results.values()):
        sys.exit("acknowledged spans were lost")


if __name__ == "__main__":
    main()
