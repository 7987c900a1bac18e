"""What a visitor brings to be looked at: clean and attacked images, or a saved evaluation."""

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import PurePath

import streamlit as st

from les_core.base.errors import LesError
from les_core.base.storage import read_as_file
from les_core.base.workspace import numbered
from les_core.classroom import decoding
from les_core.data.origin import Origin
from les_core.data.pictures import Pictures, pictures_in
from les_core.detectors.detector import Detector
from les_core.evaluation.results import Evaluation, saved_evaluations
from les_core.workflows.own_images import ScoredSet, evaluate_sets
from les_ui.session import loaders, uploads, visitor, work
from les_ui.session.choices import remember
from les_ui.session.messages import escape_markdown, showing_errors

MAX_IMAGES = 10_000
MAX_EVALUATION_MB, MAX_OPENED = 30, 10
UPLOADS = Origin(kind="uploads")
SIDES = {"clean": "Clean images", "attacked": "Attacked images"}


@dataclass
class Side:
    """The files are kept, so that another detector can score them."""

    files: list[tuple[str, bytes]] = field(default_factory=list)
    scored: dict[str, ScoredSet] = field(default_factory=dict)  # by the detector's fingerprint

    def scored_by(self, detector: Detector, label: str) -> ScoredSet:
        # A click may add files meanwhile, and then replaces this dict.
        scored, files = self.scored, list(self.files)
        if detector.energy_key not in scored:
            with work.waiting() as progress:

                def pictures() -> Pictures:
                    each = chain.from_iterable(
                        pictures_in(content, name) for name, content in files
                    )
                    for count, picture in enumerate(decoding.in_turn(each), 1):
                        if count > MAX_IMAGES:
                            raise LesError(f"{label}: give at most {MAX_IMAGES:,}.")
                        progress(
                            f"Scoring the {label.lower()}: {count:,}",
                            count,
                            max(len(files), count + 1),
                        )
                        yield picture

                scored[detector.energy_key] = ScoredSet.of(pictures(), detector, label)
        return scored[detector.energy_key]


def evaluate_uploads(detector: Detector) -> Evaluation | None:
    """None until both kinds of image have been given."""
    sides: dict[str, Side] = visitor.memory().setdefault("own-images", {k: Side() for k in SIDES})
    for column, (key, label) in zip(st.columns(2), SIDES.items(), strict=True):
        with column, showing_errors():
            _uploader(key, label, sides)
    if not all(side.files for side in sides.values()):
        st.info(
            "Give clean images, and images that you attacked with any tool: files, a .zip or a "
            f".npy, up to {uploads.MAX_BYTES // 10**6} MB in all. No classifier is needed. They "
            "stay in this visit's memory, and are never saved."
        )
        return None
    if work.was_cancelled():
        st.info("Cancelled.")
        st.button("Go on")
        return None
    clean, attacked = (sides[key].scored_by(detector, label) for key, label in SIDES.items())
    uploads.show_refused(uploads.Tray(refused=clean.refused + attacked.refused))
    if st.toggle(
        "Take the threshold from my clean images", key="own-threshold", persist_state="session"
    ):
        detector = clean.calibrating(detector, UPLOADS.changed(whole=True))
    return evaluate_sets(detector, UPLOADS, clean, {"your attack": attacked})


def _uploader(key: str, label: str, sides: dict[str, Side]) -> None:
    side, arrived = sides[key], uploads.take(label, f"own-{key}")
    while arrived:
        name, content = arrived.pop(0)
        held = sum(len(kept) for each in sides.values() for _, kept in each.files)
        if held + len(content) > uploads.MAX_BYTES:
            st.error(
                escape_markdown(
                    f"{name}: not added, since {uploads.MAX_BYTES // 10**6} MB are the most."
                )
            )
        elif (name, content) not in side.files:
            side.files.append((name, content))
            side.scored = {}
    if side.files:
        st.button(
            f"Remove the {key} files ({len(side.files)})",
            on_click=sides.update,
            args=({key: Side()},),
            type="tertiary",
            icon=":material/delete:",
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
            name = next(n for n in numbered(PurePath(filename).stem, " ") if n not in taken)
            opened[name] = evaluation
            for oldest in list(opened)[:-MAX_OPENED]:
                del opened[oldest]
            remember("evaluation", name)


def _uploaded() -> dict[str, Evaluation]:
    opened: dict[str, Evaluation] = visitor.memory().setdefault("evaluations", {})
    return opened
