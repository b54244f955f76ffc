"""Applying a recipe to a table."""

from dataclasses import dataclass, replace

import numpy as np

from rfshap.data.preparing import time_base
from rfshap.data.preparing.checking import blaming, check_tags, tags_of
from rfshap.data.preparing.columns import numbers
from rfshap.data.preparing.formulas import parse_formula
from rfshap.data.preparing.lab import with_join, within_periods, without_clashes
from rfshap.data.preparing.recipe import Recipe
from rfshap.data.preparing.selecting import blanked, holds, within
from rfshap.data.preparing.steps import (
    Average,
    Blank,
    Calculate,
    Condition,
    PerAssay,
    Period,
    Step,
    Tags,
    TimeBase,
)
from rfshap.data.preparing.tagging import choose_tags, describe_tags
from rfshap.data.preparing.wording import counted
from rfshap.data.table import Table
from rfshap.errors import InputError, listing, require_column


@dataclass(frozen=True, eq=False)
class Prepared:
    table: Table
    counts: list[tuple[str, int]]
    """Each step's description and the rows left after it, in the order of application."""


def prepare(table: Table, recipe: Recipe, lab: Table | None = None) -> Prepared:
    """Apply the recipe. A lab table that the recipe does not mention is joined over the usual time between its rows."""
    if lab is not None:
        recipe, lab = with_join(recipe, lab), without_clashes(lab, table)
    if not recipe:
        return Prepared(table, [])
    check_tags(recipe, table, lab)
    work = _Work(table, list(recipe.steps))
    base = next((step for step in recipe.steps if isinstance(step, TimeBase)), None)
    work.clean(assay=base.tag if isinstance(base, PerAssay) else None)
    if base:
        work.rebase(base, lab)
        work.clean()
    return work.finish()


class _Work:
    """A table part of the way through its recipe. Filters only mark rows, so no step depends on an earlier filter."""

    def __init__(self, table: Table, steps: list[Step]) -> None:
        self.table = table
        self.pending = steps
        self.kept = np.ones(len(table.frame), bool)
        self.counts: list[tuple[str, int]] = []
        self.periods = [step for step in steps if isinstance(step, Period)]

    def clean(self, assay: str | None = None) -> None:
        """Filter, blank and calculate, each as soon as the tags it names exist."""
        while True:
            ready = [step for step in self.pending if set(tags_of(step)) <= set(self.table.frame.columns)]
            self.filter_periods([step for step in ready if isinstance(step, Period)])
            # The rows that hold one assay are the next one's window, so a condition on the assay has to wait.
            for condition in [step for step in ready if isinstance(step, Condition) and step.tag != assay]:
                self.filter(condition)
            self.blank([step for step in ready if isinstance(step, Blank)])
            calculations = [step for step in ready if isinstance(step, Calculate)]
            if not calculations:
                return
            for calculation in calculations:
                self.calculate(calculation)

    def filter_periods(self, periods: list[Period]) -> None:
        wanted = np.zeros(len(self.kept), bool)
        for step in [step for step in periods if step.keep]:
            with blaming(step):
                wanted |= within(self.table, step)
            self.kept = wanted
            self.done(
                step,
                may_be_empty=any(isinstance(other, Period) and other.keep and other != step for other in self.pending),
            )
        for step in [step for step in periods if not step.keep]:
            with blaming(step):
                self.kept = self.kept & ~within(self.table, step)
            self.done(step)

    def filter(self, step: Condition) -> None:
        with blaming(step):
            self.kept = self.kept & (holds(self.table, step) == step.keep)
        self.done(step)

    def blank(self, steps: list[Blank]) -> None:
        """Every step judges the same readings, so their order does not matter."""
        before = self.table
        for step in steps:
            with blaming(step):
                rows = blanked(before, step)
                if before.time in tags_of(step):
                    raise InputError("The time column cannot be blanked. Exclude a period instead.")
            frame = self.table.frame.copy(deep=False)
            lost = sum(int(frame[tag].notna().to_numpy()[rows & self.kept].sum()) for tag in tags_of(step))
            for tag in tags_of(step):
                frame[tag] = frame[tag].mask(rows)
            self.table = replace(self.table, frame=frame)
            self.done(step, f"{counted(lost, 'reading')} blanked, ")

    def calculate(self, step: Calculate) -> None:
        formula, table = parse_formula(step.formula), self.table
        with blaming(step):
            values = formula.evaluate(lambda tag: numbers(table, tag))
        frame = table.frame.copy(deep=False)
        frame[step.name] = values
        measured = list(dict.fromkeys(name for tag in formula.tags for name in table.inputs.get(tag, [tag])))
        self.table = replace(table, frame=frame, inputs=table.inputs | {step.name: measured})
        undefined = int((np.isnan(values) & frame[formula.tags].notna().all(axis=1) & self.kept).sum())
        if undefined:
            warning = f"'{step.name}' is blank in {counted(undefined, 'row')} "
            warning += "where its formula has no answer, as when dividing by zero."
            self.table = replace(self.table, warnings=(*table.warnings, warning))
        self.done(step)

    def rebase(self, step: TimeBase, lab: Table | None) -> None:
        with blaming(step):
            for tag in tags_of(step):
                require_column(tag, self.table.frame.columns)
            quiet = replace(self.table, notes=())
            if isinstance(step, Average):
                rebased = time_base.to_periods(quiet, self.kept, step)
            elif isinstance(step, PerAssay):
                rebased = time_base.to_assays(quiet, self.kept, step)
            else:
                assert lab is not None
                rebased = time_base.to_lab_results(quiet, self.kept, step, within_periods(lab, self.periods))
        self.table = replace(rebased, notes=self.table.notes)
        self.kept = np.ones(len(rebased.frame), bool)
        self.done(step)
        self.table = replace(self.table, notes=(*self.table.notes, *rebased.notes))

    def finish(self) -> Prepared:
        if circular := [step.name for step in self.pending if isinstance(step, Calculate)]:
            raise InputError(f"The formulas for {listing(circular)} depend on their own results. Change one of them.")
        table = describe_tags(self.table, self.pending)
        table = choose_tags(table, [step for step in self.pending if isinstance(step, Tags)])
        self.table = table if self.kept.all() else replace(table, frame=table.frame[self.kept])
        for step in list(self.pending):
            self.done(step)
        return Prepared(self.table, self.counts)

    def done(self, step: Step, detail: str = "", may_be_empty: bool = False) -> None:
        rows = int(self.kept.sum())
        if not rows and not may_be_empty:
            remedy = (
                "Check the times, lengthen it or lower the minimum coverage."
                if isinstance(step, TimeBase)
                else "Loosen or remove it."
            )
            raise InputError(f"No rows are left after this step: {step.describe()}. {remedy}")
        self.pending.remove(step)
        self.counts.append((step.describe(), rows))
        self.table = replace(
            self.table, notes=(*self.table.notes, f"{step.describe()}: {detail}{counted(rows, 'row')}.")
        )
