import gc

from hypothesis import HealthCheck, settings

from spanform.service.memory import settle_memory
from spanform.service.workers.cpus import usable_cpus

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """As in a worker, since most tests do a worker's job."""
    settle_memory(16 * 1024 * 1024)
    gc.set_threshold(100_000)


def pytest_xdist_auto_num_workers():
    """Two more than there are cores, since tests of timeouts only wait. Each collects all tests, hence the cap."""
    return min(usable_cpus() + 2, 8)
