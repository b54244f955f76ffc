"""Which rows a filter keeps, and in which rows a step blanks readings."""

import operator
from datetime import datetime

import numpy as np
import pandas as pd

from rfshap.data.preparing.clock import Clock
from rfshap.data.preparing.columns import comparable, covering, numbers, stretches, times
from rfshap.data.preparing.steps import Blank, BlankFrozen, BlankPeriod, BlankZeros, Condition, Period
from rfshap.data.preparing.wording import duration
from rfshap.data.table import Table
from rfshap.errors import InputError

_COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def within(table: Table, period: Period | BlankPeriod) -> np.ndarray:
    by_time = isinstance(period.start, datetime) or isinstance(period.end, datetime)
    axis = pd.Index(times(table)) if by_time else table.frame.index
    inside = np.ones(len(axis), bool)
    if period.start is not None:
        inside &= axis >= period.start
    if period.end is not None:
        inside &= axis <= period.end
    return inside


def holds(table: Table, condition: Condition) -> np.ndarray:
    column, value, compare = table.frame[condition.tag], condition.value, _COMPARE[condition.op]
    present = column.notna().to_numpy()
    kind = table.kind(condition.tag)
    if kind == "empty":
        return present
    if kind == "number":
        try:
            return present & compare(column.to_numpy(), float(value))
        except ValueError:
            raise InputError(f"'{condition.tag}' holds numbers, and '{value}' is not one. Give a number.") from None
    if kind == "time":
        raise InputError(f"'{condition.tag}' holds times. Keep or exclude a period instead.")
    if condition.op not in ("==", "!="):
        raise InputError(f"'{condition.tag}' holds names, which have no order. Compare it with == or !=.")
    return present & compare(column, value if isinstance(value, str) else f"{value:.15g}").to_numpy(bool)


def blanked(table: Table, step: Blank) -> np.ndarray:
    if isinstance(step, BlankPeriod):
        return within(table, step)
    if isinstance(step, BlankZeros):
        return zero_together([numbers(table, tag) for tag in step.tags])
    if isinstance(step, BlankFrozen):
        return _frozen(table, step)
    values = numbers(table, step.tag)
    return (values < (-np.inf if step.low is None else step.low)) | (
        values > (np.inf if step.high is None else step.high)
    )


def zero_together(columns: list[np.ndarray]) -> np.ndarray:
    """A tag that has no reading during an outage does not hide the outage."""
    zeros = np.zeros(len(columns[0]), np.int32)
    live = np.zeros(len(zeros), bool)
    for values in columns:
        zeros += values == 0
        live |= (values > 0) | (values < 0)
    return ~live & (zeros >= min(2, len(columns)))


def frozen_rows(columns: list[np.ndarray], at_least: str | int, clock: Clock | None) -> np.ndarray:
    """The columns are in order of time. Zeros do not count: a stopped pump truly stays at zero."""
    still = np.logical_and.reduce([(values[1:] == values[:-1]) & (values[1:] != 0) for values in columns])
    if isinstance(at_least, str):
        assert clock is not None
        length = duration(at_least)
        # Two equal readings on either side of a long gap are no evidence of what happened between them.
        first, last = stretches(still & (np.diff(clock.elapsed) < length))
        long = clock.elapsed[last + 1] - clock.elapsed[first] >= length - clock.step
    else:
        first, last = stretches(still)
        long = last + 2 - first >= at_least
    return covering(first[long], last[long] + 1, len(columns[0]))


def _frozen(table: Table, step: BlankFrozen) -> np.ndarray:
    clock = Clock.of(times(table)) if table.time or isinstance(step.at_least, str) else None
    order = clock.order if clock else slice(None)
    frozen = np.zeros(len(table.frame), bool)
    frozen[order] = frozen_rows([comparable(table, tag)[order] for tag in step.tags], step.at_least, clock)
    return frozen
