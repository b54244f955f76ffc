"""The default learner: binned random forests, grown a batch of coalitions at a time."""

from dataclasses import dataclass

import numpy as np

from rfshap.learners.base import ForestRules, correction
from rfshap.learners.fold import Fold
from rfshap.learners.kernel.growing import VERSION, grow_forests
from rfshap.learners.kernel.memory import allocate


@dataclass(frozen=True)
class FastForest:
    rules: ForestRules

    @property
    def key(self) -> str:
        return f"forest {VERSION} {self.rules}"

    def score(self, fold: Fold, coalitions: np.ndarray) -> np.ndarray:
        predictions, squares = self._grow(fold, coalitions)
        trees, targets = self.rules.trees, _outputs(fold, fold.test_targets)
        errors = np.empty(len(coalitions))
        for start in range(0, len(coalitions), 64):
            batch = slice(start, start + 64)
            mean = predictions[batch].astype(float).reshape(-1, targets.size) / trees
            variance = (squares[batch] - trees * (mean**2).sum(axis=1)) / max(trees - 1, 1)
            errors[batch] = ((mean - targets.ravel()) ** 2).sum(axis=1) - correction(variance * (trees > 1), trees)
        return fold.score(errors * fold.test_targets.shape[1] / len(targets))

    def residuals(self, fold: Fold, coalitions: np.ndarray) -> np.ndarray:
        """Held-out errors of shape (coalitions, outputs, test rows)."""
        return _outputs(fold, fold.test_targets) - self._grow(fold, coalitions)[0] / self.rules.trees

    def _grow(self, fold: Fold, coalitions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        train, test = fold.codes
        targets = np.ascontiguousarray(_outputs(fold, fold.train_targets), np.float32)
        members = np.ascontiguousarray(coalitions, np.uint8)
        rules = self.rules.draws(len(fold.train)), self.rules.mtry, self.rules.min_leaf
        work = allocate(train, targets, test, members, *rules)
        grow_forests(work, self.rules.trees, fold.seed)
        return work.predictions, work.squares


def _outputs(fold: Fold, targets: np.ndarray) -> np.ndarray:
    """Centred targets as (outputs, rows). Of two classes, the second only mirrors the first."""
    return (targets - fold.mean).T[: 1 if targets.shape[1] == 2 else None]
