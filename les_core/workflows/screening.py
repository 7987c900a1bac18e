"""Scoring pictures as they are, in constant memory however many there are."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from les_core.base.progress import Progress, silent
from les_core.base.storage import check_writable, write_atomically
from les_core.base.workspace import free_file
from les_core.data.decode import UnreadableImage, to_pixels, to_png
from les_core.data.given import origin_given, pictures_of, pictures_under
from les_core.data.pictures import Picture, Pictures
from les_core.detectors.calibration import DEFAULT_K, check_k
from les_core.detectors.detector import Detector
from les_core.detectors.heat_map import heat_map, reduced
from les_core.detectors.library import DEFAULT_DETECTOR, load_detector
from les_core.detectors.scored import measure_each
from les_core.detectors.verdict import Scan

LONGEST_MAP = 2048

Scanned = tuple[Picture, Scan] | UnreadableImage


def scan_each(pictures: Pictures, detector: Detector) -> Iterator[Scanned]:
    def scan(alike: list[Picture]) -> Iterator[tuple[Picture, Scan]]:
        return zip(alike, detector.scan([each.image for each in alike]), strict=True)

    return measure_each(pictures, detector, scan)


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


def recalibrate[AnyDetector: Detector](
    detector: AnyDetector, folder: Path, progress: Progress = silent
) -> AnyDetector:
    """A threshold from a folder, an archive or an array of clean images."""
    origin = origin_given(folder).changed(whole=True)
    return detector.recalibrated(pictures_of(folder, progress), origin)
