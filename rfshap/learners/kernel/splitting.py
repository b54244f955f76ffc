"""The best split of one node on one column.

A split sends a row left when `(code + shift) % 256 <= threshold`. Missing values have the highest code, so they go
right at shift 0 and left at shift 1. The gain is the fall in squared error, up to a factor shared by the whole node.
"""

from typing import Any

import numpy as np

from rfshap.learners.fold import MISSING
from rfshap.learners.kernel.lanes import (
    HALF,
    WIDTH,
    at,
    bits_of,
    gather_bytes,
    highest,
    if_at_most,
    lane_numbers,
    load,
    lowest,
    maximum,
    minimum,
    running_total,
    spread,
    step,
    store,
    to_float,
    which_at_most,
)
from rfshap.learners.kernel.memory import BINS, Work
from rfshap.learners.kernel.tallies import CHUNK, LONG, SHORT, is_small, tallies_of, unpack

FEWER_BINS = 64
"""A node of up to `CHUNK` rows merges neighbouring codes until its range fits in this many bins."""
EITHER_SIDE = 2
"""In place of a shift: the node has no missing value to learn a side from."""


@step
def _offers(work: Work, count: int, weight: float, left: tuple[Any, Any, Any], thresholds: Any) -> Any:
    """Integers that rank splits by gain, then by the lower threshold, which is in the last byte. 0 is no split."""
    rows, weights, squares = left
    gains = squares / (weights * (spread(weight) - weights))
    offers = (bits_of(gains) | 255) - thresholds
    return if_at_most(minimum(rows, spread(count) - rows), work.min_leaf - 1, spread(0), offers)


@step
def _by_comparing(work: Work, count: int, weight: float) -> int:
    """Each lane tries one row's code as the threshold.

    A row's key is its code above its tally, and a lane's limit is the next code above an empty tally. So the lesser of
    the two holds the row's tally if the row goes left, and nothing otherwise.
    """
    values, keys, best = at(work.values, 0), at(work.keys, 0), spread(0)
    for block in range(0, count, WIDTH):
        thresholds, rows, weights, squares = load(values, block), spread(0), spread(0), spread(0.0)
        limits = thresholds - 127 << 24
        for output in range(len(work.means)):
            for i in range(0, count, WIDTH):
                store(keys, i, load(values, i) - 128 << 24 | load(tallies_of(work, output), i))
            left = spread(0)
            for i in range(0, count, HALF):
                for lane in range(HALF):
                    left += minimum(limits, keys[i + lane])
            rows, weights, excesses = unpack(left, SHORT)
            squares += to_float(excesses) * to_float(excesses)
        best = maximum(best, _offers(work, count, weight, (rows, to_float(weights), squares), thresholds))
    return highest(best)


@step
def _sum_bins(work: Work, count: int, output: int, first: int, bins: int) -> None:
    """Put the count, weight and excess of the rows up to each bin in `work.left_sums`."""
    values, tallies, sums = at(work.values, 0), tallies_of(work, output), at(work.left_sums, 3 * BINS * output)
    histogram = at(work.histogram, -first)
    for start in range(0, count, CHUNK):
        for i in range(start, min(start + CHUNK, count), 4):
            for lane in range(4):
                histogram[values[i + lane]] += tallies[i + lane]
        left = spread(0)
        for place in range(0, bins, WIDTH):
            left = running_total(load(histogram, first + place), left)
            store(histogram, first + place, spread(0))
            rows, weights, excesses = unpack(left, LONG)
            if start:
                rows += load(sums, place)
                weights += load(sums, BINS + place)
                excesses += load(sums, 2 * BINS + place)
            store(sums, place, rows)
            store(sums, BINS + place, weights)
            store(sums, 2 * BINS + place, excesses)


@step
def _by_histogram(work: Work, count: int, weight: float, low: int, high: int, exact: bool) -> int:
    """Each lane tries the last code of one bin as the threshold."""
    merged = 0 if exact else (high - low >= FEWER_BINS) + (high - low >= 2 * FEWER_BINS)
    first = low >> merged
    bins = (high >> merged) - first + 1
    for i in range(0, count, WIDTH):
        store(at(work.values, 0), i, load(at(work.values, 0), i) >> merged)
    for output in range(len(work.means)):
        _sum_bins(work, count, output, first, bins)
    sums, best = at(work.left_sums, 0), spread(0)
    for place in range(0, bins - 1, WIDTH):
        weights, squares = to_float(load(sums, BINS + place)), spread(0.0)
        for output in range(len(work.means)):
            line = at(work.left_sums, (3 * output + 2) * BINS)
            # Rounding leaves the whole node a little excess, which would favour splits near its upper end.
            excesses = to_float(load(line, place)) - weights * (np.float32(line[bins - 1]) / weight)
            squares += excesses * excesses
        thresholds = (lane_numbers() + (first + place + 1) << merged) - 1
        best = maximum(best, _offers(work, count, weight, (load(sums, place), weights, squares), thresholds))
    return highest(best)


@step
def find_split(work: Work, column: int, rows: Any, count: int, weight: float) -> tuple[int, int]:
    """The best offer (0 if the column cannot split the node) and its shift. The node's tallies must be packed."""
    codes, values = at(work.bag_codes, column * work.draws), at(work.values, 0)
    best, best_shift, has_missing = 0, EITHER_SIDE, False
    for shift in range(2):
        lows, highs = spread(255), spread(0)
        for i in range(0, count, WIDTH):
            shifted = gather_bytes(codes, rows, i) + shift & 255
            store(values, i, shifted)
            lows, highs = minimum(lows, shifted), maximum(highs, shifted)
        has_missing |= which_at_most(spread(MISSING), highs) != 0
        if is_small(count, weight):
            offer = _by_comparing(work, count, weight)
        else:
            offer = _by_histogram(work, count, weight, lowest(lows), highest(highs), has_missing or count > CHUNK)
        if not has_missing:
            return offer, EITHER_SIDE
        if offer > best:
            best, best_shift = offer, shift
    return best, best_shift
