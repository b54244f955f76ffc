"""What the kernel reads and the scratch space it works in. One thread owns one `Work`."""

from typing import NamedTuple

import numpy as np

from rfshap.learners.kernel.lanes import RECORD, RECORD_OF_LANE, WIDTH

MAX_DEPTH = 100
ORDERS = 64
"""Random orders of the columns per tree. A node takes one of them, from a random starting place."""
TASK_FIELDS = 11


class Work(NamedTuple):
    codes: np.ndarray  # (columns, training rows), binned
    targets: np.ndarray  # (outputs, training rows)
    test_codes: np.ndarray  # (columns, test rows)
    has_missing: np.ndarray  # (columns,)
    members: np.ndarray  # (columns, coalitions), 0 or 1
    slots: np.ndarray  # where in the histogram each code + shift goes
    shifted: np.ndarray  # (code + shift) % 256, as a float
    draws: int
    mtry: int
    min_leaf: int

    # The results, summed over trees.
    predictions: np.ndarray  # (coalitions, outputs, test rows)
    squares: np.ndarray  # (coalitions,)

    # The tree in hand: its distinct rows, and how often each was drawn.
    drawn: np.ndarray
    bag_codes: np.ndarray
    bag_targets: np.ndarray
    records: np.ndarray  # (outputs, rows, RECORD): weight * target, weight, 1, tally
    orders: np.ndarray

    # A node owns one range of each list, in the line for its depth. Its children divide that range in the next line,
    # so the node's own rows stay in order for the next group of coalitions.
    rows: np.ndarray
    tests: np.ndarray
    coalitions: np.ndarray
    tasks: np.ndarray

    # The node in hand.
    means: np.ndarray
    values: np.ndarray
    histogram: np.ndarray
    excesses: np.ndarray
    tried: np.ndarray
    wanted: np.ndarray
    best_gain: np.ndarray
    choice: np.ndarray


def _aligned(size: int) -> np.ndarray:
    """Zeros that start on a cache line."""
    room = np.zeros(size + WIDTH, np.float32)
    return room[-room.ctypes.data % 64 // 4 :][:size]


def allocate(
    codes: np.ndarray, targets: np.ndarray, test_codes: np.ndarray, members: np.ndarray, *rules: int, missing: int
) -> Work:
    """`rules` are the draws per tree, mtry and the least rows in a leaf."""
    draws, mtry, min_leaf = rules
    (columns, coalitions), outputs, tests = members.shape, len(targets), test_codes.shape[1]
    shifted = np.arange(257) % 256
    return Work(
        codes=codes,
        targets=targets,
        test_codes=test_codes,
        has_missing=(codes == missing).any(axis=1).astype(np.uint8),
        members=members,
        slots=RECORD * (WIDTH * (shifted % WIDTH) + np.take(RECORD_OF_LANE, shifted // WIDTH)).astype(np.uint16),
        shifted=shifted.astype(np.float32),
        draws=draws,
        mtry=mtry,
        min_leaf=min_leaf,
        predictions=np.zeros((coalitions, outputs, tests), np.float32),
        squares=np.zeros(coalitions),
        drawn=np.empty(codes.shape[1], np.int32),
        bag_codes=np.empty((columns, draws), np.uint8),
        bag_targets=np.empty((outputs, draws), np.float32),
        records=_aligned(outputs * draws * RECORD),
        orders=np.empty((ORDERS, 2 * columns), np.int32),
        rows=np.empty((MAX_DEPTH + 1, draws), np.uint32),
        tests=np.empty((MAX_DEPTH + 1, tests), np.uint32),
        coalitions=np.empty((2 * MAX_DEPTH + 4, coalitions + 1), np.uint32),
        tasks=np.empty((2 * (MAX_DEPTH + 1) * columns, TASK_FIELDS), np.int64),
        means=np.empty(outputs, np.float32),
        values=_aligned(256),
        histogram=_aligned(RECORD * (256 + WIDTH)),
        excesses=_aligned(256),
        tried=np.empty((4, columns + 1), np.int32),
        wanted=np.empty(coalitions, np.int32),
        best_gain=np.empty(coalitions, np.float32),
        choice=np.empty(coalitions, np.int32),
    )
