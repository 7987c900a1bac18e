import streamlit as st

from les_core.attacks.catalogue import PGD, RANDOM_SIGNS, STRENGTHS, Attack
from les_ui.views.lab import attack_results
from les_ui.views.lab.chosen_image import bundled_image, open_lab
from les_ui.views.lab.result_view import show_images
from les_ui.views.lessons.lesson import BANDS, Lesson, band, bundled_evaluation


def answer() -> tuple[str, str]:
    trials = (bundled_evaluation().trial_of(each, "white") for each in (PGD[4], RANDOM_SIGNS[4]))
    attack, noise = (trial.constants()["attack_success"] for trial in trials)
    return band(
        attack
    ), f"The attack flips {attack:.0%} of them. A random change of the same size flips {noise:.0%}."


def explore() -> None:
    left, right = st.columns(2)
    names = {"pgd": "PGD attack", "noise": "random noise"}
    name = left.segmented_control(
        "Try it on a photo",
        list(names),
        default="pgd",
        required=True,
        format_func=names.__getitem__,
    )
    eps = right.select_slider("ε (in 1/255)", STRENGTHS, 4)
    image = bundled_image()
    result = attack_results.attacked(
        image, open_lab(image, {}), Attack.of(name or "pgd", eps=eps), 95
    )
    show_images(result, 10)


def code() -> object:
    from les_core.attacks.run import within_budget

    return within_budget


LESSON = Lesson(
    key="adversarial",
    title="1 · Adversarial examples",
    question=(
        "An attacker has the classifier, and may change each pixel value by 4 of 255. What share "
        "of rightly classified CIFAR-10 images can they flip?"
    ),
    options=BANDS,
    answer=answer,
    explore=explore,
    formula=r"x' = \text{round}(x + \text{clip}(\delta, -\varepsilon, \varepsilon))",
    code=code,
)
