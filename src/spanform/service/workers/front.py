"""A worker's end of its connection to the front process: the socket that it was given as standard input."""

import pickle
import socket
import sys
from functools import cache
from typing import Any, BinaryIO

from spanform.service.workers.frames import HEADER, frame


@cache
def _connection() -> tuple[socket.socket, BinaryIO]:
    connection = socket.socket(fileno=sys.stdin.fileno())
    return connection, connection.makefile("rb")


def receive() -> Any:
    _, incoming = _connection()
    incoming.read(HEADER.size)  # a blocking reader has no use for it
    return pickle.load(incoming)


def send(message: object, is_question: bool = False) -> None:
    connection, _ = _connection()
    pieces = frame(message, is_question)
    for piece in [b"".join(pieces)] if len(pieces) == 2 else pieces:  # more pieces hold large bodies, not to be copied
        connection.sendall(piece)


def ask(*arguments: object) -> Any:
    """In the middle of a job, call the function that the front process gave for it."""
    send(arguments, is_question=True)
    return receive()
