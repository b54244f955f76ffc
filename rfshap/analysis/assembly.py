"""Gathering finished units into a result."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from rfshap.analysis import fits
from rfshap.analysis.cautions import result_warnings, setup_notes, setup_warnings, split_note
from rfshap.analysis.result import BestSet, Details, Effect, Result
from rfshap.analysis.runs import levels_of
from rfshap.analysis.scoring import RunScores
from rfshap.analysis.settings import MEASURES
from rfshap.analysis.study import Study
from rfshap.analysis.units import Arrays
from rfshap.analysis.verdicts import LEAST_SHARE, Evidence, judge
from rfshap.inspection.experience import plausible_share
from rfshap.inspection.forest import Forest
from rfshap.inspection.model import Model
from rfshap.shapley.intervals import interval, pool
from rfshap.shapley.subsets import best_of_each_size


@dataclass
class Work:
    """The results of units, by run, by player (copies) or by name (once)."""

    inspected: dict[int, Arrays] = field(default_factory=dict)
    linear: dict[int, Arrays] = field(default_factory=dict)
    mtry: dict[int, Arrays] = field(default_factory=dict)
    random: dict[int, Arrays] = field(default_factory=dict)
    copies: dict[int, Arrays] = field(default_factory=dict)
    once: dict[str, Arrays] = field(default_factory=dict)
    sets: list[RunScores] = field(default_factory=list)
    synergy: np.ndarray = field(default_factory=lambda: np.empty(0))


def assemble(study: Study, work: Work, evidence: Evidence, recipe: str, damaged: int) -> Result:
    values = {key: _stack(work.inspected, key) for key in MEASURES if key in work.inspected[0]}
    values = {"rf_shapley": evidence.shares, "linear_shapley": _stack(work.linear, "shares")} | values
    result = Result(
        target=study.target.name,
        players=study.players,
        rows=len(study.rows),
        split=study.splitter.kind,
        exact=study.exact,
        score=evidence.score,
        baseline=evidence.baseline,
        measures={key: dict(zip(study.players, runs.T, strict=True)) for key, runs in values.items()},
        shares=judge(study, evidence, work.copies),
        warnings=(),
        notes=tuple(setup_notes(study)),
        details=_details(study, work, evidence, recipe),
    )
    formula = list(dict.fromkeys(study.columns[column].tag for column in work.once["formula"]["columns"]))
    warnings = [*result_warnings(result, formula), *setup_warnings(study), *study.table.warnings]
    if damaged:
        warnings.append(
            f"{damaged} damaged cache file{'s were' if damaged > 1 else ' was'} computed again. No number is affected."
        )
    return replace(result, warnings=tuple(warnings))


def _stack(results: dict[int, Arrays], key: str) -> np.ndarray:
    return np.array([results[run][key] for run in sorted(results) if key in results[run]])


def _details(study: Study, work: Work, evidence: Evidence, recipe: str) -> Details:
    kept, weights, table, axis = work.once["kept"], evidence.weights, study.table, study.target
    first = [work.inspected[run] for run in sorted(work.mtry)]
    rows, predicted, votes = (np.concatenate([run[key] for run in first]) for key in ("rows", "predicted", "vote"))
    order, when = np.argsort(rows), study.when
    observed = study.targets.argmax(axis=1) if axis.levels else axis.to_plant(study.targets[:, 0])
    forest = Forest(**{part.name: kept[part.name] for part in fields(Forest)})
    harmful = (evidence.bounds[1] < 0) & (evidence.pooled < -LEAST_SHARE) | (evidence.pooled < -3 * LEAST_SHARE)
    harmful &= study.splitter.kind != "random" and not evidence.weak
    return Details(
        axis=axis,
        labels=table.labels,
        units=table.units,
        roles=dict(table.roles),
        settings=_settings_used(study),
        recipe=recipe,
        series=study.dependence.series,
        step_seconds=study.clock.step / 1e6 if study.clock.timed else None,
        split_note=split_note(study),
        weights=weights,
        score_interval=tuple(map(float, interval(evidence.score, weights))),
        weak=evidence.weak,
        linear_score=float(pool(_stack(work.linear, "score"), weights)),
        random_score=float(pool(_stack(work.random, "score"), _stack(work.random, "weight"))) if work.random else None,
        harmful=tuple(study.players[player] for player in np.flatnonzero(harmful)),
        path_fill=float(_stack(work.inspected, "path_fill").mean()),
        synergy=work.synergy,
        best_sets=_best_sets(study, work.sets, evidence),
        effects=_effects(study, work),
        model=Model(forest, np.split(kept["ranks"], np.cumsum(levels_of(study))[:-1]), axis),
        sample=kept["sample"],
        sample_observed=observed[kept["sample_rows"]],
        sample_when=when[kept["sample_rows"]],
        when=when[rows[order]],
        observed=observed[rows[order]],
        predicted=predicted[order] * axis.scale + axis.centre,
        votes=votes[order],
        mtry_values=fits.mtry_values(study),
        mtry_scores=pool(_stack(work.mtry, "scores"), weights[: len(first)] + 1e-300),
        error_by_trees=kept["error_by_trees"],
    )


def _settings_used(study: Study) -> dict[str, Any]:
    learner = study.settings.learner
    return (
        vars(study.settings)
        | vars(study.rules)
        | {"runs": study.runs, "budget": study.budget, "split": study.splitter.kind, "split_by": study.split_by}
        | {"max_lag": study.max_lag if study.settings.lag else None}
        | {"learner": learner if isinstance(learner, str) else type(learner).__name__}
        | {"lags": dict(study.settings.lags), "groups": dict(study.settings.groups)}
    )


def _best_sets(study: Study, tables: list[RunScores], evidence: Evidence) -> tuple[BestSet, ...]:
    coalitions, scores = tables[0].coalitions, pool(np.array([table.scores for table in tables]), evidence.weights)
    return tuple(
        BestSet(
            tuple(study.players[player] for player in evidence.order if coalitions[row, player]), float(scores[row])
        )
        for row in best_of_each_size(coalitions, scores)
    )


def _effects(study: Study, work: Work) -> tuple[Effect, ...]:
    grids, sample, lags = fits.grids(study), work.once["kept"]["sample"], _stack(work.inspected, "lags")
    ends = np.cumsum([len(grid) for grid in grids])[:-1]
    partial, local = (np.split(_stack(work.inspected, key), ends, axis=1) for key in ("partial", "local"))
    by_lag = work.once.get("lags")
    correlations = dict(zip(by_lag["tags"], by_lag["correlations"], strict=True)) if by_lag else {}
    effects = []
    for at, (column, grid) in enumerate(zip(study.columns, grids, strict=True)):
        axis = replace(study.encoded[column.tag][0], name=column.name)
        plausible = np.ones(len(grid)) if axis.levels else plausible_share(sample, at, grid)
        by_lag_curve = correlations.get(column.tag, np.empty(0))
        effects.append(
            Effect(axis, column.tag, column.player, grid, partial[at], local[at], plausible, lags[:, at], by_lag_curve)
        )
    return tuple(effects)
