"""The one interface of all exporters."""

from typing import Literal, NamedTuple, Protocol

from spanform.otlp.signals import Signal
from spanform.policy import Policy
from spanform.service.encoding import Encoding
from spanform.service.failure import Failure, Reason

Headers = dict[str, str]


class Rejection(NamedTuple):
    """Items that will never arrive. With none it is a backend's warning."""

    items: int
    reason: Reason | Literal["partial_success", "shutdown"]
    message: str


class Batch(NamedTuple):
    """A request on its way to one exporter."""

    signal: Signal
    body: bytes
    encoding: Encoding
    items: int
    headers: Headers  # passed on from the sender
    policy: Policy | None = None  # the one that it has passed, if that is known

    def lost_to(self, failure: Failure) -> Rejection:
        return Rejection(self.items, failure.reason, failure.message)


class Exporter(Protocol):
    encoding: Encoding  # of the batches that it is given
    destination: str  # for people, without credentials

    async def export(self, batch: Batch, timeout: float) -> Rejection | None:
        """Return once the backend has the data, with what it turned down. Raises Failure.

        The caller keeps the batch, and may send it again.
        """

    async def close(self) -> None: ...
