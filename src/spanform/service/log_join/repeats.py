"""What the service's log join and the command line's have in common."""

from collections import Counter
from collections.abc import Iterable, Iterator

from spanform.reading.logs import ContentRecord


def numbered(request_records: Iterable[ContentRecord]) -> Iterator[tuple[ContentRecord, int]]:
    """Each record of one request, and how many equal ones precede it there.

    Equal records in one request are all real, and get different numbers. A retry gives the same pairs again.
    """
    seen: Counter[bytes] = Counter()
    for found in request_records:
        yield found, seen[found.record]
        seen[found.record] += 1
