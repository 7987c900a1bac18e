"""les detect, les calibrate"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from les_core.cli.console import (
    AsJson,
    DetectorBySize,
    K,
    Paths,
    note,
    print_reports,
    progress_bars,
)


def detect(
    paths: Paths,
    detector: DetectorBySize = None,
    calibrate: Annotated[
        Path | None, typer.Option(help="A folder of clean images to take the threshold from.")
    ] = None,
    k: K = 95,
    as_json: AsJson = False,
) -> None:
    """Score images. The exit status is 1 if a file could not be read."""
    from les_core.data.folders import listed_images
    from les_core.detector.screening import Failure, chooser, screen
    from les_core.evaluation.metrics import check_k

    check_k(k)
    files = listed_images(paths)
    resampled: Counter[int] = Counter()

    def rows() -> Iterator[dict[str, Any]]:
        for done, result in enumerate(screen(map(Path, files), choose, k), 1):
            if isinstance(result, Failure):
                yield {"path": str(result.path), "error": result.error}
            else:
                resampled[result.size] += result.resampled
                yield {"path": str(result.path)} | {
                    key: getattr(result, key) for key in ("energy", "threshold", "adversarial")
                }
            # On a terminal, the results themselves show the progress.
            if not sys.stdout.isatty():
                progress("Scoring", done, len(files))

    with progress_bars() as progress:
        choose = chooser(detector, calibrate, progress)
        status = print_reports(rows(), lambda row: row["path"], as_json=as_json)
    for size, count in (+resampled).items():
        note(
            f"{count:,} of the images had to be resized and cropped to {size}×{size} pixels, "
            "which weakens any perturbation in them."
        )
    raise typer.Exit(status)


def calibrate(
    folder: Annotated[Path, typer.Argument(help="A folder of clean images.")],
    out: Annotated[Path | None, typer.Option(help="The detector file to write.")] = None,
    name: Annotated[str | None, typer.Option(help="Or a name to keep it under.")] = None,
    detector: DetectorBySize = None,
    k: K = 95,
) -> None:
    """Save a detector with a threshold from your own clean images."""
    from les_core.detector.library import check_new_name, load_detector, saved_path
    from les_core.detector.screening import detector_for_folder, recalibrate
    from les_core.errors import LesError
    from les_core.evaluation.metrics import check_k
    from les_core.evaluation.uncertainty import describe_uncertainty
    from les_core.storage import check_writable

    check_k(k)
    if name and not out:
        check_new_name(name)
        out = saved_path(name)
    elif name or not out:
        raise LesError("Give either --out FILE or --name NAME.")
    check_writable(out)
    with progress_bars() as progress:
        result = recalibrate(
            load_detector(detector or detector_for_folder(folder)), folder, progress
        )
    result.save(out)
    print(f"Saved {out}: {result.name} with threshold {result.threshold(k):.4g} at K = {k:g}.")
    print(describe_uncertainty(len(result.calibration), k))
