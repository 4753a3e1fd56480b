"""How much time a request has."""

import math
import time
from typing import Final, NamedTuple, Self

# HTTP carries no deadline, and SDKs give up after 10 s. The last attempt starts after 4 s at the latest, and has 5.
_RETRYING: Final = 4.0
_LAST_ATTEMPT: Final = 5.0
_MAX_WAIT: Final = 5.0
_USUAL_TIMEOUT: Final = 30.0


class Deadline(NamedTuple):
    """Times on the monotonic clock."""

    answer_by: float = math.inf  # an attempt is cut short here
    retry_until: float = math.inf  # none starts after this
    presumed: bool = False  # a sender waits, but has not said for how long

    @classmethod
    def of_sender(cls, timeout: float | None) -> Self:
        """Early enough for our answer, with its retry delay, to arrive before the sender gives up."""
        now = time.monotonic()
        if timeout is None:
            return cls(math.inf, now + _RETRYING, presumed=True)
        end = now + timeout - min(timeout / 10, 0.5)
        return cls(end, end)

    @property
    def time_for_waiting(self) -> float:
        """A request that spends longer in a line is likely to be worked on after its sender has left."""
        return min((self.answer_by - time.monotonic()) / 2, _MAX_WAIT)

    def time_for_attempt(self, configured: float | None) -> float:
        """A `timeout` that the user has set outranks what we presume of a sender, but not what a sender says."""
        now = time.monotonic()
        if self.presumed and not configured:
            return max(self.retry_until - now, 0) + _LAST_ATTEMPT
        return min(configured or _USUAL_TIMEOUT, self.answer_by - now)
