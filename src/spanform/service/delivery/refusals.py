"""What the sender hears when a backend has turned a request down and nobody else has taken it."""

import time
from collections import OrderedDict
from typing import Final

from spanform.service.exporters.base import Batch, Rejection
from spanform.service.failure import Failure

_PATIENCE: Final = 600.0
_MOST_REMEMBERED: Final = 4096


class Refusals:
    """A sender discards a request on a permanent error, so it hears one only if keeping the request cannot help."""

    def __init__(self) -> None:
        self._first_rejected: OrderedDict[int, float] = OrderedDict()  # by the hash of the body
        self._path_is_wrong = False

    def note_answer_to_spans(self, rejections: list[Rejection]) -> None:
        self._path_is_wrong = bool(rejections) and rejections[0].reason == "unsupported"

    def is_final(self, failure: Failure, batch: Batch) -> bool:
        match failure.reason:
            case "unauthenticated" | "forbidden":
                return bool(batch.headers)  # then the key or the tenant is the sender's to put right
            case "unsupported":  # many LLM backends take nothing but traces
                return batch.signal != "traces" and not self._path_is_wrong
            case "rejected":  # perhaps of this request alone, which must not block its sender for ever
                return self._rejected_for(batch) >= _PATIENCE
        return failure.permanent

    def _rejected_for(self, batch: Batch) -> float:
        now, key = time.monotonic(), hash(batch.body)
        first = self._first_rejected[key] = self._first_rejected.pop(key, now)
        if len(self._first_rejected) > _MOST_REMEMBERED:
            self._first_rejected.popitem(last=False)
        return now - first
