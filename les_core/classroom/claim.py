"""One server to a folder: two would each keep their own idea of codes and names."""

import os
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from les_core.base.errors import LesError
from les_core.base.workspace import Workspace
from les_core.classroom.roster import keep_private

# Until the process ends, however it ends.
_held: dict[Path, BaseFileLock] = {}


def claim_home(owner: Workspace, address: str) -> None:
    folder = owner.home / "classroom"
    keep_private(folder)
    lock = _held.setdefault(folder, FileLock(folder / "server.lock", thread_local=False))
    about = folder / "server.txt"
    try:
        lock.acquire(blocking=False)
        about.write_text(f"at {address} (process {os.getpid()})", "utf-8")
    except Timeout:
        first = "here"
        with suppress(OSError):
            first = about.read_text("utf-8")
        raise LesError(
            f"LES Lab is already running {first} on the folder {owner.home}. Use that server, "
            "stop it, or give this one another LES_HOME."
        ) from None
    except OSError:  # Where nothing can be written, two servers cannot cross anything.
        return
