"""Between the front process and a worker, a message is its length and then its pickle."""

import pickle
import struct
from typing import Final

LENGTH: Final = struct.Struct("!Q")


def frame(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data
