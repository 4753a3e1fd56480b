"""The one interface of all exporters."""

from typing import Literal, NamedTuple, Protocol

from spanform.otlp.signals import Signal
from spanform.service.encoding import Encoding
from spanform.service.failure import Reason

Headers = dict[str, str]


class Batch(NamedTuple):
    """A request that has passed its exporter's policy. It is never empty."""

    signal: Signal
    body: bytes
    encoding: Encoding
    items: int
    headers: Headers  # passed on from the sender


class Rejection(NamedTuple):
    """Items that will never arrive. With none it is a backend's warning."""

    items: int
    reason: Reason | Literal["partial_success"]
    message: str


class Exporter(Protocol):
    encoding: Encoding  # of the batches that it is given
    destination: str  # for people, without credentials

    async def export(self, batch: Batch, time_left: float) -> Rejection | None:
        """Return once the backend has the data, with what it turned down. Raises Failure.

        The caller keeps the batch, and may send it again. `time_left` can be infinite.
        """

    async def close(self) -> None: ...
