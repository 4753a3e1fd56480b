"""Prints the table of docs/backends.md."""

from pathlib import Path
from tempfile import TemporaryDirectory

from e2e.backends.comparison import ROWS, figures, sent_directly, sent_through
from e2e.backends.mlflow import Mlflow
from e2e.backends.phoenix import Phoenix

columns = []
for kind in (Phoenix, Mlflow):
    with TemporaryDirectory() as directory, kind.server(Path(directory)) as server:
        backend = kind(f"http://{server.address}")
        columns += [figures(sent_directly(backend, mark=1)), figures(sent_through(backend, mark=2))]

print("| Shown | Of | Phoenix, direct | through spanform | MLflow, direct | through spanform |\n" + "|---" * 6 + "|")
for row, label in ROWS.items():
    print(f"| {label} | {len(columns[0][row])} |", *(f"{sum(column[row].values())} |" for column in columns))
