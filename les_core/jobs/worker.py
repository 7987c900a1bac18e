"""The background process: python -m les_core.jobs.worker FOLDER REQUEST."""

import importlib
import os
import sys
import time
import traceback
from pathlib import Path

from les_core.base.errors import LesError
from les_core.jobs.job import Job, JobRequest, Status

REPORT_SECONDS = 0.25


class Reporter:
    """Writes progress a few times a second, with the time that the task has left."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.task = ""
        self.began = self.reported = self.first_fraction = 0.0

    def __call__(self, task: str, done: int, total: int) -> None:
        now, fraction = time.monotonic(), min(1, done / max(total, 1))
        if task != self.task:
            self.task, self.began, self.first_fraction = task, now, fraction
        elif now - self.reported < REPORT_SECONDS:
            return
        self.reported = now
        gained = fraction - self.first_fraction
        left = (now - self.began) * (1 - fraction) / gained if gained > 0 else None
        self.job.report(Status(state="running", task=task, fraction=fraction, seconds_left=left))


def main(folder: str, request_text: str) -> None:
    job, request = Job(Path(folder)), JobRequest.model_validate_json(request_text)
    if request.seconds and hasattr(os, "nice"):
        os.nice(10)  # In a class, everyone's pages go before one student's job.
    try:
        work = importlib.import_module(f"les_core.jobs.{request.module}").work
        work(request.workspace, job.folder, Reporter(job), **request.arguments)
        job.report(Status())
    except LesError as error:
        job.report(Status(state="failed", error=str(error)))
    except Exception as error:
        traceback.print_exc()
        cause = f"It stopped on an unexpected {type(error).__name__}; its worker.log says more."
        job.report(Status(state="failed", error=cause))


if __name__ == "__main__":
    main(*sys.argv[1:])
