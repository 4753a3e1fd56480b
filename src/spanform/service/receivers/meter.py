"""Every request ends here in one outcome, which is counted, timed and, unless it is a success, logged."""

import asyncio
import time
from collections.abc import Awaitable
from typing import TypeVar

from spanform.otlp.signals import Signal
from spanform.service import log
from spanform.service.failure import Failure
from spanform.service.metrics import Metrics

T = TypeVar("T")


class RequestMeter:
    def __init__(self, metrics: Metrics, signal: Signal, transport: str) -> None:
        self._labels = {"signal": signal, "transport": transport}
        self._requests = metrics.requests
        self._accepted = metrics.requests.labels(signal, transport, "accepted")
        self._latency = metrics.latency.labels(signal, transport)

    async def outcome(self, handling: Awaitable[T]) -> T | Failure:
        start = time.monotonic()
        try:
            reply = await handling
        except Failure as failure:
            # A copy, because the traceback would keep the body in memory until the next garbage collection.
            return self.refuse(Failure(*failure.args))
        except Exception as error:  # a fault of ours must not make the sender drop its data
            return self.refuse(Failure("internal", f"spanform failed with {log.describe(error)}"))
        except asyncio.CancelledError:
            self._count("cancelled", "the sender did not wait for the answer")
            raise
        finally:
            self._latency.observe(time.monotonic() - start)
        self._accepted.inc()
        return reply

    def refuse(self, failure: Failure) -> Failure:
        self._count(failure.reason, failure.message)
        return failure

    def _count(self, outcome: str, message: str) -> None:
        self._requests.labels(outcome=outcome, **self._labels).inc()
        log.warning("request refused", reason=outcome, error=message, **self._labels)
