"""Shapley values from a sample of coalitions."""

from itertools import cycle
from math import comb

import numpy as np

from rfshap.shapley.exact import all_coalitions
from rfshap.shapley.surrogate import Surrogate, fit_surrogate

MAX_PLAYERS = 200


def least_budget(players: int) -> int:
    """The empty and full coalitions, each player alone and each left out."""
    return min(2 * players + 2, 2**players)


def choose_coalitions(players: int, budget: int, rng: np.random.Generator) -> np.ndarray:
    """All coalitions if the budget allows. Else the least sample, then pairs of complements, evenly over sizes.

    The empty coalition comes first and the full one last. A larger budget extends a smaller one's sample.
    """
    if budget >= 2**players:
        return all_coalitions(players)
    halves = {row.tobytes(): row for row in np.eye(players, dtype=bool)}
    unused = {size: comb(players, size) // (1 + (2 * size == players)) for size in range(2, players // 2 + 1)}
    for size in cycle(rng.permutation(list(unused))):
        if 2 * len(halves) + 4 > budget:
            break
        before = len(halves)
        while unused[size] and len(halves) == before:
            row = rng.permutation(players) < size
            row = ~row if 2 * size == players and not row[0] else row
            halves[row.tobytes()] = row
        unused[size] -= len(halves) - before
    half = np.array(list(halves.values()))
    return np.vstack([np.zeros(players, bool), half, ~half, np.ones(players, bool)])


def regression_values(coalitions: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Least squares under Shapley's kernel, with an intercept per size. The values add up to v(all) - v(empty)."""
    m, sizes = coalitions.shape[1], coalitions.sum(axis=1)
    table = np.column_stack([coalitions, scores])
    for size in np.unique(sizes):
        same = sizes == size
        weight = 1 / (size * (m - size) * same.sum()) if 0 < size < m else 0
        table[same] = (table[same] - table[same].mean(axis=0)) * np.sqrt(weight)
    deviations = np.linalg.lstsq(table[:, :-1], table[:, -1], rcond=1e-9)[0]
    return deviations - deviations.mean() + (scores[-1] - scores[0]) / m


def estimate_values(coalitions: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, Surrogate]:
    """The exact values of a surrogate, plus a regression estimate for what it missed."""
    surrogate, residuals = fit_surrogate(coalitions, scores)
    return surrogate.shapley_values() + regression_values(coalitions, residuals), surrogate
