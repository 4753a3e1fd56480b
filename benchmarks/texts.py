"""Texts that are mostly digits, and the prose that they are measured against. Each is seeded."""

import json
import random
import uuid
from collections.abc import Callable

from benchmarks.spans import WORDS

Piece = Callable[[random.Random], str]

PROSE: tuple[Piece, str] = (lambda chance: chance.choice(WORDS), " ")
DIGITS: dict[str, tuple[Piece, str]] = {
    "four-digit numbers": (lambda chance: str(chance.randrange(1000, 10_000)), " "),
    "a column of numbers": (lambda chance: str(chance.randrange(1000, 10_000)), "\n"),
    "numbers of any length": (lambda chance: str(chance.randrange(10 ** chance.randint(1, 8))), " "),
    "sixteen-digit ids": (lambda chance: str(chance.randrange(10**15, 10**16)), ", "),
    "fractions": (lambda chance: str(chance.uniform(0, 10)), " "),
    "UUIDs": (lambda chance: str(uuid.UUID(int=chance.getrandbits(128))), "\n"),
    "CSV": (
        lambda chance: (
            f"2026-0{chance.randint(1, 9)}-{chance.randint(10, 28)} 09:{chance.randint(10, 59)}:00,"
            f"{chance.randrange(10**6)},{chance.uniform(0, 5000):.2f},{chance.randrange(10**12, 2 * 10**12)}"
        ),
        "\n",
    ),
    "JSON vectors": (lambda chance: json.dumps([chance.uniform(-1, 1) for _ in range(64)]), ","),
}


def text_of(piece: Piece, separator: str, size: int) -> str:
    chance, pieces = random.Random(size), []
    while size > 0:
        pieces.append(piece(chance))
        size -= len(pieces[-1]) + len(separator)
    text = separator.join(pieces)
    return f"[{text}]" if text.startswith("[") else text
