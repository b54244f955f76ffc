"""What a worker does with a request."""

import os
import time
from dataclasses import replace

from rfshap.analysis.change import explain_change
from rfshap.analysis.pipeline import Progress, run_study
from rfshap.analysis.study import frame_study
from rfshap.jobs.datasets import prepare_draft
from rfshap.jobs.records import Job, Status
from rfshap.jobs.requests import Request
from rfshap.jobs.workspace import cores

REPORT_SECONDS = 0.5


def perform(job: Job) -> None:
    request = Request.from_json(job.request)
    table = prepare_draft(job.workspace, request.draft).table
    study = frame_study(table, request.target, request.predictors, (), request.settings)
    if request.periods and request.lags:
        explain_change(study, request.periods, tuple(request.lags)).save(job.result_path)
        return
    reporter = _Reporter(job, replace(job.status, digest=study.digest))
    result = run_study(
        study,
        recipe=request.draft.recipe.to_json(),
        cache=job.workspace.cache,
        jobs=cores(),
        scheduler=os.environ.get("RFSHAP_SCHEDULER") or None,
        report=reporter.report,
    )
    result.save(job.result_path)
    job.set_status(Status(fraction=1.0, digest=study.digest))


class _Reporter:
    def __init__(self, job: Job, status: Status) -> None:
        self.job, self.status, self.written = job, status, -REPORT_SECONDS

    def report(self, progress: Progress) -> None:
        attempts = 0 if progress.computed else self.status.attempts
        if attempts != self.status.attempts or time.monotonic() - self.written > REPORT_SECONDS:
            shown = {name: value for name, value in vars(progress).items() if name != "computed"}
            self.status = replace(self.status, attempts=attempts, **shown)
            self.job.set_status(self.status)
            self.written = time.monotonic()
