"""Getting a lab table ready to be joined."""

from dataclasses import replace
from datetime import datetime

import numpy as np

from rfshap.data.preparing.clock import Clock
from rfshap.data.preparing.columns import times
from rfshap.data.preparing.recipe import Recipe
from rfshap.data.preparing.selecting import within
from rfshap.data.preparing.steps import JoinLab, Period, TimeBase
from rfshap.data.preparing.wording import duration_text
from rfshap.data.table import Table
from rfshap.errors import InputError, listing


def with_join(recipe: Recipe, lab: Table) -> Recipe:
    if lab.time is None:
        raise InputError("The lab file has no time column, so it cannot be joined. Add the time of each sample.")
    base = next((step for step in recipe.steps if isinstance(step, TimeBase)), None)
    if base is None:
        return recipe.add(JoinLab(duration_text(Clock.of(times(lab)).step)))
    if not isinstance(base, JoinLab):
        raise InputError(
            f"A lab file sets the time base, and so does this step: {base.describe()}. Remove the step or the lab file."
        )
    return recipe


def without_clashes(lab: Table, plant: Table) -> Table:
    taken = {*plant.frame.columns, *lab.frame.columns}
    names = {}
    for tag in lab.frame.columns.drop(lab.time).intersection(plant.frame.columns):
        names[tag] = tag
        while names[tag] in taken:
            names[tag] += " (lab)"
        taken.add(names[tag])
    if not names:
        return lab
    return replace(
        lab,
        frame=lab.frame.rename(columns=names),
        units={names.get(tag, tag): unit for tag, unit in lab.units.items()},
        labels={names.get(tag, tag): label for tag, label in lab.labels.items()},
        roles={names.get(tag, tag): role for tag, role in lab.roles.items()},
        warnings=(
            *lab.warnings,
            f"The plant's file has {listing(names)} too, so these became {listing(names.values())}.",
        ),
    )


def within_periods(lab: Table, periods: list[Period]) -> Table:
    """Periods of time hold for the lab's results too. Row numbers are the plant file's own."""
    timed = [period for period in periods if isinstance(period.start or period.end, datetime)]
    wanted = [within(lab, period) for period in timed if period.keep]
    kept = np.logical_or.reduce(wanted) if wanted else np.ones(len(lab.frame), bool)
    for period in timed:
        if not period.keep:
            kept &= ~within(lab, period)
    return replace(lab, frame=lab.frame[kept])
