"""Memory settings for a process that has finished starting."""

import gc
from typing import Final

GARBAGE_THRESHOLD: Final = 100_000  # in a worker, where a request makes many objects and hardly any cycles


def settle_memory(largest_reused_block: int) -> None:
    gc.freeze()  # what was loaded stays for good, so collections need not visit it
    # glibc gives large blocks back to the kernel, and every batch would fault its pages in again. After one block
    # has been freed, it keeps blocks of up to that size.
    bytes(largest_reused_block)
