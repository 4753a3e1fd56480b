"""Which file in a queue's directory belongs to which exporter, and those that belong to none."""

import sqlite3
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from urllib.parse import quote, unquote

from spanform.config.exporters import ExporterConfig
from spanform.service import log
from spanform.service.delivery.queue.store import is_damage, is_queue
from spanform.service.metrics import Metrics


def queue_path(name: str, config: ExporterConfig) -> Path | None:
    """None for an exporter without a queue."""
    queue = config.sending_queue
    return queue.directory / f"{quote(name).replace('/', '+')}.sqlite" if queue.enabled and queue.directory else None


def report_orphans(exporters: Mapping[str, ExporterConfig], metrics: Metrics) -> None:
    """Say which queues nobody will deliver, as after an exporter was renamed or its queue switched off."""
    owned = {path.resolve() for name, config in exporters.items() if (path := queue_path(name, config))}
    directories = {found.resolve() for config in exporters.values() if (found := config.sending_queue.directory)}
    for path in sorted(path for directory in directories for path in directory.glob("*.sqlite")):
        if path.resolve() not in owned and _awaits_delivery(path):
            metrics.queue_orphans.inc()
            exporter = unquote(path.stem.replace("+", "/"))
            advice = f"to deliver it, add an exporter named {exporter} with a sending_queue in this directory"
            log.warning("queue has no exporter", exporter=exporter, file=str(path), advice=advice)


def _awaits_delivery(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(path, timeout=0)) as database:
            return is_queue(database) and bool(database.execute("SELECT 1 FROM requests LIMIT 1").fetchall())
    except sqlite3.Error as error:  # one that is locked belongs to another process
        return is_damage(error)
