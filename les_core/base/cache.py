"""Files that can be made again, kept under a name made from what they were made of."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from les_core.base.errors import LesError
from les_core.base.storage import versions, write_atomically

MAX_BYTES = 2_000_000_000

Entry = TypeVar("Entry")


def cache_path(folder: Path, key: Iterable[str]) -> Path:
    """The release is part of every key, so that nothing mended is served as it was before."""
    return folder / hashlib.sha256("\n".join([*key, str(versions())]).encode()).hexdigest()[:32]


def read_cached(path: Path, read: Callable[[Path], Entry]) -> Entry | None:
    """None for an entry that is missing or damaged, and so has to be made."""
    with suppress(LesError, FileNotFoundError):
        return read(path)
    return None


def cached_file(
    folder: Path, key: Iterable[str], make: Callable[[], bytes], read: Callable[[Path], Entry]
) -> Entry:
    """What `read` gives for the file. A second process that wants it waits for the first."""
    path = cache_path(folder, key)
    try:
        with FileLock(path.with_suffix(".lock")):
            if (entry := read_cached(path, read)) is None:
                write_atomically(path, make())
                return read(path)
            path.touch()
            return entry
    except OSError as error:
        raise LesError(f"Cannot write in {folder}: {error.strerror}. Free some space.") from error


def trim_cache(folder: Path) -> None:
    """Drop what was used longest ago."""
    kept = 0
    with suppress(FileNotFoundError):  # Another process is trimming.
        for path in sorted(folder.glob("[!.]*"), key=lambda path: -path.stat().st_mtime):
            kept += path.stat().st_size
            if kept > MAX_BYTES:
                path.unlink()
