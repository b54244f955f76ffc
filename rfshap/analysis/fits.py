"""The work that needs whole fitted forests. Each function is one unit: a study in, named arrays out."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from rfshap.analysis.lags import correlation_by_lag
from rfshap.analysis.runs import Run, build_run, get_run, lagged_values, seed_for
from rfshap.analysis.splits import FOLDS, Split
from rfshap.analysis.study import Study
from rfshap.analysis.units import Arrays
from rfshap.inspection import importance
from rfshap.inspection.effects import grid_for, local_effects, partial_dependence
from rfshap.inspection.exploring import correlations, thinned
from rfshap.inspection.forest import Forest
from rfshap.inspection.model import Model
from rfshap.learners.base import FULL_TREES, ForestRules
from rfshap.learners.estimator import sklearn_forest
from rfshap.learners.forest import FastForest

CURVE_RUNS = 10
CURVE_ROWS, LOCAL_ROWS, SAMPLE_ROWS = 100, 1000, 2000
KEPT_DRAWS = 8000
"""Rows per tree in the stored forest, which bounds its size."""
SMALL_FOREST = 10


def fit_model(study: Study, run: Run, rules: ForestRules) -> tuple[Any, Model]:
    fold = run.fold
    fitted = sklearn_forest(rules, fold.train.shape, fold.seed)
    fitted.fit(fold.train, fold.train_targets if fold.classifies else fold.train_targets[:, 0])
    return fitted, Model(Forest.from_sklearn(fitted), run.ranks, study.target)


def fit_on_rows(study: Study, rows: np.ndarray, lags: tuple[int, ...] | None) -> tuple[Any, Model, Run]:
    """A full-sized forest of bounded depth, outside the runs."""
    rules = replace(study.rules, trees=FULL_TREES, max_rows=min(study.rules.max_rows or KEPT_DRAWS, KEPT_DRAWS))
    rows = np.sort(np.random.default_rng(seed_for(study)).permutation(rows)[: 5 * KEPT_DRAWS])
    run = build_run(study, Split(rows, rows[:1], rows[:1]), seed_for(study), lags)
    return (*fit_model(study, run, rules), run)


def grids(study: Study) -> list[np.ndarray]:
    """For each column, the values at which its effect is computed. All runs share them."""
    encoded = (study.encoded[column.tag] for column in study.columns)
    return [
        np.arange(len(axis.levels), dtype=np.float32)
        if axis.levels
        else grid_for(thinned(pd.Series(values[study.rows])).to_numpy())
        for axis, values in encoded
    ]


def inspect_run(study: Study, number: int, conditional: bool) -> Arrays:
    """The run's one full forest: its measures, and in the first runs its effects and held-out predictions."""
    run, rng = get_run(study, number), np.random.default_rng(seed_for(study, number, 0, 0, 0))
    fitted, model = fit_model(study, run, study.rules)
    arrays = _measures(study, run, fitted, model.forest, conditional)
    arrays |= {"weight": np.array(run.fold.empty_error), "lags": np.array(run.lags)}
    if number < CURVE_RUNS:
        arrays |= _effects(study, model, lagged_values(study, run.lags, rng.permutation(run.split.train)[:LOCAL_ROWS]))
    if number < FOLDS:
        shown = np.sort(rng.permutation(len(run.split.test))[: 2 * SAMPLE_ROWS])
        trees = np.array([model.forest.predict_tree(tree, run.fold.test[shown]) for tree in range(study.rules.trees)])
        predicted = trees.mean(axis=0)
        # The probabilities only break a tied vote.
        votes = (trees.argmax(axis=2)[:, :, None] == np.arange(trees.shape[2])).sum(axis=0) + predicted / 2
        arrays |= {"rows": run.split.test[shown], "predicted": predicted, "vote": votes.argmax(axis=1)}
    return arrays


def _measures(study: Study, run: Run, fitted: Any, forest: Forest, conditional: bool) -> Arrays:
    fold, owns = run.fold, study.owns
    rng, extra_rng = np.random.default_rng(fold.seed).spawn(2)
    totals = {key: np.zeros(len(owns)) for key in ("permutation", "path_shapley", "path_shapley_literal")}
    if conditional:
        strength = correlations(thinned(pd.DataFrame(fold.train, dtype=float)), "spearman").abs().to_numpy()
        totals["conditional_permutation"] = np.zeros(len(owns))
    filled = []
    for tree, rows in enumerate(importance.out_of_bag_rows(fitted, len(fold.train), rng)):
        bag = importance.OutOfBag(forest, tree, fold.train[rows], fold.train_targets[rows])
        sets, contributions = importance.path_contributions(bag, owns, rng)
        filled.append(sets.mean())
        totals["permutation"] += importance.permutation(bag, owns, rng)
        totals["path_shapley"] += importance.dividends(sets, contributions)
        totals["path_shapley_literal"] += importance.literal(sets, contributions)
        if conditional:
            related = strength > importance.CONDITION_FROM_CORRELATION
            totals["conditional_permutation"] += importance.conditional_permutation(bag, owns, related, extra_rng)
    measures = {key: total / len(filled) for key, total in totals.items()} | {"gini": importance.gini(fitted, owns)}
    variance = fold.train_targets.var(axis=0).sum() or np.inf
    return {key: values / variance for key, values in measures.items()} | {"path_fill": np.array(np.mean(filled))}


def _effects(study: Study, model: Model, rows: np.ndarray) -> Arrays:
    """Every column's curves, end to end. A category has no local effects, and repeats its partial dependence."""
    partial, local, mean = [], [], model.predict(rows).mean(axis=0)
    for column, grid in enumerate(grids(study)):
        partial.append(partial_dependence(model.predict, rows[:CURVE_ROWS], [column], grid[:, None]))
        # A small sample sets the curve's shape well but not its height.
        partial[-1] += mean - model.predict(rows[:CURVE_ROWS]).mean(axis=0)
        local.append(
            partial[-1] if len(model.ranks[column]) else mean + local_effects(model.predict, rows, column, grid)
        )
    return {"partial": np.vstack(partial), "local": np.vstack(local)}


def fit_kept_forest(study: Study, lags: tuple[int, ...]) -> Arrays:
    """The forest that pages predict with, a sample of rows, and its out-of-bag error as trees are added."""
    fitted, model, run = fit_on_rows(study, np.arange(len(study.rows)), lags)
    fold, rng = run.fold, np.random.default_rng(seed_for(study))
    watched = rng.permutation(len(fold.train))[: 2 * SAMPLE_ROWS]
    values, targets = fold.train[watched], fold.train_targets[watched]
    sums, counts, errors = np.zeros(targets.shape), np.zeros((len(targets), 1)), []
    for tree, bag in enumerate(fitted.estimators_samples_):
        unseen = ~np.isin(watched, bag)
        sums[unseen] += model.forest.predict_tree(tree, values[unseen])
        counts[unseen] += 1
        errors.append(((sums / counts.clip(min=1) - targets)[counts[:, 0] > 0] ** 2).sum(axis=1).mean())
    sample = run.split.train[watched[:SAMPLE_ROWS]]
    return asdict(model.forest) | {
        "ranks": np.concatenate(model.ranks),
        "sample_rows": sample,
        "sample": lagged_values(study, lags, sample),
        "error_by_trees": np.array(errors) / study.targets.var(axis=0).sum(),
    }


def mtry_values(study: Study) -> np.ndarray:
    return np.union1d(np.linspace(1, len(study.columns), 8).round(), [study.rules.mtry]).astype(int)


def score_mtry_values(study: Study, number: int) -> Arrays:
    fold, everything = get_run(study, number).fold, np.ones((1, len(study.columns)), bool)
    forests = (FastForest(replace(study.rules, mtry=int(mtry), trees=2 * SMALL_FOREST)) for mtry in mtry_values(study))
    return {"scores": np.array([forest.score(fold, everything)[0] for forest in forests])}


def score_random_split(study: Study, number: int) -> Arrays:
    """What the full model would have scored under the paper's split."""
    splitter = replace(study.splitter, kind="random", gap=0, labels=study.targets.argmax(axis=1))
    fold = build_run(study, splitter.split(number), seed_for(study, number)).fold
    score = FastForest(study.rules).score(fold, np.ones((1, len(study.columns)), bool))[0]
    return {"score": np.array(score), "weight": np.array(fold.empty_error)}


def correlate_lags(study: Study) -> Arrays:
    numeric = [tag for tag in study.tags if not study.encoded[tag][0].levels]
    return {
        "tags": np.array(numeric, str),
        "correlations": np.array([correlation_by_lag(study, tag) for tag in numeric]),
    }
