import numpy as np
import streamlit as st

from les_core.attacks.catalogue import STRENGTHS
from les_ui import loaders
from les_ui.energy_view import show_layers
from les_ui.lessons.lesson import Lesson, bundled_evaluation

# Trained as the lesson says: one layer at a time, with the paper's loss.
DETECTOR = "cifar10-paper"
OPTIONS = ("PGD2, a faint attack", "PGD8, a middling one", "PGD16, a strong one")


def answer() -> tuple[str, str]:
    trials = bundled_evaluation(detector=DETECTOR).trials("black")
    names = [option.partition(",")[0] for option in OPTIONS]
    aucs = np.array([[trials[name].roc_auc(layer) for layer in (0, -1)] for name in names])
    moves = (
        f"{first:.3f} to {last:.3f} on {name}"
        for name, (first, last) in zip(names, aucs, strict=True)
    )
    return OPTIONS[
        np.diff(aucs).argmax()
    ], f"From the first layer to the last, ROC-AUC goes from {'; '.join(moves)}."


def explore() -> None:
    evaluation = bundled_evaluation(detector=DETECTOR)
    name = st.select_slider("Try another strength", [f"PGD{eps}" for eps in STRENGTHS], "PGD2")
    show_layers(
        loaders.detector(DETECTOR),
        evaluation.trials("black")[name],
        evaluation.threshold(),
        height=200,
        legend=False,
    )


def code() -> object:
    from les_core.detector.losses import squared

    return squared


LESSON = Lesson(
    key="layers",
    title="3 · Layer by layer",
    question="Against which attack do the second and third layers add the most ROC-AUC?",
    options=OPTIONS,
    answer=answer,
    explore=explore,
    formula=r"L = \begin{cases}(E - \lambda_n)^2 & \text{natural}\\"
    r"(E - \lambda_a)^2 & \text{adversarial}\end{cases}",
    code=code,
)
