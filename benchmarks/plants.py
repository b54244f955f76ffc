"""Simulated plants whose true drivers are known."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

DRIVERS = ("linear", "optimum", "ore")
UNRELATED = ("drifting", "on/off", "categorical")


def drift(rng: np.random.Generator, rows: int, memory: float) -> np.ndarray:
    """Unit-variance noise that forgets its past in about `memory` rows. With no memory, rows are independent."""
    keep = np.exp(-1 / memory) if memory else 0.0
    return lfilter([np.sqrt(1 - keep**2)], [1, -keep], rng.normal(size=rows), zi=[keep * rng.normal()])[0]


def states(rng: np.random.Generator, rows: int, stay: float, count: int) -> np.ndarray:
    """A state that is drawn afresh about every `stay` rows."""
    return rng.integers(count, size=rows + 1)[np.cumsum(rng.random(rows) * stay < 1)]


def plant(seed: int, memory: float, rows: int = 1200) -> pd.DataFrame:
    """Three drivers that hold about 30%, 22% and 18% of the variance, and three tags that hold none."""
    rng = np.random.default_rng([seed, int(memory)])
    linear, optimum, ore = drift(rng, rows, memory), drift(rng, rows, memory), states(rng, rows, 2 * memory, 3)
    noise = 0.4 * drift(rng, rows, 3 * memory) + 0.37 * rng.normal(size=rows)
    return pd.DataFrame(
        {
            "linear": linear,
            "optimum": optimum,
            "ore": np.array(["oxide", "mixed", "fresh"])[ore],
            "drifting": np.cumsum(rng.normal(size=rows)) if memory else rng.normal(size=rows),
            "on/off": states(rng, rows, 4 * memory, 2).astype(float),
            "categorical": np.array(list("ABCDE"))[states(rng, rows, 3 * memory, 5)],
            "kpi": 0.55 * linear + 1.45 * np.exp(-(optimum**2)) * 0.95 + 0.52 * (ore - 1) + noise,
        }
    )
