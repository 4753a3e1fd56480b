"""The live page. The front process only keeps bytes; a worker of the page's own reads and renders them on demand."""

import asyncio
import shlex
import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from http import HTTPStatus
from typing import Final

from aiohttp import web

from spanform.config import Config
from spanform.doctor.doctor import Doctor
from spanform.doctor.findings import findings_of
from spanform.ledger.entries import Entry
from spanform.reading.logs import JoinedLogs
from spanform.service.admin.access import check_access
from spanform.service.failure import Failure
from spanform.service.metrics import Metrics
from spanform.service.workers.pool import WorkerPool
from spanform.view import page
from spanform.view.held import Inbox, Received
from spanform.view.recent import PageQuestion, PageRules, RecentTraces

_RENDER_TIMEOUT: Final = 120.0
_NOT_CACHED: Final = {"Cache-Control": "no-store"}
_HAND_OVER_AT: Final = 0.125  # of the inbox, also while nobody looks: only the worker knows which requests to keep


class LivePage:
    def __init__(self, config: Config, send_to: str, sdk_setup: str) -> None:
        self._config = config
        self._rules = _rules(config, edition=0)
        program = "spanform" if shutil.which("spanform") else shlex.quote(sys.argv[0])  # `make run` sets no PATH
        self._shell = page.live_page(f"{program} send examples/*.jsonl --to {send_to}", sdk_setup).encode()
        self._headers = {
            "Content-Type": "text/html; charset=utf-8",
            "Content-Security-Policy": f"{page.content_security_policy(live=True)}; frame-ancestors 'none'",
            "Cross-Origin-Resource-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            **_NOT_CACHED,
        }
        self._unread = Inbox(config.ui.max_size)
        self.doctor: Doctor | None = None  # the service's, once that has started
        self._filling = asyncio.Event()
        self._rendering = asyncio.Lock()
        # The pool's figures stay out of /metrics, whose workers are those that carry the traffic.
        self._worker = WorkerPool(1, _RENDER_TIMEOUT, Metrics())

    def record(self, payload: bytes, logs: JoinedLogs, entries: list[Entry]) -> None:
        self._unread.add(Received(payload, logs, entries))
        if self._unread.fullness >= _HAND_OVER_AT:
            self._filling.set()

    def reconfigure(self, config: Config) -> None:
        """From now on its token applies, and what is kept is read again under its rules."""
        self._config = config
        self._rules = _rules(config, self._rules.edition + 1)

    def add_to(self, app: web.Application) -> None:
        app.add_routes([web.get("/", self._serve_shell), web.get("/ui/{name:.+}", self._serve_fragment)])
        app.cleanup_ctx.append(self._run_worker)

    async def _run_worker(self, _: web.Application) -> AsyncIterator[None]:
        await self._worker.start(RecentTraces(self._config.ui.max_traces, self._config.ui.max_size).respond)
        handing_over = asyncio.create_task(self._hand_over())
        yield
        handing_over.cancel()
        self._worker.close()

    async def _hand_over(self) -> None:
        while await self._filling.wait():
            with suppress(Failure):
                await self._ask(None)

    async def _serve_shell(self, request: web.Request) -> web.Response:
        check_access(request, self._config)
        return web.Response(body=self._shell, headers=self._headers)

    async def _serve_fragment(self, request: web.Request) -> web.Response:
        check_access(request, self._config)
        name, cases = request.match_info["name"], self.doctor.cases() if self.doctor else {}
        if name == "findings":
            findings = findings_of(cases, [self._rules.policy])
            return web.Response(body=page.findings_fragment(findings).encode(), headers=self._headers)
        found = len(cases), sum(case.count for case in cases.values())
        question = PageQuestion(name, request.query.get("q", ""), self._unread.skipped, found)
        try:
            answer = await self._ask(question)
        except Failure:
            raise web.HTTPServiceUnavailable(text="This could not be rendered.\n") from None
        if isinstance(answer, HTTPStatus):
            return web.Response(status=answer, text="This is not among the recent traces.\n", headers=_NOT_CACHED)
        return web.Response(body=answer, headers=self._headers)

    async def _ask(self, question: PageQuestion | None) -> bytes | HTTPStatus:
        # One job at a time, so that requests leave the bounded inbox only when the worker is ready for them.
        async with self._rendering:
            while True:
                rules = self._rules
                self._filling.clear()
                job = partial(tuple, (rules, self._unread.take(), question))
                answer: bytes | HTTPStatus = await self._worker.submit(None, job, None)
                if rules is self._rules:  # else it may show what is no longer allowed
                    return answer


def _rules(config: Config, edition: int) -> PageRules:
    # An exporter may be let off redaction. The page never is.
    policy = replace(config.policy(), redaction=config.redaction.rules() if config.redaction else None)
    return PageRules(edition, config.core_settings(), policy)
