"""The presets' shortcuts against the full computation: `python -m benchmarks.shortcuts [CASE...]`."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import rfshap
from benchmarks.common import plant_file, print_table
from benchmarks.plants import export

ALL_ROWS = 10**9
QUICK = {"preset": "quick"}


def real(name: str) -> Callable[[], Any]:
    return lambda: rfshap.read_table(plant_file(name))


def paired(rows: int, tags: int, memory: float) -> pd.DataFrame:
    """The planted tags, and two that matter only together."""
    frame = export(rows, 30, memory)
    frame["kpi"] += 0.7 * frame["tag00"] * frame["tag01"]
    return frame.drop(columns=[name for name in frame.columns[4:28] if name != "tag17"][: 30 - tags])


CASES: dict[str, tuple[Callable[[], Any], str, dict[str, Any], dict[str, Any]]] = {
    "Turbine": (
        real("gas_turbine_2015.csv"),
        "NOX",
        {"exclude": ["CO"], "split": "random", "lag": "none"},
        {"runs": 30, "trees": 32},
    ),
    "Coal": (real("coalqual_gcv_no_fsi.csv"), "GCV", {"exclude": ["Fixed_Carbon"]}, {"runs": 30, "trees": 100}),
    "Boston": (real("boston_housing.csv"), "medv", {}, {"runs": 30, "trees": 100, "budget": 2**13}),
    "Gold": (real("zyfra_gold_recovery_subset.csv"), "final.output.recovery", QUICK, {"budget": 3000}),
    "Wide": (lambda: export(10_000, 100, 30), "kpi", QUICK, {"budget": 1000, "trees": 10, "max_rows": ALL_ROWS}),
    "Long": (lambda: paired(52_560, 7, 200), "kpi", {"runs": 10}, {"trees": 16, "max_rows": ALL_ROWS}),
    "Long and wide": (lambda: paired(52_560, 30, 200), "kpi", {"runs": 5}, {"max_rows": ALL_ROWS}),
    "A year": (lambda: paired(525_600, 7, 200), "kpi", {"runs": 5}, {"max_rows": ALL_ROWS}),
    "Many": (lambda: paired(100_000, 7, 0), "kpi", {"runs": 5}, {"trees": 16, "max_rows": ALL_ROWS}),
}
"""The table, its target, the settings, and what the full computation has besides."""


def compare(name: str) -> list[object]:
    make, target, settings, besides = CASES[name]
    short, full = (rfshap.analyze(make(), target, **each) for each in (settings, settings | besides))
    gaps = (short.table()["share"] - full.table()["share"]).abs()
    figures = f"{gaps.max():.4f}", f"{np.sqrt((gaps**2).mean()):.4f}", set(short.drivers) == set(full.drivers)
    return [f"{name}, {short.rows:,} × {len(gaps)}", len(short.score), *figures]


if __name__ == "__main__":
    header = ["Table", "Runs made", "Largest gap in a share", "RMS gap", "Same clear drivers"]
    print_table(header, map(compare, sys.argv[1:] or CASES))
