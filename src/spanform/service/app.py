"""Puts the service together, runs it, and drains it."""

import asyncio
import gc
import signal
import time
from contextlib import AsyncExitStack
from importlib.metadata import version

from aiohttp import web

from spanform.config import Config
from spanform.config.exporters import ExporterConfig
from spanform.config.network import Address
from spanform.otlp.signals import REQUEST_TYPES
from spanform.service import log
from spanform.service.admin import admin_app
from spanform.service.delivery.route import Route
from spanform.service.listener import Listener
from spanform.service.metrics import Metrics
from spanform.service.receivers.grpc import GrpcReceiver
from spanform.service.receivers.http import HttpReceiver
from spanform.service.relay import Relay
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
            routes.append(Route(name, exporter, config.policy(exporter), workers.call, metrics))
            running.push_async_callback(routes[-1].aclose)
        relay = Relay(config, routes, workers, metrics, observer=None)

        admin = web.AppRunner(admin_app(metrics.registry, lambda: ready), access_log=None, shutdown_timeout=1)
        await listeners["admin"].serve(admin)
        running.push_async_callback(admin.cleanup)

        await workers.start(_preparer(config, routes))
        receivers = _receivers(config, listeners, relay, metrics)
        for part in receivers:
            await part.start()
        for route in routes:
            route.start()
        gc.freeze()
        ready = True
        _announce(config, {name: listener.address for name, listener in listeners.items()}, routes, workers.size)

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
    return listeners | {"admin": Listener(config.admin.endpoint, "--admin or admin.endpoint")}


def _preparer(config: Config, routes: list[Route]) -> Preparer:
    targets = {
        kind: [Target(route.policy, route.encoding) for route in routes if kind in route.signals]
        for kind in REQUEST_TYPES
    }
    return Preparer(config.enrich_settings(), targets)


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
    protocols = config.receivers.otlp.protocols
    urls = {name: f"http{'s' if r.tls else ''}://{addresses[name].local}" for name, r in protocols if r}
    rows = [
        (label, str(addresses[name])) for name, label in (("grpc", "OTLP/gRPC"), ("http", "OTLP/HTTP")) if name in urls
    ]
    rows.append(("Metrics", f"http://{addresses['admin'].local}/metrics"))
    rows += [("Sending to", route.exporter.destination) for route in routes]
    name, protocol = ("http", "http/protobuf") if protocols.http else ("grpc", "grpc")
    print(
        f"spanform {version('spanform')} is ready",
        *(f"  {label:<11} {value}" for label, value in rows),
        "Point an SDK at it:",
        f"  export OTEL_EXPORTER_OTLP_ENDPOINT={urls[name]} OTEL_EXPORTER_OTLP_PROTOCOL={protocol}",
        sep="\n",
        flush=True,
    )
    log.info("started", version=version("spanform"), workers=workers, **{k: str(v) for k, v in addresses.items()})
