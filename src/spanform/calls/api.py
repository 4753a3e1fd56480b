"""`read` and `price`, for programs. They import the core when called, so that the rest of the library stays light."""

import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from spanform.calls.model_call import ModelCall
from spanform.files.folders import list_files
from spanform.model import Usage

if TYPE_CHECKING:
    from spanform.policy import Policy
    from spanform.settings import CoreSettings

AnyPath = str | os.PathLike[str]


def read(
    path: AnyPath | Iterable[AnyPath], config: AnyPath | None = None, *, dimensions: Iterable[str] = ()
) -> Iterator[ModelCall]:
    """The model calls in trace files or folders, each once, with their conversations and cost.

    `config` names a configuration file, whose sources, prices, dimensions and top-level content policy apply.
    `dimensions` are more attributes to look up. A bad line is a warning. Raises OSError, and ValueError for a bad
    configuration or if there is no span at all.
    """
    paths = [path] if isinstance(path, (str, os.PathLike)) else path
    files = [file for each in paths for file in list_files(Path(each))]
    settings, policy = _load(config)
    wanted = (*settings.dimensions, *([dimensions] if isinstance(dimensions, str) else dimensions))
    return _calls(files, replace(settings, dimensions=wanted), policy)


def price(usage: Usage | None, config: AnyPath | None = None, *, at: datetime | None = None) -> float | None:
    """What the usage costs in US dollars, at the prices of `at` or of now. None if its model has no known price."""
    from spanform.settings import price_book_for

    if usage is not None and not isinstance(usage, Usage):
        raise TypeError(f"expected a Usage, such as normalize_usage(response) gives, not {type(usage).__name__}")
    prices = price_book_for(_load(config)[0].prices)
    return prices.cost(usage, int(at.timestamp()) * 10**9 if at else 0) if usage else None


def _calls(files: list[Path], settings: "CoreSettings", policy: "Policy") -> Iterator[ModelCall]:
    from spanform.calls.files import FileCalls
    from spanform.files.requests import NO_SPANS

    problems: list[str] = []

    def warn(problem: str) -> None:
        problems[:] = problems or [problem]
        warnings.warn(problem, stacklevel=5)

    calls = FileCalls(files, settings, policy, warn, with_conversations=True)
    yield from calls
    if not calls.spans:
        raise ValueError(problems[0] if problems else NO_SPANS)


def _load(config: AnyPath | None) -> "tuple[CoreSettings, Policy]":
    from spanform.policy import Policy
    from spanform.settings import CoreSettings

    if config is None:
        return CoreSettings(), Policy()
    path = Path(config).absolute()
    return _load_file(path, path.stat().st_mtime_ns)


@lru_cache(4)  # `price` is called in loops
def _load_file(path: Path, _modified: int) -> "tuple[CoreSettings, Policy]":
    from spanform.config import ConfigError, load_config

    try:
        loaded = load_config(path)
    except ConfigError as error:
        raise ValueError(str(error)) from None
    return loaded.core_settings(), loaded.policy(None)
