"""The best split of one node on one column.

A split sends a row left when `(code + shift) % 256 <= threshold`. Missing values have the highest code, so they go
right at shift 0 and left at shift 1. The gain is the fall in squared error, up to a factor shared by the whole node.
"""

from typing import Any

import numpy as np

from rfshap.learners.kernel.lanes import (
    RECORD,
    WIDTH,
    add_record,
    at,
    floor,
    highest,
    if_at_most,
    load,
    load_fields,
    spread,
    step,
    store,
    sum_before,
)
from rfshap.learners.kernel.memory import Work

FEW_ROWS = 48
"""Up to here, comparing every row with every other beats a histogram."""
ONE_ROW = 1024
"""A tally is `ONE_ROW * rows + weight`, so that in a small node one addition counts both."""
EITHER_SIDE = -1
"""In place of a shift: the node has no missing value to learn a side from."""
BLOCK = RECORD * WIDTH


@step
def records_of(work: Work, output: int) -> Any:
    return at(work.records, RECORD * output * work.draws)


@step
def _gains(squares: Any, left_rows: Any, left_weight: Any, count: int, weight: float, min_leaf: int) -> Any:
    gains = squares / (left_weight * (spread(weight) - left_weight))
    return if_at_most(min_leaf, left_rows, if_at_most(left_rows, count - min_leaf, gains, 0), 0)


@step
def _best_lane(gains: Any, thresholds: Any) -> tuple[float, float]:
    gain = highest(gains)
    return gain, 255 - highest(if_at_most(gain, gains, spread(255) - thresholds, 0))


@step
def _by_comparing(work: Work, codes: Any, rows: Any, count: int, weight: float, shift: int) -> tuple[float, float]:
    """Each lane tries one row's code as the threshold."""
    values, shifted = at(work.values, 0), at(work.shifted, shift)
    store(values, count & -WIDTH, spread(255))
    for i in range(count):
        values[i] = shifted[codes[rows[i]]]
    best_gains, best_thresholds = spread(0), spread(0)
    for block in range(0, count, WIDTH):
        thresholds, squares, left_rows, left_weight = load(values, block), spread(0), spread(0), spread(0)
        for output in range(len(work.means)):
            records, tally, left_sum = records_of(work, output), spread(0), spread(0)
            for i in range(count):
                record = RECORD * np.int64(rows[i])
                left_sum += if_at_most(values[i], thresholds, records[record], 0)
                tally += if_at_most(values[i], thresholds, records[record + 3], 0)
            left_rows = floor(tally * (1 / ONE_ROW))
            left_weight = tally - left_rows * ONE_ROW
            excess = left_sum - left_weight * at(work.means, 0)[output]
            squares += excess * excess
        gains = _gains(squares, left_rows, left_weight, count, weight, work.min_leaf)
        best_thresholds = if_at_most(gains, best_gains, best_thresholds, thresholds)
        best_gains = if_at_most(gains, best_gains, best_gains, gains)
    return _best_lane(best_gains, best_thresholds)


@step
def _fill_histogram(work: Work, codes: Any, rows: Any, count: int, shift: int, output: int) -> tuple[Any, Any, Any]:
    """Lane k gets bins 16k to 16k + 15. Return the sum, weight and rows of all bins before each lane's first."""
    bins, slots, records = at(work.histogram, 0), at(work.slots, shift), records_of(work, output)
    for i in range(count):
        row = np.int64(rows[i])
        add_record(bins, slots[codes[row]], records, RECORD * row)
    for quarter in range(0, BLOCK, WIDTH):
        total = load(bins, quarter)
        for place in range(1, WIDTH):
            total += load(bins, place * BLOCK + quarter)
        store(bins, WIDTH * BLOCK + quarter, total)
    sums, weights, counts = load_fields(bins, WIDTH * BLOCK)
    return sum_before(sums), sum_before(weights), sum_before(counts)


@step
def _take_bins(work: Work, place: int) -> tuple[Any, Any, Any]:
    """One bin of each lane, which is left empty for the next histogram."""
    bins = at(work.histogram, place * BLOCK)
    fields = load_fields(bins, 0)
    for quarter in range(0, BLOCK, WIDTH):
        store(bins, quarter, spread(0))
    return fields


@step
def _by_histogram(work: Work, codes: Any, rows: Any, count: int, weight: float, shift: int) -> tuple[float, float]:
    """Each lane walks 16 of the 256 thresholds."""
    earlier, last = at(work.excesses, 0), len(work.means) - 1
    best_gains, best_places = spread(0), spread(0)
    for output in range(last + 1):
        left_sum, left_weight, left_rows = _fill_histogram(work, codes, rows, count, shift, output)
        for place in range(WIDTH):
            sums, weights, counts = _take_bins(work, place)
            left_sum, left_weight, left_rows = left_sum + sums, left_weight + weights, left_rows + counts
            excess = left_sum - left_weight * at(work.means, 0)[output]
            squares = excess * excess
            if output:
                squares += load(earlier, place * WIDTH)
            if output < last:
                store(earlier, place * WIDTH, squares)
                continue
            gains = _gains(squares, left_rows, left_weight, count, weight, work.min_leaf)
            best_places = if_at_most(gains, best_gains, best_places, at(work.shifted, 0)[place])
            best_gains = if_at_most(gains, best_gains, best_gains, gains)
    return _best_lane(best_gains, sum_before(spread(WIDTH)) + best_places)


@step
def _any_missing(codes: Any, rows: Any, count: int) -> bool:
    i = 0
    while i < count and codes[rows[i]] != 255:
        i += 1
    return i < count


@step
def find_split(work: Work, column: int, rows: Any, count: int, weight: float) -> tuple[float, int, int]:
    """The gain (0 if the column cannot split the node), threshold and shift. `work.means` holds the node's means."""
    codes = at(work.bag_codes, column * work.draws)
    has_missing = at(work.has_missing, 0)[column] != 0 and _any_missing(codes, rows, count)
    best_gain, best_threshold, best_shift = np.float32(0), 0, 0
    for shift in range(1 + has_missing):
        if count <= FEW_ROWS:
            gain, threshold = _by_comparing(work, codes, rows, count, weight, shift)
        else:
            gain, threshold = _by_histogram(work, codes, rows, count, weight, shift)
        if shift == 0 or gain > best_gain:
            best_gain, best_threshold, best_shift = gain, int(threshold), shift
    return best_gain, best_threshold, best_shift if has_missing else EITHER_SIDE
