"""Why something did not go through, in terms that belong to no transport."""

from typing import Final, Literal, get_args

Permanent = Literal["invalid", "too_large", "unauthenticated", "forbidden", "unsupported", "rejected", "poison"]
Passing = Literal["unavailable", "overloaded", "queue_full", "disk_error", "worker_lost", "internal"]
Reason = Permanent | Passing

_PERMANENT: Final = frozenset(get_args(Permanent))


class Failure(Exception):
    """The message goes into logs and replies, so it never quotes a request, a header or a backend."""

    def __init__(self, reason: Reason, message: str, retry_after: float = 0.0) -> None:
        super().__init__(reason, message, retry_after)
        self.reason = reason
        self.message = message
        self.retry_after = retry_after  # seconds that the other side asked for

    def __str__(self) -> str:
        return self.message

    @property
    def permanent(self) -> bool:
        """Whether OTLP tells a sender not to try again."""
        return self.reason in _PERMANENT

    @property
    def blames_data(self) -> bool:
        """Whether the fault is in the data itself. Any other, such as a wrong key or path, somebody can repair."""
        return self.reason in ("invalid", "too_large")


class NoAnswer(Failure):
    """An attempt ran out of time, so the backend may have the data after all."""
