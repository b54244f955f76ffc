"""Elapsed time from wall-clock stamps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

_HOUR = np.timedelta64(1, "h")
_CHANGEOVER_HOURS = (23, 0, 1, 2, 3)


@dataclass(frozen=True, eq=False)
class Clock:
    """When each row was read, on a clock that is never put back."""

    order: np.ndarray
    """The positions of the rows that have a time, earliest first."""
    elapsed: np.ndarray
    """The time of each of those rows."""
    repeated_hours: np.ndarray

    @classmethod
    def of(cls, stamps: np.ndarray) -> "Clock":
        stamped = np.flatnonzero(~np.isnat(stamps))
        elapsed, hours = untangled(stamps[stamped])
        order = np.argsort(elapsed, kind="stable")
        return cls(stamped[order], _spread(elapsed[order]), hours)

    def place(self, stamps: np.ndarray) -> np.ndarray:
        """Another table's stamps on this clock. A time that occurs twice is the earlier, so it never sees ahead."""
        return stamps + _HOUR * np.searchsorted(self.repeated_hours + _HOUR, stamps, "right")

    @cached_property
    def step(self) -> pd.Timedelta:
        return usual_step(self.elapsed)


def untangled(stamps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The stamps, none of them missing, as if the clock had never been put back, and the hours that it repeated."""
    hours, second_pass = _repeated_hours(stamps)
    return stamps + _HOUR * (np.searchsorted(hours + _HOUR, stamps, "right") + second_pass), hours


def usual_step(ordered: np.ndarray) -> pd.Timedelta:
    """The median time between readings, or zero when there are too few to tell."""
    steps = np.diff(ordered).astype("int64")
    steps = steps[steps > 0]
    return pd.Timedelta(microseconds=int(np.quantile(steps, 0.5, method="lower")) if len(steps) else 0)


def _repeated_hours(stamps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The night hours that the stamps pass through twice, as when summer time ends, and the rows of the second pass."""
    again = np.zeros(len(stamps), bool)
    again[1:] = stamps[1:] <= np.maximum.accumulate(stamps)[:-1]
    if not again.any():
        return stamps[:0], again
    hours, hour_of_row = np.unique(stamps.astype("datetime64[h]"), return_inverse=True)
    share = np.bincount(hour_of_row, again) / np.bincount(hour_of_row)
    around = np.pad(share, 1)
    at_night = np.isin(hours.astype("int64") % 24, _CHANGEOVER_HOURS)
    repeated = at_night & (share > 0.4) & (share < 0.6) & (around[:-2] + around[2:] < 0.1)
    return hours[repeated].astype(stamps.dtype), again & repeated[hour_of_row]


def _spread(ordered: np.ndarray) -> np.ndarray:
    """Where an export has cut its stamps short, the rows that share one were read in turn until the next."""
    if 2 * np.count_nonzero(ordered[1:] == ordered[:-1]) < len(ordered):
        return ordered
    first, stop = np.searchsorted(ordered, ordered, "left"), np.searchsorted(ordered, ordered, "right")
    following = np.append(ordered, ordered[-1:] + usual_step(ordered).to_timedelta64())[stop]
    room = np.minimum(following - ordered, usual_step(ordered).to_timedelta64())
    return ordered + room * ((np.arange(len(ordered)) - first) / (stop - first))
