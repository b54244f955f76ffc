"""One run's rows, as every learner sees them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

MISSING = 65_535
"""The code of a missing value. Readings take the codes below it."""
MAX_STEPS = MISSING // 2
"""How many distinct readings of a column are told apart."""


@dataclass(frozen=True, eq=False)
class Fold:
    """Values are float32 (rows, columns), centred and scaled, NaN where missing; a category is its level's rank.

    Targets are (rows, outputs): one standardised column for a number, one-hot columns for classes.
    """

    train: np.ndarray
    test: np.ndarray
    train_targets: np.ndarray
    test_targets: np.ndarray
    levels: tuple[int, ...]
    """For each column, its number of levels, or 0 for a number."""
    seed: int

    @property
    def classifies(self) -> bool:
        return self.train_targets.shape[1] > 1

    @cached_property
    def mean(self) -> np.ndarray:
        """What the empty model predicts."""
        return self.train_targets.mean(axis=0)

    @cached_property
    def empty_error(self) -> float:
        """SSE(empty), which is also this run's weight when runs are pooled."""
        return float(((self.test_targets - self.mean) ** 2).sum())

    def score(self, errors: np.ndarray) -> np.ndarray:
        """v(S) = 1 - SSE(S) / SSE(empty)."""
        return 1 - errors / self.empty_error if self.empty_error > 0 else np.zeros_like(errors)

    @cached_property
    def codes(self) -> tuple[np.ndarray, np.ndarray]:
        """Training and test values as 16-bit codes in the same order, of shape (columns, rows).

        A byte would not do. A lone column's leaves could be no finer than its bins, so on thousands of rows noise would
        overfit less than in an ordinary forest, and its share would be off by 0.02.
        """
        train, test = (np.empty(values.shape[::-1], np.uint16) for values in (self.train, self.test))
        for column in range(self.train.shape[1]):
            edges, scale = _scale_of(self.train[:, column])
            for codes, values in ((train, self.train[:, column]), (test, self.test[:, column])):
                codes[column] = np.where(np.isnan(values), MISSING, scale[np.searchsorted(edges, values)])
        return train, test

    @cached_property
    def dense(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Standardised training and test values with gaps at the training mean and an indicator per level.

        The third array gives the column that each of these came from.
        """
        blocks, sources = [], []
        for column, levels in enumerate(self.levels):
            values = np.concatenate([self.train[:, column], self.test[:, column]]).astype(float)[:, None]
            block = np.where(np.isnan(values), np.nan, values == np.arange(levels)) if levels else values
            seen = block[: len(self.train)][~np.isnan(self.train[:, column])]
            mean, spread = (seen.mean(axis=0), seen.std(axis=0)) if len(seen) else (0.0, np.zeros(1))
            blocks.append(np.nan_to_num((block - mean) / np.where(spread > 0, spread, np.inf)))
            sources += [column] * block.shape[1]
        train, test = np.split(np.hstack(blocks), [len(self.train)])
        return train, test, np.array(sources)


def _scale_of(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Midpoints between distinct values, and the code of each step between them.

    A code is half rank and half reading. When the kernel cuts a range of codes into equal bins, the ranks keep an
    outlier from taking most of them, and the readings keep a cluster, such as a shutdown's, apart from its neighbours.
    """
    distinct, counts = np.unique(values[~np.isnan(values)].astype(float), return_counts=True)
    if len(distinct) < 2:
        return np.empty(0), np.zeros(1, np.uint16)
    cuts = np.arange(len(distinct) - 1)
    if len(distinct) > MAX_STEPS:
        # A value that fills many rows must not use up the steps of the others.
        reach = np.cumsum(np.minimum(counts, counts.sum() // MAX_STEPS))
        cuts = np.unique(np.searchsorted(reach, np.arange(1, MAX_STEPS) * reach[-1] / MAX_STEPS).clip(max=cuts[-1]))
    heights = np.append(0, distinct[cuts + 1] - distinct[0])
    scale = np.arange(len(heights)) + np.rint(heights / heights[-1] * len(cuts))
    return (distinct[cuts] + distinct[cuts + 1]) / 2, scale.astype(np.uint16)
