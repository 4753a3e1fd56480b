"""One request to several exporters, in the order that makes the fewest duplicates if it has to be refused."""

import asyncio
from contextlib import ExitStack
from typing import NamedTuple

from spanform.service.delivery.deadline import Deadline
from spanform.service.delivery.route import Route
from spanform.service.exporters.base import Batch, Rejection
from spanform.service.failure import Failure


class Shipment(NamedTuple):
    route: Route
    batch: Batch


class _Receipt(NamedTuple):
    route: Route
    batch: Batch
    rejections: list[Rejection]

    @property
    def was_accepted(self) -> bool:
        """Whether the exporter took the batch, or a part of it."""
        return sum(r.items for r in self.rejections if r.reason != "partial_success") < self.batch.items

    @property
    def summary(self) -> Rejection:
        first = self.rejections[0]
        message = first.message if first.reason == "partial_success" else f"{self.route.name}: {first.message}"
        return Rejection(sum(rejection.items for rejection in self.rejections), first.reason, message)


async def fan_out(shipments: list[Shipment], deadline: Deadline) -> Rejection | None:
    """Returns when the request may be acknowledged, with the partial success to report. Raises Failure."""
    if len(shipments) == 1 and shipments[0].route.required and not shipments[0].route.queue:
        route, batch = shipments[0]  # the usual case, at a fraction of the cost
        rejections = await route.deliver(batch, deadline)
        return await _conclude([_Receipt(route, batch, rejections)], [], deadline) if rejections else None

    queued = [s for s in shipments if s.route.required and s.route.queue]
    with ExitStack() as room:
        for route, batch in queued:
            room.enter_context(route.reserve(batch))
        receipts = await _deliver([s for s in shipments if s.route.required and not s.route.queue], deadline)
        receipts += await _deliver(queued, deadline)
    return await _conclude(receipts, [s for s in shipments if not s.route.required], deadline)


async def _deliver(shipments: list[Shipment], deadline: Deadline) -> list[_Receipt]:
    if len(shipments) <= 1:  # this needs no task
        return [_Receipt(route, batch, await route.deliver(batch, deadline)) for route, batch in shipments]
    results = await asyncio.gather(*(s.route.deliver(s.batch, deadline) for s in shipments), return_exceptions=True)
    receipts = []
    for shipment, result in zip(shipments, results, strict=True):
        if isinstance(result, BaseException):
            raise result
        receipts.append(_Receipt(*shipment, result))
    return receipts


async def _conclude(receipts: list[_Receipt], optional: list[Shipment], deadline: Deadline) -> Rejection | None:
    """The sender hears the worst that a required exporter did, and as an error if no exporter accepted anything."""
    summaries = [receipt.summary for receipt in receipts if receipt.rejections]
    if summaries and not any(receipt.was_accepted for receipt in receipts):
        # Whether this is an error now depends on the optional exporters, so they are awaited.
        results = await asyncio.gather(*(route.try_to_deliver(batch, deadline) for route, batch in optional))
        receipts += [_Receipt(*shipment, result) for shipment, result in zip(optional, results, strict=True)]
        optional = []
        if not any(receipt.was_accepted for receipt in receipts):
            _refuse([receipt for receipt in receipts if receipt.route.required])
    for route, batch in optional:
        await route.hand_over(batch)
    for route, batch, rejections in receipts:
        route.count_drops(batch, rejections)
    return max(summaries, default=None)


def _refuse(receipts: list[_Receipt]) -> None:
    """Raises Failure, except for a signal that the backend does not take: an SDK could only print errors."""
    failures = []
    for receipt in receipts:
        _, reason, message = receipt.summary
        assert reason != "partial_success" and reason != "shutdown"
        failure = Failure(reason, message)
        if not receipt.route.refusals.is_final(failure, receipt.batch):
            raise Failure("unavailable", message)
        if reason != "unsupported":
            failures.append(failure)
    if failures:
        raise failures[0]
