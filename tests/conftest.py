import gc

from hypothesis import HealthCheck, settings

from spanform.service.workers.cpus import usable_cpus

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

gc.set_threshold(100_000)  # as in a worker: spans make many objects and hardly any cycles


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since tests of timeouts only wait. Each collects all tests, hence the cap."""
    return min(usable_cpus() + 1, 8)
