"""Exporters make one attempt and say how it went. Retrying, splitting and queueing are in `delivery`."""

from spanform.config.base import ConfigError
from spanform.config.exporters import ExporterConfig, FileExporterConfig, GrpcExporterConfig, HttpExporterConfig
from spanform.service.exporters.base import Exporter
from spanform.service.exporters.file import ConsoleExporter, FileExporter
from spanform.service.exporters.grpc import GrpcExporter
from spanform.service.exporters.http import HttpExporter


def open_exporter(name: str, config: ExporterConfig) -> Exporter:
    """Raises ConfigError."""
    try:
        match config:
            case GrpcExporterConfig():
                return GrpcExporter(config)
            case HttpExporterConfig():
                return HttpExporter(config)
            case FileExporterConfig():
                return FileExporter(config)
        return ConsoleExporter()
    except ConfigError as error:
        raise ConfigError(f"exporters.{name}: {error}") from None
