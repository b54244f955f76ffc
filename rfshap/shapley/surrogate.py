"""A small boosted-tree model of a sampled table, whose Shapley values have a closed form."""

from dataclasses import dataclass

import numpy as np
from scipy.special import beta

TREES, DEPTH, RATE = 120, 5, 0.18
DAMPING = 2
"""Added to a leaf's count, so that a leaf of few coalitions says less."""


@dataclass(frozen=True)
class Surrogate:
    """A sum of leaves. Each pays its value when all its players marked 1 are in and all marked -1 are out."""

    conditions: np.ndarray  # (leaves, players)
    values: np.ndarray  # (leaves,)

    def shapley_values(self) -> np.ndarray:
        inside, outside, a, b = self._sides()
        return self._paid(a, b + 1) @ inside - self._paid(a + 1, b) @ outside

    def interactions(self) -> np.ndarray:
        inside, outside, a, b = self._sides()
        mixed = inside.T * self._paid(a, b) @ outside
        index = inside.T * self._paid(a - 1, b + 1) @ inside + outside.T * self._paid(a + 1, b - 1) @ outside
        index -= mixed + mixed.T
        np.fill_diagonal(index, 0)
        return index

    def given(self, player: int, present: bool) -> "Surrogate":
        """The game among the others when this player is always in, or always out."""
        possible = self.conditions[:, player] != (-1 if present else 1)
        conditions = self.conditions[possible]
        conditions[:, player] = 0
        return Surrogate(conditions, self.values[possible])

    def _sides(self) -> tuple[np.ndarray, ...]:
        inside, outside = self.conditions > 0, self.conditions < 0
        return inside.astype(np.float32), outside.astype(np.float32), inside.sum(axis=1), outside.sum(axis=1)

    def _paid(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Each leaf's value times (a - 1)! (b - 1)! / (a + b - 1)!, the chance of the orders in which it is paid."""
        return np.where((a > 0) & (b > 0), self.values * beta(np.maximum(a, 1), np.maximum(b, 1)), 0)


def fit_surrogate(coalitions: np.ndarray, scores: np.ndarray) -> tuple[Surrogate, np.ndarray]:
    """The surrogate, and what it leaves unexplained of each score."""
    members = np.hstack([coalitions, np.ones((len(coalitions), 1))]).astype(np.float32)
    residuals, conditions, values = scores - scores.mean(), [], []
    for _ in range(TREES):
        leaf, paths = _grow_tree(members, residuals.astype(np.float32))
        counts = np.bincount(leaf, minlength=len(paths))
        means = RATE * np.bincount(leaf, residuals, len(paths)) / (counts + DAMPING)
        residuals = residuals - means[leaf]
        conditions.append(paths[counts > 0])
        values.append(means[counts > 0])
    return Surrogate(np.vstack(conditions), np.concatenate(values)), residuals


def _grow_tree(members: np.ndarray, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each coalition's leaf and each leaf's conditions. The last column of `members` is all ones: no split."""
    rows, node = np.arange(len(members)), np.zeros(len(members), np.intp)
    paths = np.zeros((1, members.shape[1]), np.int8)
    for _ in range(DEPTH):
        nodes = np.arange(len(paths))
        here = (node == nodes[:, None]).astype(np.float32)
        counts, sums = here @ members, here * residuals @ members
        others = counts[:, -1:] - counts
        gains = (sums * counts[:, -1:] - sums[:, -1:] * counts) ** 2 / np.maximum(counts * others, 1)
        gains[(counts < 2) | (others < 2)] = 0
        player = np.where(gains.max(axis=1) > 0, gains.argmax(axis=1), -1)
        paths = np.repeat(paths, 2, axis=0)
        paths[2 * nodes, player], paths[2 * nodes + 1, player] = -1, 1
        node = 2 * node + members[rows, player[node]].astype(np.intp)
    return node, paths[:, :-1]
