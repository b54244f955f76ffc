"""A forest together with what turns plant values into its inputs, and its outputs into plant units."""

from dataclasses import dataclass

import numpy as np

from rfshap.inspection.forest import Forest


@dataclass(frozen=True)
class Axis:
    """A column. Inside the analysis a number is `(value - centre) / scale`, and a category is its level's position."""

    name: str
    centre: float = 0.0
    scale: float = 1.0
    levels: tuple[str, ...] = ()

    def to_plant(self, values: np.ndarray) -> np.ndarray:
        if self.levels:
            return np.array([*self.levels, None], object)[np.nan_to_num(values, nan=-1).astype(int)]
        return np.asarray(values, float) * self.scale + self.centre

    def from_plant(self, value: float | str) -> float:
        return self.levels.index(value) if isinstance(value, str) else (value - self.centre) / self.scale


def rank_levels(values: np.ndarray, ranks: list[np.ndarray]) -> np.ndarray:
    """Replace each category's positions by its learnt ranks. A number has no ranks."""
    ranked = values.copy()
    for column, order in enumerate(ranks):
        if len(order):
            ranked[:, column] = np.append(order, np.nan)[np.nan_to_num(values[:, column], nan=-1).astype(int)]
    return ranked


@dataclass(frozen=True, eq=False)
class Model:
    forest: Forest
    ranks: list[np.ndarray]
    target: Axis

    def predict(self, values: np.ndarray) -> np.ndarray:
        """(rows, 1) in the target's units, or (rows, classes) as probabilities."""
        return self.forest.predict(rank_levels(values, self.ranks)) * self.target.scale + self.target.centre
