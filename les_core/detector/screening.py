"""Verdicts for image files, in constant memory however many there are."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from les_core.data.decode import UnreadableImage, fit, read_image
from les_core.data.folders import image_files, read_files
from les_core.detector.detector import Detector
from les_core.detector.library import default_detector, load_detector
from les_core.errors import LesError
from les_core.evaluation.metrics import DEFAULT_K
from les_core.progress import Progress, silent

FILES_PER_BATCH = 192

log = logging.getLogger(__name__)

Chooser = Callable[[tuple[int, int]], Detector]
"""Picks the detector for an image of this width and height."""


@dataclass(frozen=True)
class Verdict:
    path: Path
    energy: float
    threshold: float
    size: int
    resampled: bool

    @property
    def adversarial(self) -> bool:
        return self.energy > self.threshold


@dataclass(frozen=True)
class Failure:
    path: Path
    error: str


def recalibrate(detector: Detector, folder: Path, progress: Progress = silent) -> Detector:
    """A threshold from a folder of clean images, brought to the detector's size."""
    _, images = read_files(_clean_files(folder), detector.size, progress)
    return detector.recalibrated(images, f"all of folder {folder.resolve().name}")


def detector_for_folder(folder: Path) -> str:
    """The bundled detector that suits the folder's first readable image."""
    for path in _clean_files(folder):
        with suppress(UnreadableImage):
            return default_detector(read_image(path).size)
    raise LesError(f"There are no readable images in {folder}.")


def _clean_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise LesError(f"{folder} is not a folder. Give a folder of clean images.")
    return list(image_files([folder]))


def chooser(
    detector: str | Path | None = None, calibrate: Path | None = None, progress: Progress = silent
) -> Chooser:
    """The detector given, or the bundled one for each image's size."""

    @cache
    def prepared(name: str | Path) -> Detector:
        loaded = load_detector(name)
        if loaded.warning:
            log.warning("Warning: %s", loaded.warning)
        if calibrate and name == first:
            return recalibrate(loaded, calibrate, progress)
        if calibrate:
            log.warning("%s keeps its own threshold: the clean images are of another size.", name)
        return loaded

    first = detector or (calibrate and detector_for_folder(calibrate))
    if first:
        prepared(first)
    return lambda size: prepared(detector or default_detector(size))


def screen(
    files: Iterable[Path], choose: Chooser, k: float = DEFAULT_K
) -> Iterator[Verdict | Failure]:
    """One result a file, in order. Each image is brought to its detector's size first."""
    remaining = iter(files)
    while batch := list(islice(remaining, FILES_PER_BATCH)):
        results: dict[int, Verdict | Failure] = {}
        waiting = defaultdict(list)
        for row, path in enumerate(batch):
            try:
                image = read_image(path)
            except UnreadableImage as error:
                results[row] = Failure(path, str(error))
                continue
            detector = choose(image.size)
            waiting[detector].append((row, fit(image, detector.size)))
        for detector, rows in waiting.items():
            energies = detector.energy(np.stack([fitted.pixels for _, fitted in rows])).tolist()
            threshold = detector.threshold(k)
            for (row, fitted), energy in zip(rows, energies, strict=True):
                results[row] = Verdict(
                    batch[row], energy, threshold, detector.size, fitted.resampled
                )
        yield from (results[row] for row in range(len(batch)))
