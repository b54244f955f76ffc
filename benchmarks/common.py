"""What the benchmarks share."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv


def plant_file(name: str) -> Path:
    if not (folder := os.environ.get("RFSHAP_TEST_DATA")):
        sys.exit("Set RFSHAP_TEST_DATA to the folder of the real plant files.")
    return Path(folder, name)


def write_csv(frame: pd.DataFrame, folder: str) -> Path:
    path, options = Path(folder, "plant.csv"), csv.WriteOptions(quoting_style="none")
    csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), path, options)
    return path


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, a row at a time, since rows can be slow to come."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
