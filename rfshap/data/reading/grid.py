"""The two shapes that cells have before they are typed."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

HEAD_ROWS = 400


@dataclass(frozen=True, eq=False)
class Grid:
    """Every cell of a file or sheet as text, with titles and blank rows. An empty cell is ""."""

    columns: list[pa.ChunkedArray]
    widths: np.ndarray | None = None
    """In a text file, the number of fields in each row."""

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def rows(self, start: int, stop: int) -> list[list[str]]:
        columns = [column[start:stop].to_pylist() for column in self.columns]
        return [[cell.strip() for cell in row] for row in zip(*columns, strict=True)]


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    """As in the file: it may be blank or repeated."""
    cells: pa.ChunkedArray
    """Text with null for an empty cell, or already float64, timestamps or a dictionary of states."""
    position: int
    unit: str = ""
    above: str = ""
    """The cell above the name."""

    @property
    def label(self) -> str:
        return self.name or f"Column {self.position + 1}"

    @property
    def is_text(self) -> bool:
        return bool(pa.types.is_string(self.cells.type))


def mask(flags: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return np.array(pc.fill_null(flags, False), dtype=bool)


def matches(cells: pa.Array | pa.ChunkedArray, pattern: str) -> np.ndarray:
    return mask(pc.match_substring_regex(cells, f"(?i)^(?:{pattern})$"))


def distinct(cells: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """The distinct cells, and each row's index among them, which is -1 for an empty cell."""
    whole = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    encoded = pc.dictionary_encode(whole)
    return encoded.dictionary, np.array(pc.fill_null(encoded.indices, -1))


def sample(cells: pa.ChunkedArray, size: int = 300) -> pa.Array:
    """Filled cells from the whole length of a column."""
    filled = cells.drop_null() if cells.null_count else cells
    if len(filled) > size:
        filled = filled.take(np.linspace(0, len(filled) - 1, size).astype(int))
    return filled.combine_chunks()
