"""Work in a process of its own. All its state is in a folder, so anyone can reattach."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import psutil
from filelock import FileLock

from les_core.base.errors import LesError
from les_core.base.storage import Header, Value, when_free, write_atomically
from les_core.base.workspace import Workspace
from les_core.jobs.processes import find_worker, take_worker

State = Literal["idle", "running", "failed", "cancelled", "interrupted"]


class Status(Header):
    FORMAT = "job status"
    UPGRADES = (lambda content: content | {"cancelled_by": ""},)

    state: State = "idle"
    task: str = ""
    fraction: float = 0
    seconds_left: float | None = None
    error: str = ""
    cancelled_by: str = ""


class JobRequest(Value):
    """A call of work(workspace, folder, progress, **arguments) in a module of les_core.jobs."""

    module: str
    arguments: dict[str, Any]
    workspace: Workspace
    seconds: float | None = None  # a class's dispatcher stops it after so long


@dataclass(frozen=True)
class Job:
    folder: Path

    @classmethod
    def running_under(cls, root: Path) -> dict[Self, JobRequest]:
        """Workers outlive the server that started them."""
        jobs = (cls(path.parent) for path in root.rglob("pid"))
        return {job: job.request() for job in jobs if job._worker()}

    def start(self, request: JobRequest) -> None:
        self.check_stopped()
        self.report(Status(state="running", task="Starting"))
        with FileLock(self.folder / "lock"):
            self.check_stopped()
            write_atomically(self.folder / "request.json", request.model_dump_json().encode())
            worker = take_worker()
            try:
                write_atomically(self.folder / "pid", worker.identity.encode())
            except LesError:
                worker.process.kill()
                raise
            worker.give(json.dumps(str(self.folder)))

    def title(self, request: JobRequest) -> str:
        """Such as: training “my fast”."""
        subject = request.arguments.get("detector") or request.arguments.get("name")
        return f"{request.module} “{subject or self.folder.name}”"

    def request(self) -> JobRequest:
        return JobRequest.model_validate_json((self.folder / "request.json").read_bytes())

    def check_stopped(self) -> None:
        if self._worker():
            raise LesError("This job is still running. Wait for it, or cancel it first.")

    def cancel(self, by: str = "") -> None:
        """Killing is safe, since every write is atomic."""
        if worker := self._worker():
            with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
                for process in (*worker.children(recursive=True), worker):
                    process.kill()
                worker.wait(2)
            for draft in self.folder.rglob(".*.part"):
                draft.unlink(missing_ok=True)
            self.report(Status(state="cancelled", cancelled_by=by))

    def status(self) -> Status:
        # Asked first: a worker that ends in between has by then written its last status.
        alive = self._worker() is not None
        path = self.folder / "status.json"
        status = Status.unpack(when_free(path.read_bytes), path) if path.exists() else Status()
        if alive:
            return status.changed(state="running")
        return Status(state="interrupted") if status.state == "running" else status

    def report(self, status: Status) -> None:
        write_atomically(self.folder / "status.json", status.pack().encode())

    def _worker(self) -> psutil.Process | None:
        with suppress(FileNotFoundError, IsADirectoryError, ValueError):
            return find_worker((self.folder / "pid").read_text())
        return None
