import streamlit as st

from les_ui import loaders
from les_ui.energy_view import layer_histogram
from les_ui.figures.base import show
from les_ui.lessons.lesson import BANDS, Lesson, band, bundled_evaluation
from les_ui.words import ATTACK_HELP


def answer() -> tuple[str, str]:
    evaluation = bundled_evaluation()
    trials, threshold = evaluation.trials("black"), evaluation.threshold()
    attack, noise = (
        trials[name].figures(threshold)["detection_rate"] for name in ("PGD4", "±4 noise")
    )
    return (
        band(noise),
        (
            f"It flags {noise:.0%} of the noisy images and {attack:.0%} of the attacked ones. "
            "Energy measures fine grain, not intent."
        ),
    )


def explore() -> None:
    evaluation = bundled_evaluation()
    trials = evaluation.trials("black")
    name = st.selectbox(
        "Try another change", list(trials), list(trials).index("±4 noise"), help=ATTACK_HELP
    )
    show(
        layer_histogram(loaders.detector("cifar10"), trials[name], 2, evaluation.threshold()),
        "lesson",
    )


def code() -> object:
    from les_core.detector.network import energy

    return energy


LESSON = Lesson(
    key="energy",
    title="2 · Energy",
    question=(
        "The detector has only ever seen attacks. What share of images with harmless ±4 noise "
        "does it flag?"
    ),
    options=BANDS,
    answer=answer,
    explore=explore,
    formula=r"E = \frac{1}{C\,H\,W}\sum_{c,h,w} \lvert Z_{c,h,w} \rvert",
    code=code,
)
