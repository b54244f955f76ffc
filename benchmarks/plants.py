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


def tank(seed: int, rows: int = 3000) -> pd.DataFrame:
    """One tag acts after 4 rows and through a tank of 12, and another at once. About 94% can be explained."""
    rng = np.random.default_rng([seed, 1])
    dose, air, idle = (drift(rng, rows + 100, memory) for memory in (3, 6, 10))
    felt = lfilter([1 - np.exp(-1 / 12)], [1, -np.exp(-1 / 12)], np.roll(dose, 4))
    kpi = 3 * felt - 0.5 * air + 0.36 * rng.normal(size=rows + 100)
    return pd.DataFrame({"dose": dose, "air": air, "idle": idle, "kpi": kpi})[100:].reset_index(drop=True)


def swamped(seed: int, rows: int = 3000) -> pd.DataFrame:
    """Two drivers, one up and one down, under a far larger drift that no tag records."""
    rng = np.random.default_rng([seed, 2])
    frame = pd.DataFrame({name: drift(rng, rows, 6) for name in ("up", "down", "idle")})
    wander = 0.25 * rng.normal(size=rows).cumsum()
    return frame.assign(
        walk=rng.normal(size=rows).cumsum(), kpi=frame.up - 0.7 * frame.down + wander + 0.3 * rng.normal(size=rows)
    )


def crowded(seed: int, memory: float) -> pd.DataFrame:
    """`plant`, with 30 more unrelated tags: random walks, slow tags and quick ones."""
    frame, rng = plant(seed, memory), np.random.default_rng([seed, 3])
    idle = [
        drift(rng, len(frame), each) if each else rng.normal(size=len(frame)).cumsum()
        for each in (0, 3, 20, 100, 300) * 6
    ]
    return frame.assign(**{f"idle {number}": values for number, values in enumerate(idle)})


def pasted_twice(seed: int, memory: float) -> pd.DataFrame:
    """`plant`, and then all its rows again."""
    return pd.concat([plant(seed, memory)] * 2, ignore_index=True)


def stacked(seed: int, memory: float) -> pd.DataFrame:
    """Three lines of 400 hours in turn. They share the drifting tag, and a drift in the KPI that no tag records."""
    frame, rng = plant(seed, memory), np.random.default_rng([seed, 4])
    frame["drifting"] = np.tile(frame["drifting"][:400], 3)
    frame["kpi"] += np.tile(0.3 * drift(rng, 400, 40), 3)
    frame["time"] = np.tile(pd.date_range("2025-01-01", periods=400, freq="h"), 3)
    return frame.assign(line=np.repeat(["L1", "L2", "L3"], 400)).sort_values("time", kind="stable", ignore_index=True)


PLANTED = ("tag03", "tag17", "tag28")


def export(rows: int, tags: int, memory: float, seed: int = 0) -> pd.DataFrame:
    """A wide table in which only the `PLANTED` tags matter. With a memory, its rows are minutes."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({f"tag{number:02}": drift(rng, rows, memory) for number in range(tags)})
    first, second, third = (frame[tag] for tag in PLANTED)
    frame = frame.assign(kpi=first + np.tanh(second) - 0.5 * third**2 + 0.5 * drift(rng, rows, memory / 10)).round(4)
    return frame.assign(time=pd.date_range("2025-01-01", periods=rows, freq="min").astype(str)) if memory else frame
