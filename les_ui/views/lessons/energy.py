from operator import attrgetter

import streamlit as st

from les_core.attacks.catalogue import PGD, RANDOM_SIGNS
from les_core.evaluation.results import Condition
from les_ui.figures.energies import layer_histogram
from les_ui.figures.words import ATTACK_HELP
from les_ui.session import loaders
from les_ui.views.lessons.lesson import BANDS, Lesson, band, bundled_evaluation
from les_ui.widgets.pictures import show


def answer() -> tuple[str, str]:
    evaluation = bundled_evaluation()
    threshold = evaluation.threshold()
    attack, noise = (
        evaluation.trial_of(each).figures(threshold)["detection_rate"]
        for each in (PGD[4], RANDOM_SIGNS[4])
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
    condition = st.selectbox(
        "Try another change",
        list(trials),
        list(trials).index(Condition(attack=RANDOM_SIGNS[4])),
        attrgetter("title"),
        help=ATTACK_HELP,
    )
    show(
        layer_histogram(loaders.detector("cifar10"), trials[condition], 2, evaluation.threshold()),
        "lesson",
    )


def code() -> object:
    from les_core.detectors.les.network import energy

    return energy


LESSON = Lesson(
    key="energy",
    title="2 · Energy",
    question=(
        "The detector has learnt from natural and attacked images, never from noise. What "
        "share of images with harmless ±4 noise does it flag?"
    ),
    options=BANDS,
    answer=answer,
    explore=explore,
    formula=r"E = \frac{1}{C\,H\,W}\sum_{c,h,w} \lvert Z_{c,h,w} \rvert",
    code=code,
)
