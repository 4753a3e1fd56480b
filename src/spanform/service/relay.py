"""The path of a request between its receiver and its answer."""

import time
from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from typing import Any, Final, NamedTuple

from spanform.config import Config
from spanform.config.base import MIB
from spanform.ledger.entries import Entry
from spanform.otlp.signals import REQUEST_TYPES, Signal
from spanform.reading.awaited import AwaitedLogs, Lacking
from spanform.reading.logs import JoinedLogs
from spanform.service.accounting.booking import Booking
from spanform.service.accounting.books import Books
from spanform.service.admission import Budget, Ticket, overloaded
from spanform.service.delivery.deadline import Deadline
from spanform.service.delivery.fanout import Shipment, fan_out
from spanform.service.delivery.route import Route
from spanform.service.encoding import PROTOBUF
from spanform.service.exporters.base import Batch, Headers, Rejection
from spanform.service.failure import Failure
from spanform.service.log_join.join import LogJoin
from spanform.service.metrics import Metrics
from spanform.service.workers.job import Body, Prepared, Preparer, Target, read_span_keys
from spanform.service.workers.pool import WorkerPool
from spanform.service.workers.short_cut import ShortCut

_LOSSES_TO_SKIP: Final = 2  # workers that a request may cost before it goes on unenriched
_LOSSES_TO_REJECT: Final = 4
_MAX_SUSPECTS: Final = 1024
_UNCHECKED: Final = "the request cannot be processed, so its content policy cannot be applied"
_SCAN_HERE: Final = 4 * MIB  # the span keys of a larger request would hold up the event loop

# Told of each acknowledged request of spans: the protobuf that came in, its log records, and its ledger entries.
Observer = Callable[[bytes, JoinedLogs, list[Entry]], None]


class Caller(NamedTuple):
    tenant: bytes  # one tenant's log records never join another's spans
    headers: Headers  # those that some exporter passes on


class Relay:
    def __init__(
        self, config: Config, routes: list[Route], workers: WorkerPool, metrics: Metrics, observer: Observer | None
    ) -> None:
        self.forward_headers = sorted({name for route in routes for name in route.forward_headers})
        self._routes = {signal: [route for route in routes if signal in route.signals] for signal in REQUEST_TYPES}
        self.books = Books(config)
        self.reconfigure(config)
        self._workers = workers
        self._short_cut = ShortCut(config.min_worker_request)
        self._metrics = metrics
        self._observer = observer
        self._losses: OrderedDict[int, int] = OrderedDict()  # by a body's hash, so that they add up over retries
        self._join = LogJoin(config.log_join.max_size, config.log_join.max_age, config.log_join.wait)
        metrics.registry.register(self._join)
        metrics.registry.register(self.books)
        # A budget for each signal, so that spans which wait for their logs cannot keep those logs out.
        self._budgets = {signal: Budget(config.max_in_flight) for signal in REQUEST_TYPES}
        for signal, budget in self._budgets.items():
            metrics.in_flight.labels(signal).set_function(budget.held)

    def reconfigure(self, config: Config) -> None:
        """Call this after the routes'. A request that is under way keeps the preparer that it began with."""
        targets = {
            signal: [Target(route.policy, route.encoding) for route in routes]
            for signal, routes in self._routes.items()
        }
        self.preparer = Preparer(config.core_settings(), targets, return_payload=config.ui.enabled)
        self.books.configure(self.preparer.settings, [target.policy for target in targets["traces"]])

    def admit(self, signal: Signal, deadline: Deadline) -> Ticket:
        """Call this before reading a body. Raises Failure."""
        backlog = self._workers.backlog
        if backlog and backlog > deadline.time_for_waiting:
            raise overloaded()
        return self._budgets[signal].admit()

    async def forward(self, body: Body, caller: Caller, ticket: Ticket, deadline: Deadline) -> Rejection | None:
        """Returns when the request may be acknowledged, with the partial success to report. Raises Failure."""
        booking = self.books.booking(caller.tenant)
        try:
            return await self._forward(body._replace(tenant=caller.tenant), caller, ticket, deadline, booking)
        finally:
            booking.withdraw()  # unless it was settled

    async def _forward(
        self, body: Body, caller: Caller, ticket: Ticket, deadline: Deadline, booking: Booking
    ) -> Rejection | None:
        signal, routes, preparer = body.signal, self._routes[body.signal], self.preparer
        if signal == "traces":
            prepared, logs = await self._prepare_with_logs(preparer, body, booking, deadline)
        else:
            prepared, logs = await self._prepare(preparer, body, {}, booking), {}
            self._join.add(caller.tenant, prepared.content_records)

        shipments = []
        for route, (policy, _), (data, items) in zip(routes, preparer.targets[signal], prepared.outputs, strict=True):
            if items:
                headers = {name: caller.headers[name] for name in route.forward_headers if name in caller.headers}
                batch = Batch(signal, body.data if data is None else data, route.encoding, items, headers, policy)
                shipments.append(Shipment(route, batch))
        try:
            if routes and prepared.items and not (prepared.enriched or shipments):
                raise Failure("poison", _UNCHECKED)
            ticket.grow(sum(len(data) for data, _ in prepared.outputs if data), spent=True)
            report = await fan_out(shipments, deadline)
        except Failure as failure:
            self._metrics.refused[signal].labels(failure.reason).inc(prepared.items)
            raise

        if not prepared.enriched and any(
            r.required and not items for r, (_, items) in zip(routes, prepared.outputs, strict=True)
        ):
            report = Rejection(prepared.items, "poison", _UNCHECKED)
        self._count(signal, prepared)
        if signal == "traces":
            self.books.settle(booking, prepared.tally, prepared.symptoms)
            self._join.settle(caller.tenant, prepared.tally)
            if self._observer and prepared.enriched and prepared.items:
                self._observer(prepared.payload or body.data, logs, booking.entries)
        return report

    def _count(self, signal: Signal, prepared: Prepared) -> None:
        metrics, routes = self._metrics, self._routes[signal]
        metrics.received[signal].inc(prepared.items)
        metrics.count_tally(prepared.tally)
        if prepared.items and not routes:
            metrics.count_drop(signal, "", "no_exporter", prepared.items)
        for route, (_, items) in zip(routes, prepared.outputs, strict=True):
            if items < prepared.items:
                reason = "filtered" if prepared.enriched else "poison"
                metrics.count_drop(signal, route.name, reason, prepared.items - items)

    async def _prepare_with_logs(
        self, preparer: Preparer, body: Body, booking: Booking, deadline: Deadline
    ) -> tuple[Prepared, JoinedLogs]:
        tenant = booking.tenant
        logs = self._join.lookup(tenant, await self._span_keys(body)) if self._join else {}
        started = time.monotonic()
        wait_until = (started + deadline.answer_by) / 2  # the other half of the sender's time is for delivery
        while isinstance(done := await self._run(preparer, body, logs, self._join.awaited, booking), Lacking):
            more = await self._join.wait(tenant, done.spans, logs, started, wait_until, spans=done.out_of)
            if not more:
                logs = self._join.give_up(tenant, done.spans, logs)
                return await self._prepare(preparer, body, logs, booking), logs
            logs = more
        return done, logs

    async def _span_keys(self, body: Body) -> list[bytes]:
        if body.encoding == PROTOBUF and len(body.data) <= _SCAN_HERE:
            return read_span_keys(body)
        keys: list[bytes] = await self._in_worker(self.preparer, body, read_span_keys)
        return keys

    async def _prepare(self, preparer: Preparer, body: Body, logs: JoinedLogs, booking: Booking) -> Prepared:
        prepared = await self._run(preparer, body, logs, None, booking)
        assert isinstance(prepared, Prepared)  # it awaits no logs
        return prepared

    async def _run(
        self, preparer: Preparer, body: Body, logs: JoinedLogs, awaited: AwaitedLogs | None, booking: Booking
    ) -> Prepared | Lacking:
        done = self._short_cut.prepare(preparer, body, logs, awaited, booking)
        return done or await self._in_worker(preparer, body, None, logs, awaited, answer=booking.answer)

    async def _in_worker(
        self,
        preparer: Preparer,
        body: Body,
        function: Callable[[Body], object] | None,
        *args: object,
        answer: Callable[..., object] | None = None,
    ) -> Any:
        """Run a job again if its worker is lost, since the request is seldom to blame."""

        def arguments() -> tuple[object, ...]:
            return body._replace(enrich=False) if self._lost_to(body) >= _LOSSES_TO_SKIP else body, *args

        while self._lost_to(body) < _LOSSES_TO_REJECT:
            try:
                return await self._workers.submit(
                    function, arguments, partial(self._blame, body.data), preparer, answer
                )
            except Failure as failure:
                if failure.permanent:
                    raise
        raise Failure("poison", "the request cannot be processed")

    def _lost_to(self, body: Body) -> int:
        return self._losses.get(hash(body.data), 0) if self._losses else 0

    def _blame(self, data: bytes) -> None:
        self._losses[hash(data)] = self._losses.pop(hash(data), 0) + 1
        if len(self._losses) > _MAX_SUSPECTS:
            self._losses.popitem(last=False)
