"""Plain tables for a terminal."""

from collections.abc import Callable, Iterable, Iterator

from rich.cells import cell_len


def aligned(rows: Callable[[], Iterable[list[str]]], text_columns: int) -> Iterator[str]:
    """Lines with the first columns to the left and the rest to the right. The rows are made twice, and never held."""
    widths: list[int] = []
    for row in rows():
        widths = list(map(max, map(cell_len, row), widths or [0] * len(row)))
    for row in rows():
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = (cell + gaps[i] if i < text_columns else gaps[i] + cell for i, cell in enumerate(row))
        yield "  ".join(cells).rstrip()
