"""The live page. The front process only keeps bytes; a worker of the page's own reads and renders them on demand."""

import asyncio
import shlex
import shutil
import sys
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Final

from aiohttp import web

from spanform.config import Config
from spanform.reading.logs import JoinedLogs
from spanform.service.admin.access import check_access
from spanform.service.failure import Failure
from spanform.service.metrics import Metrics
from spanform.service.workers.pool import WorkerPool
from spanform.view import page
from spanform.view.recent import Latest, Received, RecentTraces

_RENDER_TIMEOUT: Final = 120.0


class LivePage:
    def __init__(self, config: Config, send_to: str, sdk_setup: str) -> None:
        self.reconfigure(config)
        program = "spanform" if shutil.which("spanform") else shlex.quote(sys.argv[0])  # `make run` sets no PATH
        self._shell = page.live_page(f"{program} send examples/*.jsonl --to {send_to}", sdk_setup).encode()
        self._headers = {
            "Content-Type": "text/html; charset=utf-8",
            "Content-Security-Policy": f"{page.content_security_policy(live=True)}; frame-ancestors 'none'",
            "Cross-Origin-Resource-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        }
        self._unread = Latest[Received](config.ui.max_size)
        self._rendering = asyncio.Lock()
        # The pool's figures stay out of /metrics, whose workers are those that carry the traffic.
        self._worker = WorkerPool(1, _RENDER_TIMEOUT, Metrics())

    def record(self, payload: bytes, logs: JoinedLogs) -> None:
        self._unread.add(Received(payload, logs))

    def reconfigure(self, config: Config) -> None:
        """The traces that were read under the old settings are forgotten."""
        self._config = config
        # An exporter may be let off redaction. The page never is.
        policy = replace(config.policy(), redaction=config.redaction.rules() if config.redaction else None)
        self._respond = RecentTraces(config.core_settings(), policy, config.ui.max_traces, config.ui.max_size).respond

    def add_to(self, app: web.Application) -> None:
        app.add_routes([web.get("/", self._serve_shell), web.get("/ui/{name:.+}", self._serve_fragment)])
        app.cleanup_ctx.append(self._run_worker)

    async def _run_worker(self, _: web.Application) -> AsyncIterator[None]:
        await self._worker.start(self._respond)
        yield
        self._worker.close()

    async def _serve_shell(self, request: web.Request) -> web.Response:
        check_access(request, self._config)
        return web.Response(body=self._shell, headers=self._headers)

    async def _serve_fragment(self, request: web.Request) -> web.Response:
        check_access(request, self._config)
        # One job at a time, so that requests leave the bounded buffer only when the worker is ready for them.
        async with self._rendering:
            job = (self._unread.take(), request.match_info["name"], request.query.get("q", ""))
            try:
                html = await self._worker.submit(None, lambda: job, None, self._respond)
            except Failure:
                raise web.HTTPServiceUnavailable(text="This could not be rendered.\n") from None
        if html is None:
            raise web.HTTPNotFound(text="This is not among the recent traces.\n")
        return web.Response(body=html, headers=self._headers)
