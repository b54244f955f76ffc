"""Find the columns that hold times, and convert them."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rfshap.data.reading.grid import Column, distinct, matches, sample
from rfshap.data.reading.log import Finding, Log
from rfshap.data.reading.numbers import parse_numbers
from rfshap.data.reading.options import DATE_ORDERS
from rfshap.data.reading.order import Order, guess_order
from rfshap.data.reading.stamps import DAY, HOUR, MINUTE, SECOND, Stamps, parse_clocks, parse_stamps
from rfshap.data.reading.words import DATE_NAME, STATUS, says
from rfshap.errors import InputError

CLOCK_ALONE = r"\d\d?(?::\d\d?|\.\d\d\.\d\d|h\d\d| ?[ap]\.?m).*"
NUMERIC_TIME_NAME = r"(?:.*[ _])?(?:time_?stamp|date|date[ _]?time|epoch|datum|t_stamp)(?:[ _].*)?|(?:unix ?)?time|ts"
SERIALS = {
    "Excel day numbers": (25_569, 73_000, DAY, -25_569),
    "Unix seconds, in UTC": (5e8, 4e9, SECOND, 0),
    "Unix milliseconds, in UTC": (5e11, 4e12, 1_000, 0),
}


@dataclass(frozen=True, eq=False)
class Timed:
    columns: list[Column]
    order: Order | None


def convert_times(columns: list[Column], given: str | None, decimal: str, log: Log) -> Timed:
    """Return the columns with times as timestamps. All columns of one file have the same date order."""
    dated = [column for column in columns if column.is_text and _holds_dates(column)]
    order, converted = _convert(dated, given, log) if dated else (None, {})
    columns = [converted.get(column.position, column) for column in columns]
    if not any(map(is_time, columns)):
        columns = [_from_serials(column, decimal, log) for column in columns]
    return Timed(_with_clocks(columns, log), order)


def is_time(column: Column) -> bool:
    return bool(pa.types.is_timestamp(column.cells.type))


def _with_times(column: Column, times: np.ndarray) -> Column:
    return replace(column, cells=pa.chunked_array([pa.array(times.astype("datetime64[us]"))]), unit="")


def _holds_dates(column: Column) -> bool:
    some = sample(column.cells, 100)
    some = some.filter(~matches(some, STATUS))
    numeric = matches(some, r"[-+]?[\d,]*\.?\d*(?:e[-+]?\d+)?")
    if not len(some) or (numeric.mean() > 0.5 and not says(column.name, DATE_NAME)):
        return False
    stamps = parse_stamps(some)
    return bool(np.any([~np.isnat(stamps.times(order)) for order in DATE_ORDERS], axis=0).mean() >= 0.7)


def _convert(dated: list[Column], given: str | None, log: Log) -> tuple[Order, dict[int, Column]]:
    texts, codes = distinct(pa.chunked_array([chunk for column in dated for chunk in column.cells.chunks]))
    stamps = parse_stamps(texts)
    order = guess_order(stamps)
    if given:
        _check_fit(stamps, texts, given, order.name)
        order = Order("ymd" if (stamps.fields[0] > 31).all() else given)
    times = stamps.times(order.name)
    _report_order(stamps, texts, times, order, log)
    times = np.append(_without_offsets(times, stamps.offset, log), np.datetime64("NaT"))
    converted = {}
    for column, own in zip(dated, np.split(codes, len(dated)), strict=True):
        lost = own[(own >= 0) & np.isnat(times[own])]
        log.count(Finding.BAD_TIME, column.label, len(lost), texts.take(lost[:3]).to_pylist())
        converted[column.position] = _with_times(column, times[own])
    return order, converted


def _check_fit(stamps: Stamps, texts: pa.Array, given: str, guessed: str) -> None:
    fails, fits = np.isnat(stamps.times(given)), ~np.isnat(stamps.times(guessed))
    if (fails & fits).sum() > (~fails & ~fits).sum():
        raise InputError(
            f"'{texts[(fails & fits).argmax()]}' is not a date with the {DATE_ORDERS[given]}. "
            f"Choose the date order '{guessed}'."
        )


def _report_order(stamps: Stamps, texts: pa.Array, times: np.ndarray, order: Order, log: Log) -> None:
    first = stamps.fields[0]
    open_to_doubt = ~np.isnat(times) & (first <= 31)
    if not open_to_doubt.any():
        return
    row = (open_to_doubt.astype(int) + (open_to_doubt & (first != stamps.fields[1]))).argmax()
    day = times[row].item()
    read = f"Dates were read {DATE_ORDERS[order.name]}: '{texts[row]}' is {day.day} {day:%B %Y}."
    if order.rival:
        log.warnings.append(f"{read} They could also be {DATE_ORDERS[order.rival]}; if so, choose the date order.")
    else:
        log.notes.append(read + (" Another order fits too, but makes no regular series." * order.by_regularity))
    converted = ~np.isnat(times) & (first > 31)
    if converted.any() and (stamps.fields[2, converted] <= 12).all() and (stamps.fields[:2, open_to_doubt] > 12).any():
        log.warnings.append(
            "The dates are written in two ways, as when a spreadsheet converts only those up to the 12th. "
            "Check that it did not swap their day and month."
        )


def _without_offsets(times: np.ndarray, offsets: np.ndarray, log: Log) -> np.ndarray:
    written = np.unique(offsets[~np.isnan(offsets) & ~np.isnat(times)])
    if len(written) == 1:
        hours, minutes = divmod(int(abs(written[0])) // MINUTE, 60)
        log.notes.append(f"Times are as written, at UTC{'-' if written[0] < 0 else '+'}{hours:02}:{minutes:02}.")
    if len(written) < 2:
        return times
    log.notes.append("The times have different offsets, as after a clock change, so they were converted to UTC.")
    return np.where(np.isnan(offsets), np.datetime64("NaT"), times - np.nan_to_num(offsets).astype("timedelta64[us]"))


def _from_serials(column: Column, decimal: str, log: Log) -> Column:
    if not says(column.name, NUMERIC_TIME_NAME) or pa.types.is_dictionary(column.cells.type):
        return column
    values = parse_numbers(column.cells, decimal).values if column.is_text else np.array(column.cells)
    known = values[~np.isnan(values)]
    for kind, (low, high, unit, origin) in SERIALS.items():
        if len(known) and len(known) == len(values) - column.cells.null_count and low < min(known) <= max(known) < high:
            # Whole numbers in Excel's range may as well be seconds since a start.
            if unit == DAY and not (known % 1).any() and not says(column.name, ".*dat.*"):
                continue
            log.notes.append(f"'{column.label}' was read as {kind}.")
            step = SECOND if unit == DAY else 1_000
            return _with_times(column, (np.round((values + origin) * (unit / step)) * step).astype("datetime64[us]"))
    return column


def _with_clocks(columns: list[Column], log: Log) -> list[Column]:
    """Join each column of bare dates with the clock times beside it."""
    joined = {column.position: column for column in columns}
    for place, date in enumerate(columns):
        if not is_time(date) or np.array(date.cells.drop_null()).astype(np.int64).__mod__(DAY).any():
            continue
        nearest = sorted(range(max(0, place - 2), min(place + 4, len(columns))), key=lambda p: abs(p - place - 0.1))
        for other in (columns[p] for p in nearest if columns[p].position in joined):
            if (clock := _clock_times(other, log)) is not None:
                both = _with_times(date, np.array(date.cells) + clock)
                joined[date.position] = both
                del joined[other.position]
                log.notes.append(f"The clock times in '{other.label}' were added to the dates in '{date.label}'.")
                break
    return list(joined.values())


def _clock_times(column: Column, log: Log) -> np.ndarray | None:
    if not column.is_text or not len(some := sample(column.cells)):
        return None
    hours = says(column.name, "hour|hr|stunde|hora|heure") and matches(some, r"[01]?\d|2[0-4]").all()
    dotted = says(column.name, DATE_NAME) and matches(some, r"[012]?\d\.[0-5]\d").all()
    if not (hours or dotted or matches(some, CLOCK_ALONE).mean() >= 0.9):
        return None
    if says(column.name, r".*(?:duration|down ?time|run ?time|elapsed|delay|residence).*"):
        return None
    texts, codes = distinct(column.cells)
    clock, offsets = parse_clocks(pc.utf8_trim_whitespace(texts))
    if np.isnan(clock).mean() > 0.3 or np.nanmax(clock) > 24 * HOUR:
        return None
    times = np.append(
        _without_offsets(clock.astype("timedelta64[us]").view("datetime64[us]"), offsets, log), np.datetime64("NaT")
    )
    lost = codes[(codes >= 0) & np.isnat(times[codes])]
    log.count(Finding.BAD_TIME, column.label, len(lost), texts.take(lost[:3]).to_pylist())
    return times[codes].view("timedelta64[us]")
