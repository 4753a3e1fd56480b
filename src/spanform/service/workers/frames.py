"""Between the front process and a worker, a message is its length and then its pickle."""

import pickle
import struct
from typing import Final

LENGTH: Final = struct.Struct("!Q")


class _Pieces(list[bytes]):
    write = list.append


def frame(message: object) -> list[bytes]:
    """The pieces to write. Pickle hands a large `bytes` to its file as it is, so a request's body is not copied."""
    pieces = _Pieces()
    pickle.dump(message, pieces, pickle.HIGHEST_PROTOCOL)
    return [LENGTH.pack(sum(map(len, pieces))), *pieces]
