import streamlit as st

from les_core.attacks.catalogue import PGD, STRENGTHS
from les_ui.views.lab.breaking import show_adaptive
from les_ui.views.lab.chosen_image import bundled_image, open_lab
from les_ui.views.lessons.lesson import BANDS, Lesson, band, bundled_evaluation


def answer() -> tuple[str, str]:
    evaluation = bundled_evaluation("stress")
    threshold = evaluation.threshold()
    through = evaluation.evaded()
    caught = evaluation.trial_of(PGD[8]).figures(threshold)["detection_rate"]
    return (
        band(through),
        (
            f"It fools and passes on {through:.0%} of CIFAR-10 test images, while {caught:.0%} of "
            "plain PGD8 is caught."
        ),
    )


def explore() -> None:
    eps = st.select_slider("Try it on a photo: ε (in 1/255)", STRENGTHS, 8)
    image = bundled_image()
    show_adaptive(image, open_lab(image, {}), eps, 95, height=270)


def code() -> object:
    from les_core.attacks.adaptive import margin

    return margin


LESSON = Lesson(
    key="breaking",
    title="5 · Breaking it",
    question=(
        "An attacker has the classifier and the detector, and ε = 8/255. How often can they fool "
        "the one and pass the other?"
    ),
    options=BANDS,
    answer=answer,
    explore=explore,
    formula=r"\text{margin} = z_\text{true} - \max_{j \ne \text{true}} z_j",
    code=code,
)
