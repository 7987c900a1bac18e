"""Folders of images as people keep them."""

import hashlib
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from les_core.data.dataset import Part, PartName
from les_core.data.decode import UnreadableImage, fit
from les_core.data.pictures import is_hidden, is_meant_as_image, read_pictures
from les_core.errors import LesError
from les_core.progress import Progress, silent
from les_core.storage import files_stamp

MIN_IMAGES = 50
MAX_STACK_BYTES = 2_000_000_000
# Shares of a folder, from and to. Calibration gets much: a small sample makes a noisy threshold.
SHARES: dict[PartName, tuple[float, float]] = {
    "train": (0, 0.4),
    "calibration": (0.4, 0.8),
    "test": (0.8, 1),
}

log = logging.getLogger(__name__)
# A folder's parts are asked for one after another; large photos should be decoded once.
_last_read: dict[tuple[int, str], tuple[list[str], np.ndarray]] = {}


def image_files(paths: Iterable[Path]) -> Iterator[Path]:
    """The files named, and the images under the folders named, in a stable order."""
    for path in paths:
        # Unlike Path.is_dir, this answers no for a path that cannot be looked at.
        if not os.path.isdir(path):  # noqa: PTH112
            yield path
            continue
        visited = set()
        for parent, folders, names in os.walk(path, onerror=_note_skipped, followlinks=True):
            if (real := os.path.realpath(parent)) in visited:
                folders.clear()
                continue
            visited.add(real)
            folders[:] = sorted(name for name in folders if not is_hidden(name))
            files = (Path(parent, name) for name in sorted(names) if not is_hidden(name))
            yield from filter(_is_meant_as_image, files)


def _note_skipped(error: OSError) -> None:
    log.warning("Skipped %s: %s.", error.filename, error.strerror)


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
    for done, path in enumerate(files):
        for picture in read_pictures(path):
            if isinstance(picture, UnreadableImage):
                log.warning("Skipped %s", picture)
                continue
            pixels = fit(picture.image, size).pixels
            distinct.setdefault(hashlib.sha256(pixels.data).digest(), (picture.name, pixels))
            if len(distinct) > most:
                raise too_many
            progress("Reading images", done, len(files))
    progress("Reading images", len(files), len(files))
    kept = [distinct[digest] for digest in sorted(distinct)]
    images = np.array([pixels for _, pixels in kept], np.uint8).reshape(-1, 3, size, size)
    return [name for name, _ in kept], images


def read_folder(folder: Path, size: int, progress: Progress = silent) -> Part:
    """Labelled if every image lies under one of two or more class subfolders."""
    files = list(image_files([folder]))
    key = (size, files_stamp(files))
    read = _last_read.get(key) or read_files(files, size, progress)
    _last_read.clear()
    kept, images = _last_read[key] = read
    if len(kept) < MIN_IMAGES:
        raise LesError(
            f"{folder} holds {len(kept)} distinct readable images; at least {MIN_IMAGES} are "
            "needed. Add more, or use photo-tiles."
        )
    places = [Path(name.removeprefix(str(folder)).lstrip("/\\")).parts for name in kept]
    classes, labels = np.unique([place[0] for place in places], return_inverse=True)
    if len(classes) < 2 or min(map(len, places)) < 2:
        return Part(images)
    return Part(images, labels, tuple(classes.tolist()))


def read_folder_part(
    folder: Path, part: PartName, size: int, limit: int | None, progress: Progress
) -> Part:
    whole = read_folder(folder, size, progress)
    start, stop = (round(share * len(whole)) for share in SHARES[part])
    return whole[start:stop][:limit]


def _is_meant_as_image(path: Path) -> bool:
    return path.is_file() and is_meant_as_image(
        path.name, path.stat().st_size, lambda: path.open("rb")
    )
