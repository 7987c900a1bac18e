"""Choosing a detector, data and an attack, on the pages that show evaluations."""

from dataclasses import dataclass

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from les_core.attacks.catalogue import PGD
from les_core.base.errors import LesError
from les_core.data.public import PUBLIC_SETS
from les_core.data.sources import DATA_NAMES, at_hand, check_data, native_size
from les_core.detectors.les.detector import LesDetector
from les_core.detectors.library import detector_names
from les_core.evaluation.results import Box, Condition, Evaluation, Suite
from les_core.evaluation.trial import Trial
from les_core.jobs.job import JobRequest
from les_core.jobs.runs import Run
from les_ui.figures.words import ATTACK_HELP, BOX_HELP, BOXES, few_images_note
from les_ui.session import loaders, visitor, work
from les_ui.session.choices import choose
from les_ui.session.messages import escape_markdown, showing_errors
from les_ui.widgets.model_menus import select_roles

FOLDER = "A folder of images"


@dataclass(frozen=True)
class Selection:
    detector: LesDetector
    evaluation: Evaluation
    condition: Condition
    box: Box

    @property
    def trial(self) -> Trial:
        return self.evaluation.trials(self.box)[self.condition]

    @property
    def source(self) -> str:
        header = self.evaluation.header
        model = header.attacker if self.box == "black" else header.classifier
        return escape_markdown(
            f"{len(self.evaluation.labels):,} test images of {header.data}, attacked through "
            f"{model} and classified by {header.classifier}. The threshold is from "
            f"{len(self.evaluation.calibration):,} calibration energies of {header.calibrated_on}. "
            + f"{self.detector.calibration_note} {header.note}"
        )


def select_evaluation(title: str, row: DeltaGenerator) -> Selection:
    """The page's heading with its selectors. Without an evaluation, it offers one and stops."""
    row.title(title, anchor=False, width=330)
    with row:
        detector = loaders.detector(
            choose(
                "Detector", "detector", detector_names(visitor.workspace()), "cifar10", width=220
            )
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
        titles = [condition.title for condition in evaluation.trials("black")]
        attack = choose("Attack", "attack", titles, PGD[2].title, help=ATTACK_HELP, width=180)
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
    condition = list(evaluation.trials(box))[titles.index(attack)]
    return Selection(detector, evaluation, condition, box)


def select_data(key: str, default: str | None = None, size: int | None = None) -> str | None:
    """None until the data is at hand. Only the machine's owner can name a folder or download."""
    names = [name for name in DATA_NAMES if size in (None, native_size(name))]
    options = (
        [name for name in names if at_hand(visitor.workspace(), name)]
        if visitor.in_class()
        else names
    )
    options += [] if visitor.is_student() else [FOLDER]
    if not options:
        raise LesError(f"No data set of {size}-pixel images is on this server.")
    data = st.selectbox(
        "Data",
        options,
        options.index(default)
        if default and default in options and at_hand(visitor.workspace(), default)
        else 0,
        key=f"data-{key}",
        help="photo-tiles is built in: 32-pixel pieces of the bundled photos.",
    )
    if data not in options:
        return None
    if data == FOLDER:
        folder = st.text_input("Folder", key=f"folder-{key}", placeholder="~/Pictures/birds")
        # Windows' "Copy as path" adds quotes.
        return folder.strip().strip('"') or None
    if data in PUBLIC_SETS and not at_hand(visitor.workspace(), data):
        _offer_download(data)
        return None
    return data


def offer_evaluation(detector: LesDetector, suite: Suite) -> None:
    run = Run(visitor.workspace(), detector.name)
    if not run.saved:
        st.caption("Only its owner can evaluate it.")
        return
    job = run.evaluation_job(suite)
    with st.container(horizontal=True, vertical_alignment="bottom", width=640):
        data = select_data(suite, detector.by_size.origin.data_name, detector.size)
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


def evaluate_unasked(detector: LesDetector) -> None:
    """For one that no run has evaluated. Only once, so that a Cancel or a failure stands."""
    run = Run(visitor.workspace(), detector.name)
    tried = run.planned or run.evaluation_job("standard").folder.exists()
    if tried or not run.saved or loaders.evaluation(detector):
        return
    own_first = (detector.by_size.origin.data_name, *DATA_NAMES)
    if fitting := [
        data
        for data in own_first
        if data and at_hand(visitor.workspace(), data) and native_size(data) == detector.size
    ]:
        with showing_errors():
            _evaluate(detector, "standard", fitting[0], {})


def _evaluate(detector: LesDetector, suite: Suite, data: str, models: dict[str, str]) -> None:
    arguments = {
        "detector": detector.name,
        "data": check_data(visitor.workspace(), data),
        "suite": suite,
    } | models
    job = Run(visitor.workspace(), detector.name).evaluation_job(suite)
    work.launch(
        job, JobRequest(workspace=visitor.workspace(), module="evaluating", arguments=arguments)
    )


def _offer_download(name: str) -> None:
    job = work.side_job(f"download {name}")
    if not work.is_running(job) and st.button(f"Download {name} from huggingface.co"):
        work.launch(
            job,
            JobRequest(
                workspace=visitor.workspace(), module="downloading", arguments={"name": name}
            ),
        )
    work.follow(job)
