"""How often verdicts and intervals are right: `python -m benchmarks.honesty [plants|turbine] [DRAWS]`."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import rfshap
from benchmarks.common import plant_file, print_table
from benchmarks.plants import DRIVERS, UNRELATED, plant

MEMORIES = (10, 30)
TURBINE_TAGS = ["AT", "AP", "AH", "TIT", "TAT"]


def judged(frame: pd.DataFrame, target: str, **settings: Any) -> pd.DataFrame:
    """A row per tag, with its verdict and what the paper's notch would say."""
    result = rfshap.analyze(frame, target, jobs=1, **settings)
    runs = pd.DataFrame(result.measures["rf_shapley"])
    lower, middle, upper = np.percentile(runs, [25, 50, 75], axis=0, method="hazen")
    notch = 1.57 * (upper - lower) / np.sqrt(len(runs))
    table = result.table().loc[runs.columns].assign(notch_low=middle - notch, notch_high=middle + notch)
    return table.assign(clear=table["verdict"] == "clear driver", split=result.split).rename_axis("tag").reset_index()


def rate(flags: pd.Series) -> str:
    return f"{flags.mean():.1%} ({flags.sum()} of {len(flags)})"


def simulate(memory: int, seed: int, split: str) -> pd.DataFrame:
    return judged(plant(seed, memory), "kpi", seed=seed, split=split).assign(memory=memory)


def plant_rows(draws: int) -> Iterator[list[str]]:
    def study(memories: tuple[int, ...], split: str) -> pd.DataFrame:
        tasks = [
            delayed(simulate)(memory, seed, split) for memory in memories for seed in range(draws // len(memories))
        ]
        return pd.concat(Parallel(-1)(tasks), ignore_index=True)

    def row(name: str, tags: pd.DataFrame, honest: pd.DataFrame, notches: bool) -> list[str]:
        # What an interval estimates is the learner's expected share: the mean over independent plants of one kind.
        expected = honest.groupby(["memory", "tag"])["share"].transform("mean")
        low, high = (tags["notch_low"], tags["notch_high"]) if notches else (tags["low"], tags["high"])
        called, strong = low > 0 if notches else tags["clear"], tags["tag"].isin(DRIVERS) & (expected >= 0.15)
        false = [rate(called[tags["tag"] == tag]) for tag in UNRELATED]
        return [name, *false, rate(called[strong]), rate((low <= expected) & (expected <= high))]

    series = study(MEMORIES, "auto")
    yield row("Series, default", series, series, notches=False)
    yield row("Series, random split and notches", study(MEMORIES, "random"), series, notches=True)
    independent = study((0,), "auto")
    yield row("Independent rows, default", independent, independent, notches=False)
    yield row("Independent rows, random split and notches", independent, independent, notches=True)


def with_walks(frame: pd.DataFrame, seed: int) -> pd.DataFrame:
    walks = np.random.default_rng(seed).normal(size=(2, len(frame))).cumsum(axis=1)
    return judged(frame.assign(walk1=walks[0], walk2=walks[1]), "NOX", seed=seed)


def turbine_rows(draws: int) -> Iterator[list[str]]:
    frame = pd.read_csv(plant_file("gas_turbine_2015.csv"))[[*TURBINE_TAGS, "NOX"]]
    tags = pd.concat(Parallel(-1)(delayed(with_walks)(frame, seed) for seed in range(draws)))
    walks, real = tags[tags["tag"].str.startswith("walk")], tags[tags["tag"] == "AT"]
    yield ["Interval above zero", rate(walks["low"] > 0), rate(real["low"] > 0)]
    yield ["Clear driver", rate(walks["clear"]), rate(real["clear"])]


def main(which: str = "plants turbine", draws: str = "0") -> None:
    if "plants" in which:
        header = ["Rows and rule", *(f"Unrelated, {tag}" for tag in UNRELATED), "Drivers of 0.15 or more", "Coverage"]
        print_table(header, plant_rows(int(draws) or 100))
    if "turbine" in which:
        print_table(["Rule", "Random walks", "AT"], turbine_rows(int(draws) or 50))


if __name__ == "__main__":
    main(*sys.argv[1:])
