"""Comparisons of two periods. Each is a short job of its own that belongs to an analysis."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from rfshap.analysis.comparison import Change
from rfshap.analysis.result import Result
from rfshap.errors import InputError
from rfshap.jobs.records import Analysis, Job, list_analyses
from rfshap.jobs.requests import Request, submit
from rfshap.jobs.workspace import Workspace

SECONDS = 8
"""Short enough to start beside any long job."""
MOST_IN_REPORT = 3


def compare(
    workspace: Workspace, analysis: Analysis, result: Result, periods: list[tuple[datetime | int, ...]]
) -> Analysis:
    ends = [[end.isoformat() if isinstance(end, datetime) else end for end in sorted(period)] for period in periods]
    lags = [effect.usual_lag for effect in result.details.effects]
    request = replace(Request.from_json(Job(workspace, analysis.job).request), periods=ends, lags=lags)
    return submit(workspace, request, f"Two periods of {analysis.name}", SECONDS, parent=analysis.id)


def comparisons(workspace: Workspace, analysis: Analysis) -> list[Analysis]:
    """Newest first."""
    return [each for each in list_analyses(workspace) if each.parent == analysis.id]


def finished_changes(workspace: Workspace, analysis: Analysis) -> list[Change]:
    changes = []
    for each in comparisons(workspace, analysis):
        with suppress(InputError):
            changes.append(Change.load(Job(workspace, each.job).result_path))
    return changes[:MOST_IN_REPORT]
