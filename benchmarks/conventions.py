"""What a second exporter with another convention adds to the core's time."""

import statistics
import time

from benchmarks.workloads import Workload
from spanform.memo import remembering
from spanform.names import ALL_CONVENTIONS, Convention
from spanform.pipeline import process
from spanform.policy import Policy
from spanform.service.memory import collecting_afterwards
from spanform.settings import CoreSettings

BACKENDS = ALL_CONVENTIONS[1:]
_REQUESTS_PER_ROUND = 4


def added_by(convention: Convention, workload: Workload, rounds: int) -> float:
    """The median share by which the time grows. The two take turns on each request, as the machine's speed varies."""
    alone, both = [Policy()], [Policy(), Policy(conventions=(convention,))]
    requests = map(workload.request, range((rounds + 1) * _REQUESTS_PER_ROUND))
    ratios = [_cpu_seconds(request, both) / _cpu_seconds(request, alone) for request in requests]
    return statistics.median(ratios[_REQUESTS_PER_ROUND:]) - 1  # the first round warms up


def _cpu_seconds(request: bytes, policies: list[Policy]) -> float:
    start = time.thread_time()
    tenant = b"%d" % len(policies)  # so that neither gains from the other's work
    with remembering(tenant), collecting_afterwards():
        process("traces", request, CoreSettings(), policies, {})
    return time.thread_time() - start
