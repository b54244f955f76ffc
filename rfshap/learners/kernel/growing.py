"""Grow one random forest for every coalition of a batch, all at once.

Tree k has the same bag for every coalition, and each node orders all columns at random from a hash of its path. A
coalition's candidates are its first `mtry` members in that order, so it gets an ordinary random forest whatever else
is in the batch. Coalitions that choose the same split share the work below it. Test rows travel down as the tree
grows: no tree is stored, and a branch without test rows is never grown.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from rfshap.learners.kernel.lanes import RECORD, at, step, sum_records
from rfshap.learners.kernel.memory import MAX_DEPTH, ORDERS, TASK_FIELDS, Work
from rfshap.learners.kernel.splitting import EITHER_SIDE, ONE_ROW, find_split, records_of

VERSION = 1
"""Raise this when a change anywhere in the kernel changes a score. It keeps cached scores apart, and since numba
watches only this file, the edit also renews the compiled code."""


class Node(NamedTuple):
    depth: int
    path: int
    first_row: int
    rows: int
    first_test: int
    tests: int
    first_coalition: int
    coalitions: int


@step
def _mix(state: int, salt: int) -> int:
    """SplitMix64: a non-negative number that looks random."""
    z = np.uint64(state) + np.uint64(salt + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@step
def _below(random: int, limit: int) -> int:
    return ((random >> 32) * limit) >> 31


@step
def _draw_bag(work: Work, seed: int) -> int:
    """Draw rows with replacement, copy the distinct ones together, and return how many there are."""
    drawn, total = at(work.drawn, 0), len(work.drawn)
    for row in range(total):
        drawn[row] = 0
    for draw in range(work.draws):
        drawn[_below(_mix(seed, draw), total)] += 1
    count = 0
    for row in range(total):
        if drawn[row]:
            for output in range(len(work.targets)):
                target, weight = at(work.targets, output * total)[row], np.float32(drawn[row])
                record = at(work.records, RECORD * (output * work.draws + count))
                record[0], record[1], record[2], record[3] = weight * target, weight, 1, ONE_ROW + weight
                at(work.bag_targets, output * work.draws)[count] = target
            at(work.rows, 0)[count], drawn[count] = count, row
            count += 1
    for column in range(len(work.codes)):
        for i in range(count):
            at(work.bag_codes, column * work.draws)[i] = at(work.codes, column * total)[drawn[i]]
    return count


@step
def _draw_orders(work: Work, seed: int) -> None:
    columns = len(work.codes)
    for line in range(ORDERS):
        order = at(work.orders, 2 * columns * line)
        for column in range(columns):
            place = _below(_mix(seed, line * columns + column), column + 1)
            order[column] = order[place]
            order[place] = column
        for place in range(columns):
            order[columns + place] = order[place]


@step
def _rows_of(work: Work, node: Node) -> Any:
    return at(work.rows, node.depth * work.draws + node.first_row)


@step
def _tests_of(work: Work, node: Node) -> Any:
    return at(work.tests, node.depth * work.tests.shape[1] + node.first_test)


@step
def _weigh(work: Work, node: Node) -> float:
    """Put the node's mean targets in `work.means`, and return its weight."""
    weight: Any = np.float32(0)
    for output in range(len(work.means)):
        total, weight = sum_records(records_of(work, output), _rows_of(work, node), node.rows)
        at(work.means, 0)[output] = total / weight
    return weight


@step
def _is_pure(work: Work, node: Node) -> bool:
    rows = _rows_of(work, node)
    for output in range(len(work.means)):
        targets = at(work.bag_targets, output * work.draws)
        for i in range(1, node.rows):
            if targets[rows[i]] != targets[rows[0]]:
                return False
    return True


@step
def _settle_leaf(work: Work, node: Node, coalitions: Any, count: int) -> None:
    tests, outputs = _tests_of(work, node), len(work.means)
    for output in range(outputs):
        mean = at(work.means, 0)[output]
        square = np.float64(mean) * np.float64(mean) * node.tests
        for member in range(count):
            coalition = np.int64(coalitions[member])
            predictions = at(work.predictions, (coalition * outputs + output) * work.tests.shape[1])
            for i in range(node.tests):
                predictions[tests[i]] += mean
            at(work.squares, 0)[coalition] += square


@step
def _choose_splits(work: Work, node: Node, weight: float) -> int:
    """Set each coalition's `choice` to one of the splits in `tried`, or -1. Return how many were tried."""
    columns, batch = work.members.shape
    coalitions = at(work.coalitions, node.first_coalition)
    wanted, best_gain, choice = at(work.wanted, 0), at(work.best_gain, 0), at(work.choice, 0)
    order = at(work.orders, 2 * columns * (node.path % ORDERS) + _below(node.path, columns))
    for i in range(node.coalitions):
        wanted[i], best_gain[i], choice[i] = work.mtry, 0, -1

    # Columns that no coalition here holds are sifted out without a branch, which would be a coin toss to predict.
    held, count = at(work.tried, 3 * (columns + 1)), 0
    for place in range(columns):
        members, anyone = at(work.members, order[place] * batch), 0
        for i in range(node.coalitions):
            anyone |= members[coalitions[i]]
        held[count] = order[place]
        count += anyone

    tried = 0
    for place in range(count):
        members, asked, looking = at(work.members, held[place] * batch), 0, 0
        for i in range(node.coalitions):
            open_to_more = np.int64((wanted[i] > 0) | (choice[i] < 0))
            asked |= open_to_more & members[coalitions[i]]
            looking |= open_to_more
        if not looking:
            break
        if not asked:
            continue
        gain, threshold, shift = find_split(work, held[place], _rows_of(work, node), node.rows, weight)
        split = at(work.tried, 3 * tried)
        split[0], split[1], split[2] = held[place], threshold, shift
        for i in range(node.coalitions):
            takes = (members[coalitions[i]] != 0) & ((wanted[i] > 0) | (choice[i] < 0))
            offer = gain * np.float32(takes)
            wanted[i] -= takes
            choice[i] += (tried - choice[i]) * (offer > best_gain[i])
            best_gain[i] = max(best_gain[i], offer)
        tried += 1
    return tried


@step
def _expand(work: Work, node: Node, side: int, pending: int) -> int:
    """Make the node a leaf, or add a task for each split that a coalition chooses. Return the number of tasks."""
    coalitions, choice = at(work.coalitions, node.first_coalition), at(work.choice, 0)
    weight = _weigh(work, node)
    if node.rows < 2 * work.min_leaf or node.depth == MAX_DEPTH or _is_pure(work, node):
        _settle_leaf(work, node, coalitions, node.coalitions)
        return pending
    tried = _choose_splits(work, node, weight)
    start = (2 * node.depth + side + 1) * work.coalitions.shape[1]
    end = start + node.coalitions
    number = choice[0] if node.coalitions == 1 else -1
    while start < end and number < tried:
        group, size = at(work.coalitions, start), 0
        for i in range(node.coalitions):
            group[size] = coalitions[i]
            size += choice[i] == number
        if number >= 0:
            task, split = at(work.tasks, TASK_FIELDS * pending), at(work.tried, 3 * number)
            task[0], task[1], task[2], task[3] = node.depth, node.path, node.first_row, node.rows
            task[4], task[5], task[6], task[7] = node.first_test, node.tests, start, size
            task[8], task[9], task[10] = split[0], split[1], split[2]
            pending += size > 0
        elif size:
            _settle_leaf(work, node, group, size)
        start += size
        number += 1
    return pending


@step
def _partition(codes: Any, source: Any, target: Any, count: int, threshold: int, shift: int) -> tuple[int, int]:
    """Write left rows from the front and right rows from the back, without a branch.

    Return the number on the left, and how many unused codes follow the threshold.
    """
    left, unused = 0, 255
    for i in range(count):
        row = source[i]
        beyond = ((codes[row] + shift) & 255) - threshold - 1
        target[left] = target[count - 1 - i + left] = row
        left -= beyond >> 63
        unused = min(unused, beyond & 255)
    return left, unused


@step
def _divide(work: Work, node: Node, column: int, threshold: int, shift: int) -> tuple[int, int]:
    """Send the node's training and test rows down one level. Return how many of each went left."""
    tests = work.tests.shape[1]
    codes, below = at(work.bag_codes, column * work.draws), node.depth + 1
    target = at(work.rows, below * work.draws + node.first_row)
    left, unused = _partition(codes, _rows_of(work, node), target, node.rows, threshold, max(shift, 0))
    threshold += (unused + 1) >> 1
    if shift == EITHER_SIDE:  # A test row with a missing value joins the larger side.
        shift = int(2 * left > node.rows)
        threshold += shift
    codes, target = at(work.test_codes, column * tests), at(work.tests, below * tests + node.first_test)
    return left, _partition(codes, _tests_of(work, node), target, node.tests, threshold, shift)[0]


@step
def _children(node: Node, left_rows: int, left_tests: int) -> tuple[Node, Node]:
    depth, path, first_row, rows, first_test, tests, group, size = node
    left = Node(depth + 1, _mix(path, 0), first_row, left_rows, first_test, left_tests, group, size)
    first_row, first_test = first_row + left_rows, first_test + left_tests
    return left, Node(
        depth + 1, _mix(path, 1), first_row, rows - left_rows, first_test, tests - left_tests, group, size
    )


@njit(nogil=True, cache=True, _nrt=False, error_model="numpy")
def grow_forests(work: Work, trees: int, seed: int) -> None:
    """Add each tree's predictions for the test rows, and their squares, to `work`."""
    tests, batch = work.tests.shape[1], work.members.shape[1]
    for test in range(tests):
        at(work.tests, 0)[test] = test
    for coalition in range(batch):
        at(work.coalitions, 0)[coalition] = coalition
    for tree in range(trees):
        _draw_orders(work, _mix(seed, 3 * tree))
        bag = _draw_bag(work, _mix(seed, 3 * tree + 1))
        left = right = Node(0, _mix(seed, 3 * tree + 2), 0, bag, 0, tests, 0, batch)
        pending, sides = 0, 1
        while True:
            for side in range(sides):
                child = right if side else left
                if child.tests:
                    pending = _expand(work, child, side, pending)
            if not pending:
                break
            pending, sides = pending - 1, 2
            task = at(work.tasks, TASK_FIELDS * pending)
            node = Node(task[0], task[1], task[2], task[3], task[4], task[5], task[6], task[7])
            rows, tested = _divide(work, node, task[8], task[9], task[10])
            left, right = _children(node, rows, tested)
