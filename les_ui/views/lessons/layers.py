import numpy as np
import streamlit as st

from les_core.attacks.catalogue import PGD, STRENGTHS
from les_ui.session import loaders
from les_ui.views.energies import show_layers
from les_ui.views.lessons.lesson import Lesson, bundled_evaluation

# Trained as the lesson says: one layer at a time, with the paper's loss.
DETECTOR = "cifar10-paper"
OPTIONS = {
    PGD[2]: "PGD2, a faint attack",
    PGD[8]: "PGD8, a middling one",
    PGD[16]: "PGD16, a strong one",
}


def answer() -> tuple[str, str]:
    evaluation = bundled_evaluation(detector=DETECTOR)
    aucs = [[evaluation.trial_of(each).roc_auc(layer) for layer in (0, -1)] for each in OPTIONS]
    moves = (
        f"{first:.3f} to {last:.3f} on {attack.title}"
        for attack, (first, last) in zip(OPTIONS, aucs, strict=True)
    )
    why = f"From the first layer to the last, ROC-AUC goes from {'; '.join(moves)}."
    return list(OPTIONS.values())[np.diff(aucs).argmax()], why


def explore() -> None:
    evaluation, detector = bundled_evaluation(detector=DETECTOR), loaders.detector(DETECTOR)
    eps = st.select_slider("Try another strength", STRENGTHS, 2, lambda eps: PGD[eps].title)
    trial = evaluation.trial_of(PGD[eps])
    show_layers(detector, trial, evaluation.threshold(), height=200, legend=False)


def code() -> object:
    from les_core.detectors.les.losses import squared

    return squared


LESSON = Lesson(
    key="layers",
    title="3 · Layer by layer",
    question="Against which attack do the second and third layers add the most ROC-AUC?",
    options=tuple(OPTIONS.values()),
    answer=answer,
    explore=explore,
    formula=r"L = \begin{cases}(E - \lambda_n)^2 & \text{natural}\\"
    r"(E - \lambda_a)^2 & \text{adversarial}\end{cases}",
    code=code,
)
