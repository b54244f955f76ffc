"""Send a node's rows to its two children."""

from typing import Any

from rfshap.learners.fold import MISSING
from rfshap.learners.kernel.lanes import (
    HALF,
    WIDTH,
    at,
    copy_in_order,
    gather,
    highest,
    if_at_most,
    lowest,
    maximum,
    minimum,
    spread,
    step,
    store,
    which_at_most,
)
from rfshap.learners.kernel.memory import Work
from rfshap.learners.kernel.splitting import EITHER_SIDE


@step
def _append(work: Work, target: Any, length: int, source: Any, offset: int, chosen: int) -> int:
    """Add the rows whose bits are set to a list, and return its new length. What follows the list is overwritten."""
    for half in (0, HALF):
        mask = chosen >> half & 255
        copy_in_order(target, length, source, offset + half, at(work.set_bits, 0)[mask])
        length += at(work.bit_counts, 0)[mask]
    return length


@step
def partition(
    work: Work, codes: Any, first: int, count: int, free: int, threshold: int, shift: int
) -> tuple[int, int, int]:
    """List the left rows at `free`, and the right rows `count + WIDTH` further on.

    Return the number on the left, and the nearest shifted codes on the left and right.
    """
    source, left, right = at(work.lists, first), at(work.lists, free), at(work.lists, free + count + WIDTH)
    lefts, rights, below, above = 0, 0, spread(0), spread(255)
    for i in range(0, count, WIDTH):
        shifted = gather(codes, source, i) + shift & 255
        goes_left, real = which_at_most(shifted, threshold), (1 << min(count - i, WIDTH)) - 1
        lefts = _append(work, left, lefts, source, i, real & goes_left)
        rights = _append(work, right, rights, source, i, real & ~goes_left)
        below = maximum(below, if_at_most(shifted, threshold, shifted, 0))
        above = minimum(above, if_at_most(shifted, threshold, spread(255), shifted))
    store(left, lefts, spread(left[0]))
    store(right, rights, spread(right[0]))
    return lefts, highest(below), lowest(above)


@step
def rule_for_tests(below: int, above: int, shift: int, left_is_larger: bool) -> tuple[int, int]:
    """The threshold and shift for test rows, whose codes may lie between those of the two sides."""
    if shift == EITHER_SIDE:  # A missing value joins the larger side.
        return (below + above >> 1) + left_is_larger, int(left_is_larger)
    if shift == 0 and above == MISSING:  # Only the missing values go right.
        return MISSING - 1, shift
    if shift == 1 and below == 0:  # Only they go left.
        return 0, shift
    return below + above >> 1, shift
