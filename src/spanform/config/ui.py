"""The live page on the admin port."""

from pydantic import Field

from spanform.config.base import MIB, Section, Size
from spanform.config.receivers import Token


class UiConfig(Section):
    enabled: bool = False
    """Show recent traces, prompts included, on the admin port. `--ui` sets it."""
    token: Token | None = None
    """The page's password. Required unless `admin.endpoint` is a loopback address."""
    max_traces: int = Field(default=200, gt=0)
    """How many of the latest traces are listed."""
    max_size: Size = 32 * MIB
    """The bytes of recent requests that are kept for the page."""
