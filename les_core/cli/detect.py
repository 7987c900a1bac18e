"""les detect, les calibrate"""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from les_core.base.errors import LesError
from les_core.base.progress import silent
from les_core.cli.console import (
    AsJson,
    BaselineModel,
    DetectorName,
    Force,
    K,
    Paths,
    check_out,
    print_reports,
    progress_bars,
    say,
    warn_at_chance,
    workspace,
)


def detect(
    paths: Paths,
    detector: DetectorName = "general",
    calibrate: Annotated[
        Path | None, typer.Option(help="A folder of clean images to take the threshold from.")
    ] = None,
    k: K = 95,
    maps: Annotated[
        Path | None, typer.Option(help="A folder for heat maps that show where the energy lies.")
    ] = None,
    classifier: BaselineModel = None,
    as_json: AsJson = False,
) -> None:
    """Score images as they are. The exit status is 1 if a file got no verdict."""
    from les_core.detectors.calibration import check_k
    from les_core.detectors.library import load_detector
    from les_core.workflows.screening import detect_each, recalibrate

    check_k(k)
    chosen = load_detector(detector, classifier=classifier)
    with progress_bars() as progress:
        if calibrate:
            chosen = recalibrate(chosen, calibrate, progress)
        # On a terminal, the results themselves show the progress.
        scoring = silent if sys.stdout.isatty() else progress
        reports = detect_each(paths, chosen, k=k, maps=maps, progress=scoring)
        status = print_reports(reports, _line, as_json=as_json)
    raise typer.Exit(status)


def _line(row: dict[str, Any]) -> str:
    box = row["region"]
    if box is None or (box["width"], box["height"]) == (row["width"], row["height"]):
        return str(row["path"])
    return "{path}  loudest in {width}×{height} at ({x}, {y})".format(path=row["path"], **box)


def calibrate(
    folder: Annotated[Path, typer.Argument(help="A folder of clean images.")],
    out: Annotated[Path | None, typer.Option(help="The detector file to write.")] = None,
    name: Annotated[str | None, typer.Option(help="Or a name to keep it under.")] = None,
    detector: DetectorName = "general",
    k: K = 95,
    classifier: BaselineModel = None,
    force: Force = False,
) -> None:
    """Save a detector with a threshold from your own clean images."""
    from les_core.detectors.calibration import check_k
    from les_core.detectors.library import check_new_name, load_detector, save_as
    from les_core.evaluation.uncertainty import describe_uncertainty
    from les_core.workflows.screening import recalibrate

    check_k(k)
    if name and not out:
        check_new_name(workspace(), name)
    elif out and not name:
        check_out(out, [".safetensors"], force, detectors=[detector], data=[folder])
    else:
        raise LesError("Give either --out FILE or --name NAME.")
    with progress_bars() as progress:
        result = recalibrate(load_detector(detector, classifier=classifier), folder, progress)
    if out:
        result.save(out)
    else:
        out = save_as(workspace(), result, str(name))
    say(f"Saved {out}: {result.name} with threshold {result.threshold(k):.4g} at K = {k:g}.")
    say(describe_uncertainty(len(result.calibration), k))
    warn_at_chance(result)
