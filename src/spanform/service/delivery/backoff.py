"""How long to pause between attempts."""

import math
import random

from spanform.config.exporters import Retry


def pause_after(failures: int, retry: Retry) -> float:
    """Seconds after that many failures in a row."""
    try:
        interval = retry.initial_interval * retry.multiplier ** (failures - 1)
    except OverflowError:  # a long outage
        interval = math.inf
    return min(interval, retry.max_interval) * (1 + random.uniform(-1, 1) * retry.randomization_factor)
