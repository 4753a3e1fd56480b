"""The one owner of the ledger. A request counts when it is acknowledged, and a span that comes again does not."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Final

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from spanform.config import Config
from spanform.doctor.symptoms import Symptom
from spanform.gists import GistMemory
from spanform.ledger.ledger import Ledger
from spanform.ledger.tally import Tally
from spanform.policy import Policy
from spanform.service.accounting.booking import Booking
from spanform.service.accounting.findings import LiveFindings
from spanform.service.accounting.metrics import GenAiMetrics
from spanform.service.accounting.price_rules import RuleCounts
from spanform.service.accounting.waiting import WaitingCounts
from spanform.settings import CoreSettings

_FIRST_SCRAPE: Final = 2.0  # seconds for which a service that has never been scraped waits for that, as it stops


class Books(Collector):
    def __init__(self, config: Config) -> None:
        self._ledger = Ledger(config.ledger.max_calls, config.ledger.max_age)
        self._gists = GistMemory(max_age=config.ledger.max_age)
        self._metrics = GenAiMetrics(config.metrics.max_label_sets, config.metrics.max_label_length)
        self._waiting = WaitingCounts(self._ledger.lineage, config.metrics.root_wait, self._metrics.count)
        self._rules = RuleCounts()
        self.findings = LiveFindings()
        self._scraped = asyncio.Event()
        self._patience: float | None = None  # for a last scrape, if one is needed

    def configure(self, settings: CoreSettings, policies: Sequence[Policy]) -> None:
        self._metrics.configure(settings.dimensions, policies)
        self._rules.configure(settings.prices)
        self.findings.policies = policies

    def booking(self, tenant: bytes) -> Booking:
        return Booking(self._ledger, self._gists, tenant)

    def settle(self, booking: Booking, tally: Tally, symptoms: list[Symptom]) -> None:
        groups, waiting = booking.settle(tally.costs), self._waiting
        if waiting.size:
            waiting.arrived(booking.tenant, [*booking.others, *(entry.call for entry in booking.entries)], groups)
        for entry, group in zip(booking.entries, groups, strict=True):
            # The instance that normalized a span has counted it.
            if entry.adds and entry.call.facts.operation and entry.call.signs.earlier_verdict is None:
                if self._metrics.dimensions:
                    waiting.add(booking.tenant, entry, group, len(self._metrics.dimensions))
                else:
                    self._metrics.count(entry, {})
        waiting.expire()
        for entry, rule in zip(booking.entries, tally.price_rules, strict=False):
            if rule is not None and entry.adds:
                self._rules.count(rule)
        self.findings.doctor.take(booking.tenant, symptoms, booking.entries, groups)

    def close(self) -> None:
        """The service is stopping, so no count waits any longer."""
        if self._waiting.size:
            self._patience = float("inf") if self._scraped.is_set() else _FIRST_SCRAPE
            self._scraped.clear()
        self._waiting.close()

    async def last_scrape(self, seconds: float) -> None:
        """Give Prometheus the time to fetch the counts that `close` released."""
        if self._patience is not None:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._scraped.wait(), min(self._patience, seconds))

    def describe(self) -> list[Metric]:
        return []  # or registering would count as a scrape

    def collect(self) -> Iterator[Metric]:
        self._waiting.expire()
        self._gists.expire()  # or an idle service would keep the text
        self._scraped.set()
        yield from self._metrics.collect()
        yield self._rules.metric()
        yield self.findings.metric()
        yield GaugeMetricFamily("spanform_genai_waiting_counts", "Counts that await a root span.", self._waiting.size)
