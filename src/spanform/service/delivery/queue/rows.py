"""A request as it is stored."""

import json
import zlib
from typing import NamedTuple, Self

from spanform.otlp.signals import REQUEST_TYPES, Signal, count_items
from spanform.policy import Policy
from spanform.service.encoding import PROTOBUF, parse
from spanform.service.exporters.base import Batch
from spanform.service.failure import Failure


class QueueRow(NamedTuple):
    """The table's columns, in order, after the id. The last two are null in what version 0.1.0 wrote."""

    signal: Signal
    items: int
    headers: str  # those passed on from the sender, as a JSON object
    payload: bytes  # an OTLP export request as protobuf
    policy: str | None = None  # a digest of the policy that the payload has passed
    checksum: int | None = None

    @classmethod
    def of(cls, batch: Batch, policy: str | None) -> Self:
        row = cls(batch.signal, batch.items, json.dumps(batch.headers), batch.body, policy)
        return row._replace(checksum=row._checksum())

    def batch(self, policy: Policy | None) -> Batch:
        return Batch(self.signal, self.payload, PROTOBUF, self.items, json.loads(self.headers), policy)

    @property
    def is_whole(self) -> bool:
        """SQLite checks the structure of its pages, but not the values in them."""
        if not (self.signal in REQUEST_TYPES and isinstance(self.payload, bytes)):
            return False
        if self.checksum is not None:
            return self.checksum == self._checksum()
        try:
            headers = json.loads(self.headers)
            return isinstance(headers, dict) and count_items(parse(self.signal, self.payload)) == self.items
        except (Failure, TypeError, ValueError):
            return False

    def _checksum(self) -> int:
        return zlib.crc32(self.payload, zlib.crc32(f"{self.signal} {self.items} {self.headers} {self.policy}".encode()))
