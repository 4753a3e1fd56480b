"""Puts the service together, runs it, and drains it."""

import asyncio
import signal
import time
from contextlib import AsyncExitStack
from functools import partial
from typing import TYPE_CHECKING

from aiohttp import web

from spanform.config import Config
from spanform.config.base import MIB
from spanform.config.exporters import ExporterConfig
from spanform.config.network import Address
from spanform.config.source import ConfigSource
from spanform.service import log
from spanform.service.admin.routes import admin_app
from spanform.service.announcement import announce, entry_point
from spanform.service.delivery.queue.directory import report_orphans
from spanform.service.delivery.route import Route
from spanform.service.listener import Listener
from spanform.service.memory import settle_memory
from spanform.service.metrics import Metrics
from spanform.service.receivers.grpc import GrpcReceiver
from spanform.service.receivers.http import HttpReceiver
from spanform.service.relay import Relay
from spanform.service.reload import Reloader
from spanform.service.workers.cpus import usable_cpus
from spanform.service.workers.pool import WorkerPool

if TYPE_CHECKING:
    from spanform.service.admin.ui import LivePage

_Receiver = GrpcReceiver | HttpReceiver


async def serve(source: ConfigSource) -> None:
    """Run until SIGTERM or SIGINT, then drain. Raises ConfigError, or Failure if no worker can start."""
    asked_to_stop, asked_to_reload = _on_stop_signal(), asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, asked_to_reload.set)
    config = source.load()
    listeners = _listen(config)
    metrics = Metrics()
    workers = WorkerPool(config.workers or usable_cpus(), config.worker_timeout, metrics)
    ready = False

    async with AsyncExitStack() as running:
        running.callback(workers.close)
        routes = []
        for name, exporter in _exporters(config).items():
            routes.append(Route(name, exporter, config.policy(exporter), workers.call, metrics, config.core_settings()))
            running.push_async_callback(routes[-1].aclose)
        report_orphans(config.exporters, metrics)
        addresses = {name: listener.address for name, listener in listeners.items()}
        admin_routes = admin_app(metrics.registry, lambda: ready)
        page = _add_live_page(admin_routes, config, addresses) if config.ui.enabled else None
        relay = Relay(config, routes, workers, metrics, page.record if page else None)
        if page:
            page.doctor = relay.books.findings.doctor

        await workers.start(relay.preparer)
        receivers = _receivers(config, listeners, relay, metrics)
        for part in receivers:
            await part.start()
        for route in routes:
            route.start()
        admin = web.AppRunner(admin_routes, access_log=None, shutdown_timeout=1)
        await listeners["admin"].serve(admin)
        running.push_async_callback(admin.cleanup)
        settle_memory(4 * MIB)
        ready = True
        reloader = Reloader(source, config, partial(_reconfigure, receivers, routes, relay, page), metrics)
        reloading = asyncio.create_task(reloader.run(asked_to_reload))
        announce(config, addresses, routes, workers.size)

        await asked_to_stop.wait()
        ready = False
        reloading.cancel()
        relay.books.close()
        stopping = time.monotonic()
        await _drain(reloader.config, receivers, routes)
        await relay.books.last_scrape(stopping + reloader.config.shutdown.timeout - time.monotonic())
    log.info("stopped")


def _exporters(config: Config) -> dict[str, ExporterConfig]:
    return config.exporters or {"console": ExporterConfig(signals=("traces",))}


def _reconfigure(
    receivers: list[_Receiver], routes: list[Route], relay: Relay, page: "LivePage | None", config: Config
) -> None:
    """Raises ConfigError if a certificate has become unusable since it was checked."""
    for receiver in receivers:
        receiver.reconfigure(config.receivers.otlp.protocols)
    for route in routes:
        exporter = _exporters(config)[route.name]
        route.reconfigure(exporter, config.policy(exporter), config.core_settings())
    relay.reconfigure(config)
    if page:
        page.reconfigure(config)


def _on_stop_signal() -> asyncio.Event:
    asked = asyncio.Event()

    def on_signal() -> None:
        asked.set()
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C does not wait

    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, on_signal)
    return asked


def _listen(config: Config) -> dict[str, Listener]:
    listeners = {
        name: Listener(receiver.endpoint, f"--{name} or receivers.otlp.protocols.{name}.endpoint")
        for name, receiver in config.receivers.otlp.protocols
        if receiver
    }
    listeners["admin"] = Listener(config.admin.endpoint, "--admin or admin.endpoint")
    for name in listeners.keys() - {"grpc"}:  # gRPC opens its own socket, which would reset a waiting connection
        listeners[name].listen()
    return listeners


def _add_live_page(admin: web.Application, config: Config, addresses: dict[str, Address]) -> "LivePage":
    from spanform.service.admin.ui import LivePage  # templates and Markdown are loaded only by those who use them

    page = LivePage(config, *entry_point(config, addresses))
    page.add_to(admin)
    return page


def _receivers(config: Config, listeners: dict[str, Listener], relay: Relay, metrics: Metrics) -> list[_Receiver]:
    protocols = config.receivers.otlp.protocols
    return [
        *([GrpcReceiver(protocols.grpc, listeners["grpc"], relay, metrics)] if protocols.grpc else []),
        *([HttpReceiver(protocols.http, listeners["http"], relay, metrics)] if protocols.http else []),
    ]


async def _drain(config: Config, receivers: list[_Receiver], routes: list[Route]) -> None:
    for receiver in receivers:
        await receiver.fail_health_checks()
    log.info("draining")
    await asyncio.sleep(config.shutdown.delay)
    end = time.monotonic() + config.shutdown.timeout
    for route in routes:
        route.stop_retrying()  # the sender still has the data, and another replica may be able to deliver it
    await asyncio.gather(*(receiver.stop(config.shutdown.timeout) for receiver in receivers))
    await asyncio.gather(*(route.finish(end - time.monotonic()) for route in routes))
