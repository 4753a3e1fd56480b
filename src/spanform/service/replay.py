"""Files of requests sent to an endpoint, with the service's own exporters, retries and splitting."""

import logging
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import aclosing
from pathlib import Path
from typing import Final

from spanform.config.exporters import ExporterConfig
from spanform.files.requests import BadLine, FileRequest, read_requests
from spanform.otlp.signals import Signal, count_items
from spanform.policy import Policy
from spanform.service.delivery.deadline import Deadline
from spanform.service.delivery.route import Route
from spanform.service.encoding import PROTOBUF
from spanform.service.exporters.base import Batch
from spanform.service.failure import Failure
from spanform.service.metrics import ITEMS, Metrics

_PATIENCE: Final = 5.0  # seconds of retrying for each request


async def replay(files: Sequence[Path], name: str, config: ExporterConfig) -> bool:
    """Whether everything arrived. Problems go to standard error. Raises OSError for a file."""
    logging.disable(logging.WARNING)  # single attempts are of no interest here
    sent: Counter[Signal] = Counter()
    left_out: Counter[Signal] = Counter()
    complete = True
    async with aclosing(Route(name, config, Policy(), _run_here, Metrics())) as route:
        try:
            for found in read_requests(*files):
                if isinstance(found, FileRequest) and found.signal not in route.signals:
                    left_out += Counter({found.signal: count_items(found.request)})
                    continue
                problems = [str(found)] if isinstance(found, BadLine) else await _send(route, found, sent)
                for problem in problems:
                    complete = False
                    print(problem, file=sys.stderr)
        except Failure as failure:
            complete = False
            print(f"spanform: cannot send to {route.exporter.destination}: {failure}", file=sys.stderr)
    if left_out:
        print(f"spanform: left out {_in_words(left_out)}; a base URL takes every signal", file=sys.stderr)
    print(f"Sent {_in_words(sent) or 'nothing'} to {route.exporter.destination}")
    return complete


def _in_words(counts: Counter[Signal]) -> str:
    return ", ".join(f"{n} {ITEMS[signal].replace('_', ' ')[: -1 if n == 1 else None]}" for signal, n in counts.items())


async def _send(route: Route, found: FileRequest, sent: Counter[Signal]) -> list[str]:
    items = count_items(found.request)
    if not items:
        return []
    batch = Batch(found.signal, found.request.SerializeToString(), PROTOBUF, items, {})
    rejections = await route.deliver(batch, Deadline(retry_until=time.monotonic() + _PATIENCE))
    sent += Counter({found.signal: items - sum(rejection.items for rejection in rejections)})
    return [
        f"{found.file}:{found.line}: {rejection.items} of {items} rejected: {rejection.message!r}"
        for rejection in rejections
        if rejection.items
    ]


async def _run_here(function: Callable[..., object], *args: object) -> object:
    return function(*args)
