"""Choosing a detector, data and an attack, on the pages that show evaluations."""

from dataclasses import dataclass

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from les_core.data.public import PUBLIC_SETS
from les_core.data.sources import DATA_NAMES, at_hand, check_data, native_size
from les_core.detector.detector import Detector
from les_core.detector.library import detector_names
from les_core.errors import LesError
from les_core.evaluation.results import Box, Evaluation, Suite
from les_core.evaluation.trial import Trial
from les_core.jobs.job import Order
from les_core.jobs.runs import Run
from les_ui import loaders, visitor, work
from les_ui.choices import choose
from les_ui.model_menus import select_roles
from les_ui.shell import plain, showing_errors
from les_ui.words import ATTACK_HELP, BOX_HELP, BOXES, few_images_note

FOLDER = "A folder of images"


@dataclass(frozen=True)
class Selection:
    detector: Detector
    evaluation: Evaluation
    trials: dict[str, Trial]
    attack: str
    box: Box

    @property
    def trial(self) -> Trial:
        return self.trials[self.attack]

    @property
    def source(self) -> str:
        header = self.evaluation.header
        model = header.attacker if self.box == "black" else header.classifier
        return plain(
            f"{len(self.evaluation.labels):,} test images of {header.data}, attacked through "
            f"{model} and classified by {header.classifier}. The threshold is from "
            f"{len(self.evaluation.calibration):,} calibration energies of {header.calibrated_on}. "
            + self.detector.calibration_note
        )


def select_evaluation(title: str, row: DeltaGenerator) -> Selection:
    """The page's heading with its selectors. Without an evaluation, it offers one and stops."""
    row.title(title, anchor=False, width=330)
    with row:
        detector = loaders.detector(
            choose("Detector", "detector", detector_names(), "cifar10", width=220)
        )
    if detector.warning:
        st.warning(detector.warning)
    evaluation = loaders.evaluation(detector)
    if evaluation is None:
        st.info(
            "This detector has not been evaluated yet: test images must be attacked and scored."
        )
        evaluate_unasked(detector)
        offer_evaluation(detector, "standard")
        st.stop()
    if note := few_images_note(len(evaluation.labels)):
        st.warning(note)
    with row:
        attacks = list(evaluation.trials("black"))
        attack = choose("Attack", "attack", attacks, "PGD2", help=ATTACK_HELP, width=180)
        chosen = choose(
            "Attacker's knowledge",
            "box",
            list(BOXES),
            "black",
            widget=st.segmented_control,
            format_func=BOXES.get,
            required=True,
            help=BOX_HELP,
        )
    box: Box = "black" if chosen == "black" else "white"
    return Selection(detector, evaluation, evaluation.trials(box), attack, box)


def select_data(key: str, default: str = "photo-tiles", size: int | None = None) -> str | None:
    """None until the data is at hand. Only the machine's owner can name a folder or download."""
    names = [name for name in DATA_NAMES if size in (None, native_size(name))]
    options = [name for name in names if at_hand(name)] if visitor.in_class() else names
    options += [] if visitor.is_student() else [FOLDER]
    if not options:
        raise LesError(f"No data set of {size}-pixel images is on this server.")
    data = st.selectbox(
        "Data",
        options,
        options.index(default) if default in options and at_hand(default) else 0,
        key=f"data-{key}",
        help="photo-tiles is built in: 32-pixel pieces of the bundled photos.",
    )
    if data not in options:
        return None
    if data == FOLDER:
        folder = st.text_input("Folder", key=f"folder-{key}", placeholder="~/Pictures/birds")
        # Windows' "Copy as path" adds quotes.
        return folder.strip().strip('"') or None
    if data in PUBLIC_SETS and not at_hand(data):
        _offer_download(data)
        return None
    return data


def offer_evaluation(detector: Detector, suite: Suite) -> None:
    run = Run.named(detector.name)
    if not run.saved:
        st.caption("Only its owner can evaluate it.")
        return
    job = run.evaluation_job(suite)
    with st.container(horizontal=True, vertical_alignment="bottom", width=640):
        data = select_data(suite, detector.header.calibrated_on, detector.size)
        models = select_roles(suite, ["attacker", "classifier"], detector.size)
        pressed = st.button(
            "Evaluate",
            key=f"evaluate-{run.stamp}",
            type="primary",
            disabled=not data or work.is_running(job),
        )
    if pressed and data:
        _evaluate(detector, suite, data, models)
    work.follow(job)


def evaluate_unasked(detector: Detector) -> None:
    """For one that no run has evaluated. Only once, so that a Cancel or a failure stands."""
    run = Run.named(detector.name)
    tried = run.planned or run.evaluation_job("standard").folder.exists()
    if tried or not run.saved or loaders.evaluation(detector):
        return
    own_first = (detector.header.calibrated_on, *DATA_NAMES)
    if fitting := [
        data for data in own_first if at_hand(data) and native_size(data) == detector.size
    ]:
        with showing_errors():
            _evaluate(detector, "standard", fitting[0], {})


def _evaluate(detector: Detector, suite: Suite, data: str, models: dict[str, str]) -> None:
    arguments = {"detector": detector.name, "data": check_data(data), "suite": suite} | models
    job = Run.named(detector.name).evaluation_job(suite)
    work.launch(job, Order(module="evaluating", arguments=arguments))


def _offer_download(name: str) -> None:
    job = work.side_job(f"download {name}")
    if not work.is_running(job) and st.button(f"Download {name} from huggingface.co"):
        work.launch(job, Order(module="downloading", arguments={"name": name}))
    work.follow(job)
