"""The workloads, as serialized trace requests. To profile with one: `workload("genai").request(0)`."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from benchmarks.agents import AT_ONCE, TURNS, agents
from benchmarks.spans import STAMP, Sent, captures, histories, http_and_database

BATCH = 512


class Workload:
    """Any number of requests. Ids and message text never repeat; token counts do, once the pool is used up."""

    def __init__(self, spans: Iterator[Sent], batch: int, pool: int) -> None:
        self.batch = batch
        self._pool = [_serialize(itertools.islice(spans, batch)) for _ in range(pool)]

    def request(self, number: int) -> bytes:
        cycle, index = divmod(number, len(self._pool))
        return self._pool[index].replace(STAMP.encode(), b"%04x" % cycle)


def _genai() -> Iterator[Sent]:
    return captures("openinference|openllmetry")


def _mixed() -> Iterator[Sent]:
    plain = http_and_database()
    for span in _genai():
        yield span
        yield from itertools.islice(plain, 9)


WORKLOADS: dict[str, Callable[[], Workload]] = {
    "plain": lambda: Workload(http_and_database(), BATCH, pool=8),
    "mixed": lambda: Workload(_mixed(), BATCH, pool=32),
    "genai": lambda: Workload(_genai(), BATCH, pool=16),
    "corpus": lambda: Workload(captures(""), BATCH, pool=16),
    "long": lambda: Workload(histories(100), BATCH, pool=2),
    "agent": lambda: Workload(agents(), batch=2 * AT_ONCE, pool=TURNS // 2),
    "single": lambda: Workload(_genai(), batch=1, pool=8192),
}


@functools.cache
def workload(name: str) -> Workload:
    return WORKLOADS[name]()


def _serialize(spans: Iterable[Sent]) -> bytes:
    """One request, grouped by resource and scope as an SDK does it."""
    request = ExportTraceServiceRequest()
    resources, scopes = {}, {}
    for resource, scope, span in spans:
        resource_key = resource.SerializeToString()
        if resource_key not in resources:
            resources[resource_key] = request.resource_spans.add(resource=resource)
        scope_key = (resource_key, scope.SerializeToString())
        if scope_key not in scopes:
            scopes[scope_key] = resources[resource_key].scope_spans.add(scope=scope)
        scopes[scope_key].spans.append(span)
    return request.SerializeToString()
