"""What a visitor brings to be looked at: clean and attacked images, or a saved evaluation."""

from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath

import streamlit as st

from les_core.base.errors import LesError
from les_core.base.storage import read_as_file
from les_core.base.workspace import numbered
from les_core.data.origin import Origin
from les_core.detectors.calibration import DEFAULT_K
from les_core.detectors.detector import Detector
from les_core.detectors.scored import ScoredSet
from les_core.evaluation.results import Condition, Evaluation, saved_evaluations
from les_core.workflows.assembling import evaluation_of
from les_ui.session import loaders, uploads, visitor, work
from les_ui.session.choices import SEPARATOR, remember
from les_ui.session.messages import showing_errors

MAX_IMAGES = 10_000
MAX_EVALUATION_MB, MAX_OPENED = 30, 10
UPLOADS = Origin(kind="uploads")
SIDES = ("Clean images", "Attacked images")


def evaluate_uploads(detector: Detector) -> Evaluation | None:
    """None until both kinds of image have been given."""
    trays = {}
    for column, label in zip(st.columns(2), SIDES, strict=True):
        with column:
            trays[label] = uploads.file_uploader(label, label, uploads.MAX_BYTES)
    if not all(tray.files for tray in trays.values()):
        st.info(
            "Give clean images, and images that you attacked with any tool: files, a .zip or a "
            ".npy. No classifier is needed. They stay in this visit's memory, and are never saved."
        )
        return None
    work.stop_if_cancelled()

    def scored(label: str, is_for_threshold: bool = False) -> ScoredSet[Detector]:
        # A click may add files meanwhile, and then replaces this dictionary.
        samples, files = trays[label].samples, list(trays[label].files)
        if (key := f"{detector.energy_key} {is_for_threshold}") not in samples:
            with work.waiting() as progress:
                fresh = ScoredSet(detector, is_for_threshold=is_for_threshold)
                samples[key] = uploads.score(fresh, files, MAX_IMAGES, progress)
        return replace(samples[key], detector=detector).checked(label)

    clean, attacked = map(scored, SIDES)
    uploads.show_refused(uploads.Tray(refused=clean.refused + attacked.refused))
    own = "Take the threshold from my clean images"
    if st.toggle(own, key="own-threshold", persist_state="session"):
        detector = scored(SIDES[0], True).calibrated(UPLOADS.changed(whole=True))
    return evaluation_of(
        detector, UPLOADS, clean, [(Condition(name="your attack"), attacked)], DEFAULT_K
    )


def open_evaluations() -> dict[str, Evaluation]:
    """By name: those that this visit uploaded, and those saved in the visitor's folder."""
    found = {}
    for name, path in saved_evaluations(visitor.workspace()).items():
        with suppress(LesError):
            found[name] = loaders.evaluation_file(path)
    return found | _uploaded()


def evaluation_uploader() -> None:
    label = "An evaluation from `.save()` or `les evaluate --out`"
    arrived, opened = (
        uploads.take(label, "evaluation", max_upload_size=MAX_EVALUATION_MB),
        _uploaded(),
    )
    while arrived:
        with showing_errors():
            filename, content = arrived.pop(0)
            evaluation = read_as_file(filename, content, Evaluation.read)
            taken = open_evaluations()
            stem = PurePath(filename).stem.replace(SEPARATOR, "")
            name = next(each for each in numbered(stem, " ") if each not in taken)
            opened[name] = evaluation
            for oldest in list(opened)[:-MAX_OPENED]:
                del opened[oldest]
            remember("evaluation", name)


def _uploaded() -> dict[str, Evaluation]:
    opened: dict[str, Evaluation] = visitor.memory().setdefault("evaluations", {})
    return opened
