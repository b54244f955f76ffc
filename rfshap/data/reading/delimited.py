"""From the bytes of a text file to a grid."""

import re
from collections import Counter
from dataclasses import replace
from itertools import zip_longest

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from rfshap.data.reading import limits, separators
from rfshap.data.reading.grid import HEAD_ROWS, Grid, mask
from rfshap.data.reading.log import Log
from rfshap.data.reading.options import ReadOptions
from rfshap.errors import InputError

ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "utf_16_le": "UTF-16", "cp1252": "Windows-1252"}
HEAD_BYTES = 1_000_000
BLOCK_BYTES = 1 << 23
NOT_TEXT = "This is not a table in a known format. Export it as CSV, Excel or Parquet or, if it is text, "
NOT_TEXT += "choose its encoding."


def read_text(data: bytes, options: ReadOptions, log: Log) -> tuple[Grid, ReadOptions]:
    data, encoding = _as_utf8(data, options.encoding)
    lines = _first_lines(data)
    separator = options.separator or separators.guess_separator(lines)
    width = Counter(map(len, separators.split(lines, separator))).most_common(1)[0][0]
    line_count = data.count(b"\n" if b"\n" in data else b"\r")
    limits.check_shape(line_count - 1, width, maybe_long=True)
    if separator == "spaces":
        split = separators.space_splitter(lines)
        data = b"\n".join("\t".join(split(line.decode())).encode() for line in data.splitlines())
    grid = _parse(data, separators.character(separator), width)
    if len(grid) <= line_count and b'"' in data:
        _check_quotes(grid, separators.character(separator), width)
    named = separators.NAMES.get(separator, f"'{separator}'")
    log.notes.append(f"Read as {ENCODINGS.get(encoding, encoding)} text, separated by {named}.")
    return grid, replace(options, sheet=None, separator=separator, encoding=encoding)


def _as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    if encoding is None:
        best = charset_normalizer.from_bytes(data, cp_isolation=list(ENCODINGS)).best()
        if best is None:
            raise InputError(NOT_TEXT)
        encoding = best.encoding
    try:
        return data.decode(encoding).lstrip("\ufeff").rstrip("\x1a\0").encode(), encoding
    except UnicodeError as error:
        raise InputError(f"The file is not {encoding} text. Choose another encoding.") from error
    except (LookupError, ValueError, TypeError) as error:
        raise InputError(f"There is no encoding '{encoding}'. Try 'utf-8', 'utf-16' or 'cp1252'.") from error


def _first_lines(data: bytes) -> list[str]:
    head = data[:HEAD_BYTES]
    if re.search(b"[\0-\x08]", head):
        raise InputError(NOT_TEXT)
    lines = [text for line in head.splitlines() if (text := line.decode(errors="ignore")).strip()]
    if not lines:
        raise InputError("The file is empty. Export the data again.")
    return lines[:HEAD_ROWS]


def _parse(data: bytes, delimiter: str, width: int) -> Grid:
    """Arrow takes the rows of the usual width. The others, such as titles, are split here and put back in place."""
    odd: dict[int, list[str]] = {}

    def set_aside(row: csv.InvalidRow) -> str:
        odd[row.number - 1] = separators.fields(row.text, delimiter)
        return "skip"

    names = [str(position) for position in range(width)]
    try:
        table = csv.read_csv(
            pa.BufferReader(data),
            # Arrow numbers the odd rows only when it reads with one thread.
            csv.ReadOptions(column_names=names, use_threads=False, block_size=BLOCK_BYTES),
            csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowException as error:
        raise InputError(
            "The text cannot be split into rows. Look for a quotation mark that is never closed, "
            "or choose the separator."
        ) from error
    return _with_odd_rows(table.columns, odd)


def _with_odd_rows(columns: list[pa.ChunkedArray], odd: dict[int, list[str]]) -> Grid:
    usual = len(columns[0])
    widths = np.full(usual + len(odd), len(columns), dtype=np.int32)
    if not odd:
        return Grid(columns, widths)
    widths[list(odd)] = [len(row) for row in odd.values()]
    limits.check_shape(len(widths) - 1, int(widths.max()), maybe_long=True)
    order = np.argsort(np.concatenate([np.flatnonzero(~np.isin(np.arange(len(widths)), list(odd))), list(odd)]))
    blank = pa.chunked_array([pa.repeat("", usual)])
    merged = []
    for column, extra in zip_longest(columns, zip_longest(*odd.values(), fillvalue="")):
        chunks = [*(blank if column is None else column).chunks, pa.array(extra or [""] * len(odd), pa.string())]
        merged.append(pa.chunked_array(chunks).take(order))
    return Grid(merged, widths)


def _check_quotes(grid: Grid, delimiter: str, width: int) -> None:
    """A quotation mark that is never closed would swallow the rows after it without a trace."""
    whole_row = rf"[\r\n](?:[^\r\n]*?\x{{{ord(delimiter):x}}}){{{min(max(width - 1, 1), 20)}}}"
    for column in grid.columns:
        long_enough = np.flatnonzero(mask(pc.greater_equal(pc.binary_length(column), width)))
        swallowed = long_enough[mask(pc.match_substring_regex(column.take(long_enough), whole_row))]
        if len(swallowed):
            raise InputError(
                f"Row {swallowed[0] + 1:,} opens a quotation mark that it does not close. Remove or close the mark."
            )
