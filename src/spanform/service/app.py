"""Puts the service together, runs it, and drains it."""

import asyncio
import signal
import time
from contextlib import AsyncExitStack
from importlib.metadata import version

from aiohttp import web

from spanform.config import Config
from spanform.config.base import MIB
from spanform.config.exporters import ExporterConfig
from spanform.config.network import Address
from spanform.otlp.signals import REQUEST_TYPES
from spanform.service import log
from spanform.service.admin.routes import admin_app
from spanform.service.delivery.queue.directory import report_orphans
from spanform.service.delivery.route import Route
from spanform.service.listener import Listener
from spanform.service.memory import settle_memory
from spanform.service.metrics import Metrics
from spanform.service.receivers.grpc import GrpcReceiver
from spanform.service.receivers.http import HttpReceiver
from spanform.service.relay import Observer, Relay
from spanform.service.workers.cpus import usable_cpus
from spanform.service.workers.job import Preparer, Target
from spanform.service.workers.pool import WorkerPool


async def serve(config: Config) -> None:
    """Run until SIGTERM or SIGINT, then drain. Raises ConfigError, or Failure if no worker can start."""
    asked_to_stop = _on_stop_signal()
    listeners = _listen(config)
    metrics = Metrics()
    workers = WorkerPool(config.workers or usable_cpus(), config.worker_timeout, metrics)
    ready = False

    async with AsyncExitStack() as running:
        running.callback(workers.close)
        routes = []
        for name, exporter in (config.exporters or {"console": ExporterConfig(signals=("traces",))}).items():
            routes.append(Route(name, exporter, config.policy(exporter), workers.call, metrics, config.core_settings()))
            running.push_async_callback(routes[-1].aclose)
        report_orphans(config.exporters, metrics)
        addresses = {name: listener.address for name, listener in listeners.items()}
        admin_routes = admin_app(metrics.registry, lambda: ready)
        observer = _add_live_page(admin_routes, config, addresses) if config.ui.enabled else None
        relay = Relay(config, routes, workers, metrics, observer)

        await workers.start(_preparer(config, routes))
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
        _announce(config, addresses, routes, workers.size)

        await asked_to_stop.wait()
        ready = False
        await _drain(config, receivers, routes)
    log.info("stopped")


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


def _add_live_page(admin: web.Application, config: Config, addresses: dict[str, Address]) -> Observer:
    from spanform.service.admin.ui import LivePage  # templates and Markdown are loaded only by those who use them

    page = LivePage(config, *_entry_point(config, addresses))
    page.add_to(admin)
    return page.record


def _entry_point(config: Config, addresses: dict[str, Address]) -> tuple[str, str]:
    """Where to send spans: as `spanform send --to` takes it, and as the shell line that points an SDK there."""
    protocols = config.receivers.otlp.protocols
    name, protocol = ("http", "http/protobuf") if protocols.http else ("grpc", "grpc")
    rest = f"{'s' if getattr(protocols, name).tls else ''}://{addresses[name].local}"
    return name + rest, f"export OTEL_EXPORTER_OTLP_ENDPOINT=http{rest} OTEL_EXPORTER_OTLP_PROTOCOL={protocol}"


def _preparer(config: Config, routes: list[Route]) -> Preparer:
    targets = {
        kind: [Target(route.policy, route.encoding) for route in routes if kind in route.signals]
        for kind in REQUEST_TYPES
    }
    return Preparer(config.core_settings(), targets, return_payload=config.ui.enabled)


def _receivers(
    config: Config, listeners: dict[str, Listener], relay: Relay, metrics: Metrics
) -> list[GrpcReceiver | HttpReceiver]:
    protocols = config.receivers.otlp.protocols
    return [
        *([GrpcReceiver(protocols.grpc, listeners["grpc"], relay, metrics)] if protocols.grpc else []),
        *([HttpReceiver(protocols.http, listeners["http"], relay, metrics)] if protocols.http else []),
    ]


async def _drain(config: Config, receivers: list[GrpcReceiver | HttpReceiver], routes: list[Route]) -> None:
    for receiver in receivers:
        await receiver.fail_health_checks()
    log.info("draining")
    await asyncio.sleep(config.shutdown.delay)
    end = time.monotonic() + config.shutdown.timeout
    for route in routes:
        route.stop_retrying()  # the sender still has the data, and another replica may be able to deliver it
    await asyncio.gather(*(receiver.stop(config.shutdown.timeout) for receiver in receivers))
    await asyncio.gather(*(route.finish(end - time.monotonic()) for route in routes))


def _announce(config: Config, addresses: dict[str, Address], routes: list[Route], workers: int) -> None:
    """For people on standard output, and for programs in the log."""
    labels = {"grpc": "OTLP/gRPC", "http": "OTLP/HTTP"}
    rows = [(label, str(addresses[name])) for name, label in labels.items() if name in addresses]
    if config.ui.enabled:
        rows.insert(0, ("Web page", f"http://{addresses['admin'].local}/"))
    rows.append(("Metrics", f"http://{addresses['admin'].local}/metrics"))
    if config.exporters:
        rows += [("Sending to", route.exporter.destination) for route in routes]
    else:
        rows.append(("No exporter", "GenAI spans are printed here and not kept. To keep them, use --to or --config"))
    _, sdk_setup = _entry_point(config, addresses)
    print(
        f"spanform {version('spanform')} is ready",
        *(f"  {label:<11} {value}" for label, value in rows),
        "Point an SDK at it:",
        f"  {sdk_setup}",
        sep="\n",
        flush=True,
    )
    log.info("started", version=version("spanform"), workers=workers, **{k: str(v) for k, v in addresses.items()})
