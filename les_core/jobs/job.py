"""Work in a process of its own. All its state is in a folder, so anyone can reattach."""

import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import psutil
from filelock import FileLock

from les_core.base.errors import LesError
from les_core.base.storage import Header, Value, when_free, write_atomically
from les_core.base.workspace import Workspace

WORKER = "les_core.jobs.worker"

State = Literal["idle", "running", "failed", "cancelled", "interrupted"]


class Status(Header):
    FORMAT = "job status"

    state: State = "idle"
    task: str = ""
    fraction: float = 0
    seconds_left: float | None = None
    error: str = ""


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
        commands = (process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"]))
        return {
            cls(Path(command[-2])): JobRequest.model_validate_json(command[-1])
            for command in commands
            if command[-3:-2] == [WORKER] and Path(command[-2]).is_relative_to(root)
        }

    def start(self, request: JobRequest) -> None:
        self.check_stopped()
        self.report(Status(state="running", task="Starting"))
        # The worker must import this very copy of the package, installed or not.
        search = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
        environment = {
            "PYTHONPATH": os.pathsep.join(search),
            # Spinning threads would starve the pages, and each other, on two cores.
            "OMP_WAIT_POLICY": "PASSIVE",
        }
        command = ["-P", "-m", WORKER, str(self.folder), request.model_dump_json()]
        with FileLock(self.folder / "lock"), (self.folder / "worker.log").open("wb") as log:
            self.check_stopped()
            worker = subprocess.Popen(
                [sys.executable, *command],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ | environment,
                start_new_session=True,
            )
            try:
                write_atomically(self.folder / "pid", str(worker.pid).encode())
            except LesError:
                worker.kill()
                raise

    def check_stopped(self) -> None:
        if self._worker():
            raise LesError("This job is still running. Wait for it, or cancel it first.")

    def cancel(self) -> None:
        """Killing is safe, since every write is atomic."""
        if worker := self._worker():
            with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
                for process in (*worker.children(recursive=True), worker):
                    process.kill()
                worker.wait(2)
            for draft in self.folder.rglob(".*.part"):
                draft.unlink(missing_ok=True)
            self.report(Status(state="cancelled"))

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
        """The command line is checked because process numbers are reused."""
        try:
            process = psutil.Process(int((self.folder / "pid").read_text()))
            return process if str(self.folder) in process.cmdline() else None
        except (FileNotFoundError, ValueError, psutil.Error):
            return None
