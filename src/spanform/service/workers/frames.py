"""Between the front process and a worker, a message is a header and then its pickle."""

import pickle
import struct
from typing import Final

HEADER: Final = struct.Struct("!Q?")  # the pickle's length, and whether it is a question in the middle of a job


class _Pieces(list[bytes]):
    write = list.append


def frame(message: object, is_question: bool = False) -> list[bytes]:
    """The pieces to write. Pickle hands a large `bytes` to its file as it is, so a request's body is not copied."""
    pieces = _Pieces()
    pickle.dump(message, pieces, pickle.HIGHEST_PROTOCOL)
    return [HEADER.pack(sum(map(len, pieces)), is_question), *pieces]
