"""Files that can be made again, kept under a name made from what they were made of."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock

from les_core.base.errors import LesError
from les_core.base.storage import read_as_file, versions, write_atomically

MAX_BYTES = 2_000_000_000


def cache_path(folder: Path, key: Iterable[str]) -> Path:
    """The release is part of every key, so that nothing mended is served as it was before."""
    return folder / hashlib.sha256("\n".join([*key, str(versions())]).encode()).hexdigest()[:32]


def read_cached[Entry](path: Path, read: Callable[[Path], Entry]) -> Entry | None:
    """None for an entry that is missing or damaged, and so has to be made."""
    with suppress(LesError, OSError):
        return read(path)
    return None


def cached_file[Entry](
    folder: Path, key: Iterable[str], make: Callable[[], bytes], read: Callable[[Path], Entry]
) -> Entry:
    """What `read` gives for the file. A second process that wants it waits for the first.

    Where nothing can be written, it is made each time.
    """
    path = cache_path(folder, key)
    with ExitStack() as locked:
        with suppress(OSError):
            locked.enter_context(FileLock(path.with_suffix(".lock")))
        if (entry := read_cached(path, read)) is not None:
            with suppress(OSError):
                path.touch()
            return entry
        content = make()
        with suppress(LesError):
            write_atomically(path, content)
            return read(path)
    return read_as_file(path.name, content, read)


def trim_cache(folder: Path) -> None:
    """Drop what was used longest ago."""
    kept = 0
    with suppress(OSError):  # Another process is trimming, or the folder is read-only.
        for path in sorted(folder.glob("[!.]*"), key=lambda path: -path.stat().st_mtime):
            kept += path.stat().st_size
            if kept > MAX_BYTES:
                path.unlink()
