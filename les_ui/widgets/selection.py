"""Choosing a detector, data and an attack, on the pages that show evaluations."""

import zlib
from dataclasses import dataclass

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from les_core.attacks.catalogue import PGD
from les_core.base.errors import LesError
from les_core.data.public import PUBLIC_SETS
from les_core.data.sources import DATA_NAMES, at_hand, check_data, native_size
from les_core.detectors.detector import Detector
from les_core.detectors.library import DEFAULT_DETECTOR, PAPER_DETECTOR
from les_core.evaluation.results import Box, Condition, Evaluation, Suite
from les_core.evaluation.suites import COMPARISON_DATA, CONDITIONS
from les_core.evaluation.trial import Trial
from les_core.jobs.job import JobRequest
from les_core.jobs.runs import Run
from les_ui.figures.words import ATTACK_HELP, BOX_HELP, BOXES, few_images_note
from les_ui.session import loaders, visitor, work
from les_ui.session.choices import choose, choose_button
from les_ui.session.messages import escape_markdown, showing_errors
from les_ui.widgets import own_data
from les_ui.widgets.model_menus import select_detector, select_roles

FOLDER = "A folder of images"


OWN_IMAGES, SAVED = "uploads", "file"
SOURCES = {
    "standard": "Stored test",
    "comparison": "Compare's test",
    OWN_IMAGES: "Your own images",
    SAVED: "A saved evaluation",
}


@dataclass(frozen=True)
class Selection:
    detector: Detector | None  # None for a saved evaluation of one that is not here
    evaluation: Evaluation
    condition: Condition
    box: Box

    @property
    def trial(self) -> Trial:
        return self.evaluation.trials(self.box)[self.condition]

    @property
    def source(self) -> str:
        header, trial = self.evaluation.header, self.trial
        if self.condition.name:
            images = f"{len(trial.natural):,} clean and {len(trial.attacked):,} attacked images"
            images += f", classified by {header.classifier}" * bool(header.classifier)
        elif self.condition.box is None:
            images = (
                f"{len(trial.natural):,} test images of {header.data}, after {self.condition.title}"
            )
        else:
            model = header.attacker if self.box == "black" else header.classifier
            images = (
                f"{len(trial.natural):,} test images of {header.data}, attacked through {model} "
                f"({self.box} box) and classified by {header.classifier}"
            )
        if (unchanged := int((~trial.changed).sum())) and self.condition.attack:
            images += f" (it left {unchanged:,} unchanged, which count in Error but not in Caught)"
        own_note = self.detector.calibration_note if self.detector else ""
        return escape_markdown(
            f"{images}, scored by {header.detector_name}. The threshold is from "
            f"{len(self.evaluation.calibration):,} calibration energies of {header.calibrated_on}. "
            f"{own_note} {header.note * (not self.condition.name)}"
        )


def select_evaluation(title: str, row: DeltaGenerator) -> Selection:
    """The page's heading with its selectors. Without an evaluation, it asks for one and stops."""
    row.title(title, anchor=False, width="content")
    with row:
        menu = st.container(width="content")
        source = choose(
            "Images", "images", list(SOURCES), "standard", format_func=SOURCES.get, width=175
        )
    detector: Detector | None
    if source == SAVED:
        evaluation = _select_saved(menu)
        known = (
            each
            for each in loaders.readable_detectors()
            if each.fingerprint == evaluation.header.detector
        )
        detector = next(known, None)
    else:
        with menu:
            is_own = source == OWN_IMAGES
            default, slot = (DEFAULT_DETECTOR, "lab-detector") if is_own else (PAPER_DETECTOR, "")
            detector = select_detector(default, slot, width=290)
        if detector.warning:
            st.warning(detector.warning)
        if source == OWN_IMAGES:
            evaluation = own_data.evaluate_uploads(detector) or st.stop()
        else:
            evaluation = _stored(detector, source)
    if evaluation.header.note and evaluation.header.conditions[0].name:
        st.warning(escape_markdown(evaluation.header.note))
    if note := few_images_note(evaluation.natural_count):
        st.warning(note)
    with row:
        return Selection(detector, evaluation, *_select_condition(evaluation))


def _select_saved(menu: DeltaGenerator) -> Evaluation:
    with st.container(width=640):
        own_data.evaluation_uploader()
    if not (opened := own_data.open_evaluations()):
        st.info("Give an evaluation file. It holds numbers only: opening it runs no code.")
        st.stop()
    with menu:
        return opened[
            choose("Evaluation", "evaluation", list(opened), next(iter(opened)), width=230)
        ]


def _stored(detector: Detector, source: str) -> Evaluation:
    """Where it has only one of the two tests, as a baseline does, that one stands in."""
    suites: list[Suite] = ["standard", "comparison"]
    for suite in sorted(suites, key=lambda suite: suite != source):
        if evaluation := loaders.evaluation(detector, suite):
            return evaluation
    st.info("This detector has not been evaluated yet: test images must be attacked and scored.")
    evaluate_unasked(detector)
    offer_evaluation(detector, "standard")
    return st.stop()


def _attack_slot(evaluation: Evaluation) -> str:
    """Tests that have other attacks each remember a choice of their own."""
    titles = {each.title for each in evaluation.header.conditions}
    is_standard = titles == {each.title for each in CONDITIONS["standard"]}
    return "attack" if is_standard else f"attack-{zlib.crc32(ascii(sorted(titles)).encode())}"


def _select_condition(evaluation: Evaluation) -> tuple[Condition, Box]:
    conditions = evaluation.header.conditions
    titles = list(dict.fromkeys(condition.title for condition in conditions))
    default = PGD[2].title if PGD[2].title in titles else titles[0]
    slot = _attack_slot(evaluation)
    title = choose("Attack", "attack", titles, default, slot=slot, help=ATTACK_HELP, width=165)
    box: Box = next((each.box for each in conditions if each.box), "black")
    if {"black", "white"} <= {each.box for each in conditions}:
        chosen = choose_button("Attacker's knowledge", "box", BOXES, "black", help=BOX_HELP)
        box = "black" if chosen == "black" else "white"
    fitting = (each for each in conditions if each.title == title)
    condition = min(fitting, key=lambda each: each.box not in (box, None))
    return condition, condition.box or box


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


def offer_evaluation(detector: Detector, suite: Suite) -> None:
    run = Run(visitor.workspace(), detector.name)
    if not run.saved:
        st.caption("Only its owner can evaluate it here.")
        return
    job = run.evaluation_job(suite)
    with st.container(horizontal=True, vertical_alignment="bottom", width=640):
        usual = COMPARISON_DATA if suite == "comparison" else detector.by_size.origin.data_name
        data = select_data(suite, usual, detector.size)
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


def _evaluate(detector: Detector, suite: Suite, data: str, models: dict[str, str]) -> None:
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
