"""One request to several exporters, in the order that makes the fewest duplicates if it has to be refused."""

import asyncio
from collections.abc import Awaitable
from contextlib import ExitStack
from typing import NamedTuple

from spanform.service.delivery.route import Route
from spanform.service.delivery.sender import Deadline
from spanform.service.exporters.base import Batch, Rejection
from spanform.service.failure import Failure


class Shipment(NamedTuple):
    route: Route
    batch: Batch


async def fan_out(shipments: list[Shipment], deadline: Deadline) -> Rejection | None:
    """Returns when the request may be acknowledged, with the partial success to report. Raises Failure."""
    direct = [s for s in shipments if s.route.required and not s.route.queue]
    queued = [s for s in shipments if s.route.required and s.route.queue]
    optional = [s for s in shipments if not s.route.required]

    with ExitStack() as room:
        for route, batch in queued:
            room.enter_context(route.reserve(batch))
        results = await _all([route.deliver(batch, deadline) for route, batch in direct])
        if queued:
            results += await _all([route.deliver(batch, deadline) for route, batch in queued])

    tried = direct + queued
    if any(results) and not _accepted(tried, results):
        # Whether the sender hears of the error now depends on the optional exporters, so they are awaited.
        results += await _all([route.try_to_deliver(batch, deadline) for route, batch in optional])
        tried, optional = tried + optional, []
    report = _report(tried, results) if any(results) else None
    for route, batch in optional:
        await route.hand_over(batch)
    for (route, batch), rejections in zip(tried, results, strict=True):
        route.count_drops(batch.signal, rejections)
    return report


async def _all(deliveries: list[Awaitable[list[Rejection]]]) -> list[list[Rejection]]:
    if len(deliveries) == 1:  # the usual case needs no task
        return [await deliveries[0]]
    results = []
    for result in await asyncio.gather(*deliveries, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results


def _accepted(tried: list[Shipment], results: list[list[Rejection]]) -> list[list[Rejection]]:
    """The results of the exporters that took the batch, or a part of it."""
    return [
        rejections
        for (_, batch), rejections in zip(tried, results, strict=True)
        if sum(r.items for r in rejections if r.reason != "partial_success") < batch.items
    ]


def _report(tried: list[Shipment], results: list[list[Rejection]]) -> Rejection | None:
    """The worst partial success among the exporters that accepted. If none did, the first one's error is raised."""
    if accepted := _accepted(tried, results):
        totals = [found[0]._replace(items=sum(r.items for r in found)) for found in accepted if found]
        return max(totals, default=None)
    (route, batch), first = tried[0], results[0][0]
    message = f"{route.name}: {first.message}"
    assert first.reason != "partial_success"
    if first.reason == "unsupported" and batch.signal != "traces":
        # Many LLM backends take only traces, and an SDK can do nothing about that but print errors.
        return Rejection(batch.items, first.reason, message)
    raise Failure(first.reason, message)
