"""Downloads from the Hugging Face hub: the only code that uses the network."""

import io
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout
from huggingface_hub import HfApi, constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
from tqdm import tqdm

from les_core.base.errors import DownloadError
from les_core.base.progress import Progress

POLL_SECONDS = 0.1
# The client retries after HF_HUB_DOWNLOAD_TIMEOUT, 10 s by default; this many of those end it.
PATIENCE = 3


# Xet cannot be stopped from a progress report. The hub serves the same files over plain HTTP.
constants.HF_HUB_DISABLE_XET = True
# A piece is reported when it is whole, and 10 MB on a slow line would pass for silence.
constants.DOWNLOAD_CHUNK_SIZE = 64 * 1024


def lock_folder() -> Path:
    """In the hub's cache, whose own commands complain of a file anywhere else."""
    return Path(constants.HF_HUB_CACHE, ".locks")


@dataclass
class _Transfer:
    """What the thread that downloads shares with the one that watches it."""

    done: int = 0
    total: int = 0
    abandoned: bool = False

    def stop_if_abandoned(self) -> None:
        if self.abandoned:
            raise CancelledError

    def bar(self) -> Any:
        transfer = self

        class Relay(tqdm):  # type: ignore[type-arg]
            def __init__(self, **settings: Any) -> None:
                super().__init__(total=settings.get("total"), file=io.StringIO())

            def update(self, n: float | None = 1) -> None:
                transfer.stop_if_abandoned()
                transfer.done += int(n or 0)
                transfer.total = int(self.total or transfer.done)

        return Relay


@dataclass(frozen=True)
class Download:
    """`progress` is called on the caller's thread, and can cancel even while the hub is silent."""

    repo: str
    repo_type: str
    title: str
    way_out: str
    progress: Progress

    @contextmanager
    def alone(self, folder: Path) -> Iterator[None]:
        """Wait for any other thread or process that is bringing the same thing to this folder."""
        lock = FileLock(folder / f".{self.repo.replace('/', '--')}.lock")
        try:
            while not _acquired(lock):
                self.progress(f"Waiting for another download of {self.title}", 0, 1)
            yield
        except OSError as error:
            raise self.failure(f"{folder}: {error.strerror}") from error
        finally:
            lock.release()

    def listing(self, folder: str) -> list[str]:
        def work(transfer: _Transfer) -> list[str]:
            entries = HfApi().list_repo_tree(self.repo, folder, repo_type=self.repo_type)
            return [entry.path for entry in entries]

        return self._watched(work, f"Looking for {self.title}")

    def fetch(self, name: str, folder: Path | None = None, remark: str = "") -> Path:
        """Into the folder, or else into the hub's cache."""

        def work(transfer: _Transfer) -> str:
            # One plain attempt first: without a network, the download would retry for long.
            address = hf_hub_url(self.repo, name, repo_type=self.repo_type)
            get_hf_file_metadata(address, timeout=constants.HF_HUB_ETAG_TIMEOUT)
            transfer.stop_if_abandoned()
            bar = transfer.bar()
            return hf_hub_download(
                self.repo, name, repo_type=self.repo_type, local_dir=folder, tqdm_class=bar
            )

        return Path(self._watched(work, f"Downloading {self.title}{remark}"))

    def failure(self, cause: str) -> DownloadError:
        return DownloadError(
            f"Could not download {self.title} ({cause}). "
            f"Check the connection and the free disk space and try again, or {self.way_out}."
        )

    def _watched[Result](self, work: Callable[[_Transfer], Result], task: str) -> Result:
        transfer = _Transfer()
        outcome = _in_background(lambda: work(transfer))
        limit = PATIENCE * constants.HF_HUB_DOWNLOAD_TIMEOUT
        seen, heard = 0, time.monotonic()
        try:
            while wait([outcome], POLL_SECONDS).not_done:
                if transfer.done != seen:
                    seen, heard = transfer.done, time.monotonic()
                if time.monotonic() - heard > limit:
                    raise self.failure(f"nothing arrived for {limit:g} s")
                self.progress(task, seen, max(transfer.total, 1))
        finally:
            transfer.abandoned = True
        if error := outcome.exception():
            raise self.failure(type(error).__name__) from error
        self.progress(task, transfer.total or 1, transfer.total or 1)
        return outcome.result()


def _acquired(lock: BaseFileLock) -> bool:
    with suppress(Timeout):
        lock.acquire(POLL_SECONDS)
    return lock.is_locked


def _in_background[Result](work: Callable[[], Result]) -> Future[Result]:
    """Not an executor, which would keep the process alive for a request that hangs."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:  # The client lets its HTTP library's errors through.
            outcome.set_exception(error)

    threading.Thread(target=run, name="download", daemon=True).start()
    return outcome
