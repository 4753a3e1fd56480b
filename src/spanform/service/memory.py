"""Memory settings for a process that works on requests."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


def settle_memory(largest_reused_block: int) -> None:
    gc.freeze()  # what was loaded stays for good, so collections need not visit it
    # glibc gives large blocks back to the kernel, and every batch would fault its pages in again. After one block
    # has been freed, it keeps blocks of up to that size.
    bytes(largest_reused_block)


@contextmanager
def collecting_afterwards() -> Iterator[None]:
    """A request makes many objects and hardly any cycles, and nearly all are gone once it is done."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
