"""Attacking one image."""

from typing import TYPE_CHECKING

import streamlit as st

from les_core.attacks.catalogue import CATALOGUE, STRENGTHS, Attack
from les_core.data.decode import from_pixels
from les_ui.figures.attacks import sweep_charts
from les_ui.session import loaders, work
from les_ui.session.choices import choose
from les_ui.session.messages import escape_markdown, showing_errors
from les_ui.views.lab import attack_results, result_view
from les_ui.views.lab.attack_results import Request
from les_ui.views.lab.chosen_image import (
    EXAMPLE,
    ChosenImage,
    open_lab,
    select_eps,
    select_image,
    select_k,
    select_models,
)
from les_ui.widgets.attack_controls import attack_title, setting_widgets
from les_ui.widgets.explorable import show_explorable

if TYPE_CHECKING:
    from les_core.workflows.lab import AttackResult, Lab

GAINS = (1, 2, 5, 10, 20, 50, 100)
# On a narrow screen the result lies under the controls.
SCROLL = (
    "<script>if (innerWidth <= 640) setTimeout(() => document.querySelector('.outcome')"
    "?.scrollIntoView({behavior: 'smooth'}), 100) // %d</script>"
)


def attack_mode() -> None:
    controls, view = st.columns([1, 2.6], gap="large")
    with controls:
        image = select_image()
        name = choose(
            "Attack", "attack", list(CATALOGUE), "pgd", slot="lab-attack", format_func=attack_title
        )
        kind = CATALOGUE[name]
        st.caption(kind.explanation)
        settings = {
            c.key: select_eps(image, "lab-eps", c, slider=True)
            for c in kind.controls
            if c.key == "eps"
        }
        pressed = st.button("Attack", type="primary", width="stretch", disabled=image is None)
        models = select_models(image)
        more = st.expander(f"More controls of {kind.title}")
        with more:
            settings |= setting_widgets(kind, "lab", without=["eps"])
        left, right = st.columns(2)
        with left:
            k = select_k(image)
        gain = right.select_slider("Magnification", GAINS, 10, key="gain", persist_state="session")
    with view, showing_errors():
        if image is None:
            st.info(
                "Give an image on the left. It stays in this visit's memory, and is never saved."
            )
            return
        if attack_results.attacks().pending and work.was_cancelled():
            attack_results.attacks().pending = None
            st.toast("The attack was cancelled.")
        lab = open_lab(image, models)
        target = None
        if kind.targetable:
            classes = lab.classifier.classes
            target = more.selectbox(
                "Aim at a class",
                range(len(classes)),
                None,
                classes.__getitem__,
                placeholder="any wrong class",
                key=f"target-{lab.classifier.name}",
                persist_state="session",
            )
        wanted = Request.of(image, lab, Attack.of(name, target=target, **settings), k)
        _show(image, lab, wanted, pressed, k, gain)


def _show(
    image: ChosenImage, lab: Lab, wanted: Request, pressed: bool, k: float, gain: float
) -> None:
    state = attack_results.attacks()
    is_example = image.key == f"photo {EXAMPLE}" and wanted.attack == Attack.of("pgd")
    if pressed or (is_example and not state.started):
        state.pending, state.started = wanted, True
        state.presses += pressed
    state.finish_pending(image, lab)
    source = st.container()
    if state.shown is None or state.shown[0].setting != wanted.setting:
        reading = lab.read(image.file.fitted(lab.classifier).pixels)
        if lab.detector.refusal(*image.file.size):  # It takes only the classifier's copy.
            picture, verdict = from_pixels(reading.pixels), lab.verdict(reading, k)
        else:
            picture, verdict = image.file.preview, image.file.verdict(lab.detector, k)
        result_view.show_given(picture, verdict, reading)
        result_view.show_histogram(lab.detector, verdict)
        st.caption(result_view.NOISE_NOTE)
    else:
        request, (result,) = state.shown
        if request != wanted:
            st.warning("This is the result of your earlier settings. Press Attack to use these.")
        _show_result(image, lab, result, k, gain)
        if state.presses:
            st.container(key="unseen-scroll").html(
                SCROLL % state.presses, unsafe_allow_javascript=True
            )
        if result.attack.kind.has_eps:
            _sweep(lab, request, k)
    box = f", attacked through {lab.attacker.name}" if lab.is_black_box else ""
    note = image.file.fitted(lab.classifier).note
    source.caption(
        escape_markdown(
            f"Detector {lab.detector.name}; classifier {lab.classifier.name}{box}. {note}"
        )
    )
    if not image.challenge:
        _show_reliability(lab, k)


def _show_result(image: ChosenImage, lab: Lab, result: AttackResult, k: float, gain: float) -> None:
    result_view.show_outcome(image, lab, result, k)
    with result_view.show_images(result, gain):
        result_view.offer_result(result, image)
    chart, maps = st.columns([3, 2])
    with chart:
        result_view.show_histogram(lab.detector, lab.verdict(result.before, k), result.after.energy)
    with maps:
        result_view.show_layer_maps(lab.detector, result)


def _sweep(lab: Lab, request: Request, k: float) -> None:
    state, sweep = attack_results.attacks(), request.swept()
    st.button(
        f"Sweep ε from {STRENGTHS[0]} to {STRENGTHS[-1]}",
        on_click=setattr,
        args=(state, "pending", sweep),
    )
    if state.swept and state.swept[0] == sweep:
        show_explorable(sweep_charts(state.swept[1], lab.detector.threshold(k)), "sweep")
        st.caption(
            "Look for an ε at which the confidence has fallen and the energy is still under "
            "the threshold."
        )


def _show_reliability(lab: Lab, k: float) -> None:
    from les_core.evaluation.uncertainty import describe_false_alarms, describe_uncertainty

    if evaluation := loaders.evaluation(lab.detector):
        st.caption(escape_markdown(describe_false_alarms(evaluation, lab.detector, k)))
    elif lab.detector.by_size.span:  # Otherwise its energies are of many views of each photo.
        st.caption(describe_uncertainty(len(lab.detector.calibration), k))
