"""A worker's part of the doctor."""

import time
from typing import Final

from spanform.doctor.examine import examine
from spanform.doctor.symptoms import Symptom
from spanform.pipeline import NormalizedRequest

_ORDINARY_SPANS_PER_SECOND: Final = 1000
_MOST_SPANS: Final = 10_000  # in one request, since the search takes 3 kB of memory for each


class Examiner:
    """Ordinary spans pass through so fast that under load only some are searched for unknown calls."""

    def __init__(self) -> None:
        self._busy_until = 0.0

    def __call__(self, request: NormalizedRequest) -> list[Symptom]:
        now = time.monotonic()
        has_time = self._busy_until <= now + 1 and request.span_count <= _MOST_SPANS
        if has_time:
            ordinary = request.span_count - len(request.spans)
            self._busy_until = max(self._busy_until, now) + ordinary / _ORDINARY_SPANS_PER_SECOND
        return examine(request, ordinary_spans=has_time)
