"""Scoring pictures as they are, in constant memory however many there are."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from PIL.Image import Image

from les_core.base.progress import Progress, silent
from les_core.base.storage import check_writable, write_atomically
from les_core.base.workspace import free_file
from les_core.data.decode import UnreadableImage, to_pixels, to_png
from les_core.data.folders import listed_images
from les_core.data.origin import Origin
from les_core.data.pictures import Picture, Pictures, read_pictures
from les_core.data.sources import origin_of
from les_core.detectors.calibration import DEFAULT_K, check_k, side_of
from les_core.detectors.detector import AnyDetector, Detector
from les_core.detectors.heat_map import heat_map, reduced
from les_core.detectors.library import DEFAULT_DETECTOR, load_detector
from les_core.detectors.verdict import Scan

PIXELS_PER_BATCH = 64 * 32 * 32
LONGEST_MAP = 2048

log = logging.getLogger(__name__)

Result = TypeVar("Result")
Scanned = tuple[Picture, Scan] | UnreadableImage


def scan_each(pictures: Pictures, detector: Detector) -> Iterator[Scanned]:
    return measure_each(pictures, detector, detector.scan)


def measure_each(
    pictures: Pictures, detector: Detector, measure: Callable[[list[Image]], Iterable[Result]]
) -> Iterator[tuple[Picture, Result] | UnreadableImage]:
    """One result a picture, in order. Small neighbours of one size are measured together."""
    waiting: list[Picture] = []

    def flush() -> Iterator[tuple[Picture, Result]]:
        if waiting:
            yield from zip(waiting, measure([each.image for each in waiting]), strict=True)
            waiting.clear()

    for picture in pictures:
        if isinstance(picture, Picture) and (refusal := detector.refusal(*picture.image.size)):
            picture = UnreadableImage(picture.name, refusal)
        if isinstance(picture, UnreadableImage):
            yield from chain(flush(), [picture])
            continue
        if waiting and waiting[0].image.size != picture.image.size:
            yield from flush()
        waiting.append(picture)
        if len(waiting) * picture.image.width * picture.image.height >= PIXELS_PER_BATCH:
            yield from flush()
        del picture  # A large one must be gone before the next is decoded.
    yield from flush()


def pictures_under(paths: Iterable[str | Path], task: str, progress: Progress) -> Pictures:
    files = listed_images(paths)
    for done, path in enumerate(files, 1):
        yield from read_pictures(path)
        progress(task, done, len(files))


def detect_each(
    paths: Iterable[str | Path],
    detector: Detector | str | Path = DEFAULT_DETECTOR,
    *,
    k: float = DEFAULT_K,
    maps: str | Path | None = None,
    progress: Progress = silent,
) -> Iterator[dict[str, Any]]:
    """A report for each picture as it is finished. `maps` is a folder for heat maps."""
    check_k(k)
    if maps:
        check_writable(Path(maps, "any.png"))
    chosen = detector if isinstance(detector, Detector) else load_detector(detector)

    def report(result: Scanned) -> dict[str, Any]:
        if isinstance(result, UnreadableImage):
            return {"path": result.name, "error": str(result)}
        picture, scan = result
        verdict = chosen.verdict(scan, k, picture.note)
        row = {"path": picture.name} | verdict.report()
        if maps:
            drawn = heat_map(reduced(picture.image, LONGEST_MAP), verdict)
            path = free_file(Path(maps), picture.name, "-map.png")
            write_atomically(path, to_png(to_pixels(drawn)))
            row["map"] = str(path)
        return row

    return map(report, scan_each(pictures_under(paths, "Scoring", progress), chosen))


def detect_files(paths: Iterable[str | Path], *args: Any, **options: Any) -> list[dict[str, Any]]:
    """What `les detect` does. It takes the options of detect_each, and returns every report."""
    return list(detect_each(paths, *args, **options))


@dataclass
class CleanSample(Generic[AnyDetector]):
    """One energy for each distinct clean picture, and no pixels."""

    detector: AnyDetector
    sides: list[float] = field(default_factory=list)
    energies: list[float] = field(default_factory=list)
    digests: set[bytes] = field(default_factory=set)

    def add(self, pictures: Pictures) -> list[UnreadableImage]:
        """Returns those that could not be used."""
        return [each for each in self.adding(pictures) if isinstance(each, UnreadableImage)]

    def adding(self, pictures: Pictures) -> Iterator[UnreadableImage | float]:
        for result in scan_each(self._new(pictures), self.detector):
            if isinstance(result, UnreadableImage):
                yield result
            else:
                self.sides.append(side_of(*result[0].image.size))
                self.energies.append(result[1].energy)
                yield result[1].energy

    def calibrated(self, origin: Origin) -> AnyDetector:
        return self.detector.with_clean(np.array(self.sides), np.array(self.energies), origin)

    def _new(self, pictures: Pictures) -> Pictures:
        for picture in pictures:
            if isinstance(picture, UnreadableImage):
                yield picture
            elif (digest := hashlib.sha256(picture.image.tobytes()).digest()) not in self.digests:
                image = self.detector.calibration_copy(picture.image, len(self.digests))
                self.digests.add(digest)
                yield replace(picture, image=image)


def recalibrate(detector: AnyDetector, folder: Path, progress: Progress = silent) -> AnyDetector:
    """A threshold from a folder, an archive or an array of clean images."""
    sample = CleanSample(detector)
    for refused in sample.add(pictures_under([folder], "Scoring the clean images", progress)):
        log.warning("Skipped %s", refused)
    return sample.calibrated(origin_of(str(folder.absolute())).changed(whole=True))
