"""Attacking one image."""

from typing import TYPE_CHECKING

import streamlit as st

from les_core.attacks.catalogue import CATALOGUE, STRENGTHS, Attack
from les_ui import loaders, private
from les_ui.attack_controls import attack_title, control_widget, setting_widgets
from les_ui.choices import choose, k_slider
from les_ui.figures.attacks import sweep_figures
from les_ui.figures.base import show
from les_ui.lab import memory, result_view
from les_ui.lab.subject import EXAMPLE, Subject, open_lab, select_models, select_subject
from les_ui.shell import plain, showing_errors

if TYPE_CHECKING:
    from les_core.lab import Lab

GAINS = (1, 2, 5, 10, 20, 50, 100)


def attack_mode() -> None:
    controls, view = st.columns([1, 2.6], gap="large")
    with controls:
        subject = select_subject()
        name = choose(
            "Attack", "attack", list(CATALOGUE), "pgd", slot="lab-attack", format_func=attack_title
        )
        kind = CATALOGUE[name]
        st.caption(kind.explanation)
        settings = {
            c.key: control_widget(c, f"lab-{c.key}", slider=True)
            for c in kind.controls
            if c.key == "eps"
        }
        pressed = st.button("Attack", type="primary", width="stretch", disabled=subject is None)
        models = select_models()
        more = st.expander(f"More controls of {kind.title}")
        with more:
            settings |= setting_widgets(kind, "lab", without=["eps"])
        left, right = st.columns(2)
        with left:
            k = k_slider()
        gain = right.select_slider("Magnification", GAINS, 10)
    with view, showing_errors():
        if subject is None:
            st.info(
                "Give an image on the left. It stays in this visit's memory, and is never saved."
            )
            return
        lab = open_lab(subject, models)
        target = None
        if kind.targetable:
            classes = lab.classifier.classes
            target = more.selectbox(
                "Aim at a class",
                range(len(classes)),
                None,
                classes.__getitem__,
                placeholder="any wrong class",
            )
        attack = Attack.of(name, target=target, **settings)
        _show(subject, lab, attack, pressed, k, gain)


def _show(
    subject: Subject, lab: "Lab", attack: Attack, pressed: bool, k: float, gain: float
) -> None:
    key = memory.setting_key(subject, lab)
    is_example = subject.key == f"photo {EXAMPLE}" and attack == Attack.of("pgd")
    if pressed or (is_example and "shown" not in private.store()):
        # Set first, so that a cancelled example is not started again.
        private.store()["shown"] = (None, None)
        private.store()["shown"] = (key, memory.attacked(subject, lab, attack, k))
    shown_key, result = private.store().get("shown", (None, None))
    fitted, threshold = subject.fitted(lab.classifier.size), lab.detector.threshold(k)
    if lab.detector.warning:
        st.warning(lab.detector.warning)
    source = st.container()
    if shown_key != key:
        result, reading = None, lab.read(fitted.pixels)
        result_view.show_clean(reading, threshold)
        result_view.show_energies(lab.detector, threshold, reading)
    else:
        result_view.show_outcome(result, threshold)
        with result_view.show_images(result, gain):
            result_view.download_button(result, subject.name)
        result_view.show_energies(lab.detector, threshold, result.before, result.after)
    box = "" if lab.attacker is lab.classifier else f", attacked through {lab.attacker.name}"
    source.caption(
        plain(f"{fitted.note} Classifier {lab.classifier.name}{box}; detector {lab.detector.name}.")
    )
    if result and result.attack.kind.has_eps:
        _sweep(subject, lab, result.attack, k)
    _show_reliability(lab, k)


def _sweep(subject: Subject, lab: "Lab", attack: Attack, k: float) -> None:
    key = (memory.setting_key(subject, lab), attack.with_eps(1).model_dump_json())
    if st.button(f"Sweep ε from {STRENGTHS[0]} to {STRENGTHS[-1]}"):
        private.store()["swept"] = (
            key,
            [memory.attacked(subject, lab, attack.with_eps(eps), k) for eps in STRENGTHS],
        )
    swept_key, results = private.store().get("swept", (None, None))
    if swept_key == key:
        figures = sweep_figures(results, lab.detector.threshold(k))
        for index, (column, figure) in enumerate(zip(st.columns(2), figures, strict=True)):
            with column:
                show(figure, f"sweep-{index}")
        st.caption(
            "Look for an ε at which the confidence has fallen and the energy is still under "
            "the threshold."
        )


def _show_reliability(lab: "Lab", k: float) -> None:
    from les_core.evaluation.uncertainty import describe_false_alarms, describe_uncertainty

    if evaluation := loaders.evaluation(lab.detector):
        st.caption(plain(describe_false_alarms(evaluation, lab.detector, k)))
    else:
        st.caption(describe_uncertainty(len(lab.detector.calibration), k))
