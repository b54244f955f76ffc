"""What the benchmarks share."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path


def plant_file(name: str) -> Path:
    if not (folder := os.environ.get("RFSHAP_TEST_DATA")):
        sys.exit("Set RFSHAP_TEST_DATA to the folder of the real plant files.")
    return Path(folder, name)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, a row at a time, since rows can be slow to come."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
