"""What the service says when it is ready."""

from importlib.metadata import version

from spanform.config import Config
from spanform.config.network import Address
from spanform.service import log
from spanform.service.delivery.route import Route


def announce(config: Config, addresses: dict[str, Address], routes: list[Route], workers: int) -> None:
    """For people on standard output, and for programs in the log."""
    conventions = config.conventions_by_exporter()
    labels = {"grpc": "OTLP/gRPC", "http": "OTLP/HTTP"}
    rows = [(label, str(addresses[name])) for name, label in labels.items() if name in addresses]
    if config.ui.enabled:
        rows.insert(0, ("Web page", f"http://{addresses['admin'].local}/"))
    rows.append(("Metrics", f"http://{addresses['admin'].local}/metrics"))
    if config.exporters:
        for route in routes:
            rows.append(("Sending to", route.exporter.destination))
            if route.name in conventions:
                rows.append(("", f"conventions: {conventions[route.name]}"))
    else:
        rows.append(("No exporter", "GenAI spans are printed here and not kept. To keep them, use --to or --config"))
    _, sdk_setup = entry_point(config, addresses)
    print(
        f"spanform {version('spanform')} is ready",
        *(f"  {label:<11} {value}" for label, value in rows),
        "Point an SDK at it:",
        f"  {sdk_setup}",
        sep="\n",
        flush=True,
    )
    for name, chosen in conventions.items():
        log.info("conventions chosen", exporter=name, conventions=chosen)
    log.info("started", version=version("spanform"), workers=workers, **{k: str(v) for k, v in addresses.items()})


def entry_point(config: Config, addresses: dict[str, Address]) -> tuple[str, str]:
    """Where to send spans: as `spanform send --to` takes it, and as the shell line that points an SDK there."""
    protocols = config.receivers.otlp.protocols
    name, protocol = ("http", "http/protobuf") if protocols.http else ("grpc", "grpc")
    rest = f"{'s' if getattr(protocols, name).tls else ''}://{addresses[name].local}"
    return name + rest, f"export OTEL_EXPORTER_OTLP_ENDPOINT=http{rest} OTEL_EXPORTER_OTLP_PROTOCOL={protocol}"
