"""Starting jobs: at once, or in a class one after another."""

import logging
import math
import threading
import time
from contextlib import suppress
from pathlib import Path

from les_core.base.errors import LesError
from les_core.classroom.people import person_of
from les_core.classroom.queue import FairQueue, Ticket
from les_core.jobs.job import Job, JobRequest, Status

log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, capacity: int = 60) -> None:
        self.queue = FairQueue("training", capacity)
        self.tickets: dict[Path, Ticket] = {}
        self._lock = threading.Lock()

    def submit(self, job: Job, request: JobRequest, visitor: str) -> None:
        with self._lock:
            if job.folder in self.tickets:
                raise LesError("This job is already waiting or running.")
            self.queue.check_room(visitor)
            # Without a worker this reads as interrupted, which is so if the server stops now.
            job.report(Status(state="running", task="Starting"))
            self._enqueue(job, request, visitor, started=False)

    def adopt(self, root: Path) -> None:
        """Jobs that an earlier server left running take their places, and time limits, again."""
        with self._lock:
            for job, request in Job.running_under(root).items():
                with suppress(LesError):  # More of them than the queue has places.
                    self._enqueue(job, request, person_of(request.workspace), started=True)

    def status(self, job: Job) -> Status:
        ticket = self.tickets.get(job.folder)
        place = self.queue.place(ticket) if ticket else None
        if place:
            return Status(state="running", task=f"Waiting in the training queue: place {place}")
        status = job.status()
        return (
            Status(state="running", task="Starting")
            if place == 0 and status.state != "running"
            else status
        )

    def cancel(self, job: Job, by: str) -> None:
        with self._lock:
            ticket = self.tickets.pop(job.folder, None)
            job.cancel(by)
            if ticket:
                self.queue.leave(ticket)
                if job.status().state == "interrupted":  # It was still waiting.
                    job.report(Status(state="cancelled", cancelled_by=by))

    def cancel_all(self, person: str, by: str) -> None:
        for folder, ticket in dict(self.tickets).items():
            if ticket.visitor == person:
                self.cancel(Job(folder), by)

    def _enqueue(self, job: Job, request: JobRequest, visitor: str, *, started: bool) -> None:
        self.tickets[job.folder] = ticket = self.queue.join(visitor, job.title(request))
        arguments = (job, request, ticket, started)
        threading.Thread(target=self._serve, args=arguments, daemon=True).start()

    def _serve(self, job: Job, request: JobRequest, ticket: Ticket, started: bool) -> None:
        try:
            with self.queue.turn(ticket):
                with self._lock:
                    if self.tickets.get(job.folder) is not ticket:
                        return
                    if not started:
                        job.start(request)
                deadline = time.monotonic() + (request.seconds or math.inf)
                while job.status().state == "running":
                    if time.monotonic() > deadline:
                        job.cancel()
                        raise LesError(
                            f"On this server, a job stops after {request.seconds:g} s. What it "
                            "finished is kept: resume it, or ask for less."
                        )
                    time.sleep(0.3)
        except (LesError, OSError) as error:
            log.warning("A job failed: %s", error)
            with suppress(LesError):
                job.report(Status(state="failed", error=str(error)))
        finally:
            with self._lock:
                if self.tickets.get(job.folder) is ticket:
                    del self.tickets[job.folder]
