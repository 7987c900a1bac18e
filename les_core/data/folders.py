"""Folders of images as people keep them."""

import hashlib
import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from les_core.base.errors import LesError
from les_core.base.progress import Progress, silent
from les_core.base.storage import files_stamp
from les_core.base.wording import counted, printable, some
from les_core.data.dataset import ImageSet, Split
from les_core.data.decode import UnreadableImage, fit
from les_core.data.layout import find_layout
from les_core.data.pictures import is_hidden, is_meant_as_image, read_pictures

MIN_IMAGES = 50
MIN_PART_IMAGES = 10
MAX_STACK_BYTES = 2_000_000_000

log = logging.getLogger(__name__)
# A folder's parts are asked for one after another; large photos should be decoded once.
_last_read: dict[tuple[Path, int, str], dict[Split, ImageSet]] = {}


def image_files(paths: Iterable[Path]) -> Iterator[Path]:
    """The files named, and the images under the folders named, in a stable order."""
    for path in paths:
        passed_over: dict[str, list[str]] = defaultdict(list)
        for file, reason in _walk(path):
            if reason:
                passed_over[reason].append(file.name)
            else:
                yield file
        if passed_over:
            count = counted(sum(map(len, passed_over.values())), "file")
            kinds = (f"{len(names):,} {why} ({some(names)})" for why, names in passed_over.items())
            _warn(f"Passed over {count} in {path}: {'; '.join(kinds)}.")


def folder_stamp(folder: Path) -> str:
    return files_stamp(file for file, reason in _walk(folder) if not reason)


def listed_images(paths: Iterable[str | Path]) -> list[str]:
    """As text, which takes far less room than Path objects."""
    named = [Path(paths)] if isinstance(paths, str | Path) else [Path(path) for path in paths]
    files = [str(path) for path in image_files(named)]
    if not files:
        raise LesError(f"There are no images in {', '.join(map(str, named))}.")
    return files


def read_files(
    files: Sequence[Path], size: int, progress: Progress = silent
) -> tuple[list[str], np.ndarray]:
    """The distinct readable images and their names, ordered by content rather than by name."""
    most = MAX_STACK_BYTES // (3 * size**2)
    too_many = LesError(f"There are too many images at {size} pixels. Use at most {most:,}.")
    if len(files) > most:
        raise too_many
    distinct: dict[bytes, tuple[str, np.ndarray]] = {}
    notes: Counter[str] = Counter()
    for done, path in enumerate(files):
        for picture in read_pictures(path):
            if isinstance(picture, UnreadableImage):
                _warn(f"Skipped {picture}")
                continue
            if picture.note:
                notes[picture.note] += 1
            pixels = fit(picture.image, size).pixels
            distinct.setdefault(hashlib.sha256(pixels.data).digest(), (picture.name, pixels))
            del picture  # Before the next is decoded: each may take 500 MB.
            if len(distinct) > most:
                raise too_many
            progress("Reading images", done, len(files))
    progress("Reading images", len(files), len(files))
    for note, count in notes.items():
        _warn(f"{counted(count, 'image')}: {note}")
    kept = [distinct[digest] for digest in sorted(distinct)]
    images = np.array([pixels for _, pixels in kept], np.uint8).reshape(-1, 3, size, size)
    return [name for name, _ in kept], images


def read_folder(folder: Path, size: int, progress: Progress = silent) -> dict[Split, ImageSet]:
    """The three parts of a folder, an array or an archive."""
    key = (folder, size, folder_stamp(folder))
    parts = _last_read.get(key) or _read_parts(folder, size, progress)
    _last_read.clear()
    _last_read[key] = parts
    return parts


def _read_parts(folder: Path, size: int, progress: Progress) -> dict[Split, ImageSet]:
    first = None if folder.is_dir() else next(read_pictures(folder))
    if isinstance(first, UnreadableImage) and first.name == str(folder):
        raise first
    names, images = read_files(list(image_files([folder])), size, progress)
    if len(names) < MIN_IMAGES:
        raise LesError(
            f"{folder} holds {counted(len(names), 'distinct readable image')}; at least "
            f"{MIN_IMAGES} are needed. Add more, or use photo-tiles."
        )
    layout = find_layout([_name_inside(folder, name) for name in names])
    log.info("%s", printable(f"{folder}: {layout.description}"))
    parts = {}
    for part, rows in layout.rows.items():
        if len(rows) < MIN_PART_IMAGES:
            raise LesError(
                f"{folder}: {layout.description} That leaves {len(rows)} in the {part} part; "
                f"at least {MIN_PART_IMAGES} are needed. Add more."
            )
        if rows[0] in layout.labels:
            labels = np.array([layout.labels[row] for row in rows], np.int64)
            parts[part] = ImageSet(images[rows], labels, layout.classes, layout.description)
        else:
            parts[part] = ImageSet(images[rows], note=layout.description)
    return parts


def _name_inside(folder: Path, name: str) -> str:
    return str(Path(name).relative_to(folder if folder.is_dir() else folder.parent))


def _walk(path: Path) -> Iterator[tuple[Path, str]]:
    """Each file, with the reason to pass it over if there is one."""
    # Unlike Path.is_dir, this answers no for a path that cannot be looked at.
    if not os.path.isdir(path):  # noqa: PTH112
        yield path, ""
        return
    visited = set()
    closed: list[OSError] = []
    for parent, folders, names in os.walk(path, onerror=closed.append, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        yield from ((Path(parent, name), "hidden") for name in sorted(filter(is_hidden, folders)))
        folders[:] = sorted(name for name in folders if not is_hidden(name))
        yield from ((file := Path(parent, name), _why_not(file)) for name in sorted(names))
    yield from ((Path(error.filename), "that cannot be opened") for error in closed)


def _why_not(file: Path) -> str:
    if is_hidden(file.name):
        return "hidden"
    try:
        length = file.stat().st_size
    except OSError:
        return "with a broken link" if os.path.islink(file) else "that cannot be opened"  # noqa: PTH114
    is_image = file.is_file() and is_meant_as_image(file.name, length, lambda: file.open("rb"))
    return "" if is_image else "with no image"


def _warn(message: str) -> None:
    # A study's workers log without the command's formatter.
    log.warning("%s", printable(message))
