"""Where rows lie in time, and which row lies a given lag before another."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np
import pandas as pd

from rfshap.data.preparing.clock import untangled
from rfshap.data.table import Table
from rfshap.data.wording import duration
from rfshap.errors import InputError

GAP_STEPS = 3.5
"""A longer step between rows is a gap. Up to two lost rows are not."""


@dataclass(frozen=True, eq=False)
class Clock:
    ticks: np.ndarray
    """Rising: microseconds, or row numbers where stamps are absent or mostly repeat."""
    timed: bool

    @cached_property
    def step(self) -> int:
        steps = np.diff(self.ticks)
        return int(np.median(steps[steps > 0])) if self.timed else 1

    @cached_property
    def _gaps_before(self) -> np.ndarray:
        return np.cumsum(np.diff(self.ticks, prepend=self.ticks[0]) > GAP_STEPS * self.step)

    def earlier(self, rows: np.ndarray, lag: int) -> np.ndarray:
        """The row `lag` steps before each of `rows`, or -1 where there is none on this side of a gap."""
        if lag == 0:
            return rows
        wanted = self.ticks[rows] - lag * self.step
        found = np.searchsorted(self.ticks, wanted + (self.step - 1) // 2, side="right") - 1
        near = (found >= 0) & (2 * (wanted - self.ticks[found]) <= self.step)
        return np.where(near & (self._gaps_before[found] == self._gaps_before[rows]), found, -1)

    def steps_in(self, lag: object, tag: str) -> int:
        """A lag as the user gave it, in steps."""
        if isinstance(lag, str) and lag.strip().isdecimal():
            lag = int(lag)
        if isinstance(lag, Integral) and 0 <= int(lag) < len(self.ticks):
            return int(lag)
        if not isinstance(lag, str):
            raise InputError(f"'{tag}' cannot have a lag of {lag!r}. Give rows from 0 up, or a duration like '30min'.")
        if not self.timed:
            raise InputError(f"The lag of '{tag}' is a duration, but the rows have no distinct times. Give it in rows.")
        steps = duration(lag) / pd.Timedelta(microseconds=self.step)
        if abs(steps - round(steps)) > 0.1 or not 1 <= round(steps) < len(self.ticks):
            raise InputError(
                f"The lag of '{tag}', {lag}, does not fit rows that are {self.text(1)} apart. "
                "Give a multiple of that, shorter than the data."
            )
        return round(steps)

    def text(self, steps: float) -> str:
        return lag_text(steps, self.step / 1e6 if self.timed else None)


def lag_text(steps: float, step_seconds: float | None) -> str:
    if step_seconds is None:
        return f"{steps:g} {'row' if steps == 1 else 'rows'}"
    seconds = steps * step_seconds
    size, unit = next((pair for pair in ((86400, "d"), (3600, "h"), (60, "min")) if seconds >= pair[0]), (1, "s"))
    return f"{seconds / size:.3g} {unit}"


def in_time_order(table: Table) -> tuple[np.ndarray, Clock]:
    """The positions of the rows in time order, and their clock. A row without a stamp stays behind the one above it."""
    frame = table.frame
    if table.time is None or table.kind(table.time) != "time":
        return np.arange(len(frame)), Clock(frame.index.to_numpy(np.int64), timed=False)
    stamps = frame[table.time].to_numpy("datetime64[us]", copy=True)
    stamped = ~np.isnat(stamps)
    stamps[stamped], _ = untangled(stamps[stamped])
    ticks = pd.Series(stamps).ffill().bfill().to_numpy().astype(np.int64)
    order = np.argsort(ticks, kind="stable")
    if (np.diff(ticks[order]) > 0).sum() > len(order) / 2:
        return order, Clock(ticks[order], timed=True)
    in_place = bool((np.diff(order) > 0).all())
    return order, Clock(frame.index.to_numpy(np.int64) if in_place else np.arange(len(order)), timed=False)
