"""One run: a split, then the lags and encodings learnt from its training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from rfshap.analysis.encoding import learn_ranks
from rfshap.analysis.lags import find_lags
from rfshap.analysis.splits import Split
from rfshap.analysis.study import Study
from rfshap.inspection.model import rank_levels
from rfshap.learners.fold import Fold


@dataclass(frozen=True, eq=False)
class Run:
    split: Split
    lags: tuple[int, ...]
    ranks: list[np.ndarray]
    fold: Fold


def seed_for(study: Study, *purpose: int) -> int:
    return int(np.random.SeedSequence([study.settings.seed, len(purpose), *purpose]).generate_state(1)[0])


def lagged_values(study: Study, lags: Sequence[int], rows: np.ndarray, only: Sequence[int] | None = None) -> np.ndarray:
    """The (rows, columns) values for these of the analysed rows, before categories are ranked."""
    numbers = range(len(lags)) if only is None else only
    sources = {lag: study.clock.earlier(study.rows[rows], lag) for lag in {lags[number] for number in numbers}}
    values = np.empty((len(rows), len(numbers)), np.float32)
    for place, number in enumerate(numbers):
        source = sources[lags[number]]
        values[:, place] = np.where(source >= 0, study.encoded[study.columns[number].tag][1][source], np.nan)
    return values


def levels_of(study: Study) -> tuple[int, ...]:
    return tuple(len(study.encoded[column.tag][0].levels) for column in study.columns)


def encode_fold(
    study: Study, split: Split, values: tuple[np.ndarray, np.ndarray], levels: Sequence[int], seed: int
) -> tuple[list[np.ndarray], Fold]:
    """Rank the categories in the split's training and test values."""
    (train, test), targets = values, study.targets[split.train]
    ranks = [learn_ranks(train[:, at], count, targets) if count else np.empty(0) for at, count in enumerate(levels)]
    train, test = rank_levels(train, ranks), rank_levels(test, ranks)
    return ranks, Fold(train, test, targets, study.targets[split.test], tuple(levels), seed)


def build_run(study: Study, split: Split, seed: int, lags: tuple[int, ...] | None = None) -> Run:
    lags = lags or find_lags(study, split.train)
    values = lagged_values(study, lags, split.train), lagged_values(study, lags, split.test)
    return Run(split, lags, *encode_fold(study, split, values, levels_of(study), seed))


@lru_cache(maxsize=1000)
def lags_of_run(study: Study, run: int) -> tuple[int, ...]:
    return find_lags(study, study.splitter.split(run).train)


@lru_cache(maxsize=5)
def get_run(study: Study, run: int) -> Run:
    """Units come in order of their run, so holding a few runs serves them all in bounded memory."""
    return build_run(study, study.splitter.split(run), seed_for(study, run), lags_of_run(study, run))


def forget_runs() -> None:
    get_run.cache_clear()
    lags_of_run.cache_clear()
