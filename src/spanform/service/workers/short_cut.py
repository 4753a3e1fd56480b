"""A request of a span or two is less work than handing it to a worker, so the front process does that itself."""

import time
from typing import Final

from spanform.reading.awaited import AwaitedLogs, Lacking
from spanform.reading.logs import JoinedLogs
from spanform.service.accounting.booking import Booking, FrontLedger
from spanform.service.failure import Failure
from spanform.service.workers.job import Body, Prepared, Preparer

_SHARE: Final = 0.6  # of the event loop's time. Beyond it, small requests go to the workers too
_BURST: Final = 0.05  # seconds


class ShortCut:
    def __init__(self, max_size: int) -> None:
        self._max_size = max_size
        self._free_at = 0.0  # when the time that it has taken will have been made up for

    def prepare(
        self, preparer: Preparer, body: Body, logs: JoinedLogs, awaited: AwaitedLogs | None, booking: Booking
    ) -> Prepared | Lacking | None:
        """None if it is for a worker. Raises Failure."""
        size = len(body.data) + sum(len(record) for records in logs.values() for record in records)
        started = time.monotonic()
        if size >= self._max_size or body.encoding.compression != "none" or self._free_at > started + _BURST:
            return None
        try:
            return preparer.prepare(body, logs, awaited, FrontLedger(booking.answer))
        except Failure:
            raise
        except Exception:  # a worker will fail in the same way, and there that is dealt with
            return None
        finally:
            self._free_at = max(self._free_at, started) + (time.monotonic() - started) / _SHARE
