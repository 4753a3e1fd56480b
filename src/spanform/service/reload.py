"""Takes up a changed configuration while the service runs: all of it at one moment, or none of it."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Final

from spanform.config import Config, ConfigError
from spanform.config.changes import Key, changed_keys, needs_restart
from spanform.config.source import ConfigSource
from spanform.service import log
from spanform.service.metrics import Metrics

_LOOK_EVERY: Final = 0.5


class Reloader:
    def __init__(self, source: ConfigSource, config: Config, apply: Callable[[Config], None], metrics: Metrics) -> None:
        """`apply` never yields to the event loop, so no request sees it half done. It may raise ConfigError."""
        self.config = config  # the one in force
        self._source = source
        self._apply = apply
        self._metrics = metrics

    async def run(self, asked: asyncio.Event) -> None:
        """Reload when asked, or when a file has changed and then stayed the same, as a half-written one would not."""
        seen = self._source.as_read
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_EVERY):
                    await asked.wait()
            earlier, seen = seen, self._source.stamps()
            if asked.is_set() or earlier == seen != self._source.as_read:
                asked.clear()
                await self._reload()

    async def _reload(self) -> None:
        try:
            config = await asyncio.to_thread(self._source.load_again)
            if self._source.stamps() == self._source.as_read:  # else it changed as it was read, and is read again
                self._take_up(config)
        except ConfigError as error:
            self._refuse("invalid", str(error))
        except Exception as error:  # a fault of ours must not end all reloading
            self._refuse("invalid", f"spanform failed with {log.describe(error)}")

    def _take_up(self, config: Config) -> None:
        changed = changed_keys(self.config, config)
        # The rest alone could be unsafe: tokens may have been taken off a port because it moves to loopback.
        if fixed := _names([key for key in changed if needs_restart(key)]):
            self._refuse("needs_restart", f"a restart is needed to change {', '.join(fixed)}", keys=fixed)
            return
        self._apply(config)
        self.config = config
        self._metrics.count_reload("applied")
        log.info("reloaded", changed=_names(changed))

    def _refuse(self, reason: str, error: str, **fields: object) -> None:
        with suppress(ConfigError):  # a renewed certificate must not wait for a mistake elsewhere to be put right
            self._apply(self.config)
        self._metrics.count_reload(reason)
        log.error("reload refused", reason=reason, error=f"{error}; the old settings stay in force", **fields)


def _names(keys: list[Key]) -> list[str]:
    return [".".join(key) for key in keys]
