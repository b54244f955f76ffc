"""Times that are written as numbers. Only a column's name tells them from measurements."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rfshap.data.reading.grid import Column
from rfshap.data.reading.log import Log
from rfshap.data.reading.numbers import parse_numbers
from rfshap.data.reading.stamps import DAY, SECOND
from rfshap.data.reading.words import says
from rfshap.errors import listing

SERIAL_NAME = r"(?:.*[ _])?(?:time_?stamp|date|date[ _]?time|epoch|datum|t_stamp)(?:[ _].*)?|(?:unix ?)?time|ts"
SERIALS = {
    "Excel day numbers": (32_874, 73_000, DAY, -25_569),
    "Unix seconds, in UTC": (6e8, 4e9, SECOND, 0),
    "Unix milliseconds, in UTC": (6e11, 4e12, 1_000, 0),
}
"""The range of each, from about 1990 to 2100, its unit in microseconds, and its origin."""
CALENDAR = ("year", "month", "day", "hour", "minute", "second")


def times_from_numbers(columns: list[Column], decimal: str, log: Log) -> list[Column]:
    return _from_calendar(columns, decimal, log) or [_from_serials(column, decimal, log) for column in columns]


def _numbers(column: Column, decimal: str) -> np.ndarray:
    return parse_numbers(column.as_text(), decimal if column.is_text else ".").values


def _from_calendar(columns: list[Column], decimal: str, log: Log) -> list[Column] | None:
    parts = {column.name.lower(): column for column in columns if column.name.lower() in CALENDAR}
    if not parts.keys() >= set(CALENDAR[:3]):
        return None
    numbers = pd.DataFrame({name: _numbers(column, decimal) for name, column in parts.items()})
    if not (numbers["year"].between(1800, 2200) & numbers.drop(columns="year").isin(range(61)).all(axis=1)).all():
        return None
    times = pd.to_datetime(numbers.astype(int), errors="coerce").to_numpy()
    log.notes.append(f"The time was put together from {listing(column.name for column in parts.values())}.")
    time = replace(parts["year"].with_times(times), name="Time")
    return [time, *(column for column in columns if column not in parts.values())]


def _from_serials(column: Column, decimal: str, log: Log) -> Column:
    if not says(column.name, SERIAL_NAME):
        return column
    values = _numbers(column, decimal)
    known = values[~np.isnan(values)]
    if not len(known) or len(known) < len(values) - column.cells.null_count:
        return column
    for kind, (low, high, unit, origin) in SERIALS.items():
        # Whole numbers in Excel's range may as well be seconds since a start.
        doubtful = unit == DAY and not (known % 1).any() and not says(column.name, ".*dat.*")
        if low < known.min() and known.max() < high and not doubtful:
            log.notes.append(f"'{column.label}' was read as {kind}.")
            step = SECOND if unit == DAY else 1_000
            return column.with_times(np.round((values + origin) * (unit / step)) * step, None if unit == DAY else 0)
    return column
