"""One run's rows, as every learner sees them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

MISSING = 255
"""The code of a missing value. Readings take the codes below it."""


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
        """Training and test values in quantile bins of the training rows, as bytes of shape (columns, rows)."""
        train, test = (np.empty(values.shape[::-1], np.uint8) for values in (self.train, self.test))
        for column in range(self.train.shape[1]):
            edges = _bin_edges(self.train[:, column])
            for codes, values in ((train, self.train[:, column]), (test, self.test[:, column])):
                codes[column] = np.where(np.isnan(values), MISSING, np.searchsorted(edges, values))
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


def _bin_edges(values: np.ndarray) -> np.ndarray:
    """Midpoints between distinct values: all of them where they fit, else about evenly spread over the rows."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    cuts = np.arange(len(distinct) - 1)
    if len(distinct) > MISSING:
        # A value that fills many rows, such as a shutdown's zero, must not use up the bins of the others.
        reach = np.cumsum(np.minimum(counts, max(1, counts.sum() // MISSING)))
        cuts = np.unique(np.searchsorted(reach, np.arange(1, MISSING) * reach[-1] / MISSING).clip(max=cuts[-1]))
    return (distinct[cuts].astype(float) + distinct[cuts + 1]) / 2
