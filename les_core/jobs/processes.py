"""Worker processes. One is started ahead of need, so that a click does not wait for imports."""

import os
import subprocess
import sys
import threading
import uuid
from pathlib import Path

import psutil

WORKER = "les_core.jobs.worker"
# For processes that share their cores. A thread that spins for long starves the one that it waits
# for; one that never spins makes small steps take double.
GENTLE_THREADS = {"OMP_WAIT_POLICY": "PASSIVE", "GOMP_SPINCOUNT": "3000"}

_spares: list[Worker] = []
_lock = threading.Lock()


class Worker:
    """It waits for one line on its standard input, and ends if that is closed without one."""

    def __init__(self, *warm_up: str) -> None:
        self.token = uuid.uuid4().hex
        # The worker must import this very copy of the package, installed or not.
        search = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
        environment = GENTLE_THREADS | {"PYTHONPATH": os.pathsep.join(search)}
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", WORKER, self.token, *warm_up],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | environment,
            start_new_session=True,
        )

    @property
    def identity(self) -> str:
        return f"{self.process.pid} {self.token}"

    def give(self, line: str) -> None:
        assert self.process.stdin
        with self.process.stdin as pipe:
            pipe.write(f"{line}\n".encode())


def keep_one_warm(request_text: str) -> None:
    """The spare does what it can of this request's work that everyone shares."""
    with _lock:
        if not _live_spares():
            _spares.append(Worker(request_text))


def take_worker() -> Worker:
    with _lock:
        return _spares.pop() if _live_spares() else Worker()


def find_worker(identity: str) -> psutil.Process | None:
    """The token is checked because process numbers are reused."""
    try:
        number, token = identity.split()
        process = psutil.Process(int(number))
        return process if token in process.cmdline() else None
    except ValueError, psutil.Error:
        return None


def _live_spares() -> list[Worker]:
    _spares[:] = [spare for spare in _spares if spare.process.poll() is None]
    return _spares
