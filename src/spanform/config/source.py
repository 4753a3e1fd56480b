"""Where a service's configuration comes from, and whether any of its files has changed since it was read."""

from collections.abc import Callable, Iterator
from pathlib import Path

from spanform.config.base import ConfigError
from spanform.config.checks import check_for_serving
from spanform.config.exporters import OtlpExporterConfig
from spanform.config.loader import load_config
from spanform.config.root import Config

Stamps = dict[Path, tuple[int, ...] | None]  # for each file, something that any change to it changes


class ConfigSource:
    def __init__(self, path: Path | None, apply_flags: Callable[[Config], Config]) -> None:
        self.as_read: Stamps = {}
        self._path = path
        self._apply_flags = apply_flags

    def load(self) -> Config:
        """Raises ConfigError. The files that it got to are watched either way, since mending one may be the cure."""
        self.as_read = self.stamps()
        config = self._apply_flags(load_config(self._path, self._watch))
        for path in _certificates(config):
            self._watch(path)
        check_for_serving(config)
        return config

    def load_again(self) -> Config:
        """Raises ConfigError. Nothing to read must not pass for the defaults, which restrict nothing."""
        self.as_read = self.stamps()
        if self._path and self._path.exists() and not (self._path.is_file() and self._path.stat().st_size):
            raise ConfigError(f"{self._path} is empty, or is a pipe that can be read only once")
        return self.load()

    def stamps(self) -> Stamps:
        return {path: _stamp(path) for path in self.as_read}

    def _watch(self, path: Path) -> None:
        """Called before the file is read, so that no change can fall between the two."""
        if path not in self.as_read:
            self.as_read[path] = _stamp(path)


def _stamp(path: Path) -> tuple[int, ...] | None:
    """Links are followed each time: Kubernetes updates a mounted file by pointing one at a new directory."""
    try:
        status = path.stat()
        return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns) if path.is_file() else None
    except (OSError, ValueError):
        return None


def _certificates(config: Config) -> Iterator[Path]:
    sections = [
        *(receiver.tls for receiver in config.receivers.otlp.protocols.listed.values()),
        *(exporter.tls for exporter in config.exporters.values() if isinstance(exporter, OtlpExporterConfig)),
    ]
    return (value for tls in sections if tls for _, value in tls if isinstance(value, Path))
