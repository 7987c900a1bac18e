"""Two ways past the detector, tried on one image."""

from typing import TYPE_CHECKING

import numpy as np
import streamlit as st

from les_core.attacks.catalogue import CATALOGUE, Attack
from les_core.data.everyday import EVERYDAY_CHANGES, EverydayChange
from les_core.detectors.les.detector import LesDetector
from les_core.evaluation.spectra import frequency_response, power_spectrum
from les_ui.figures.attacks import Race
from les_ui.figures.colours import ADVERSARIAL, NATURAL
from les_ui.figures.images import around_grey, spectrum_picture
from les_ui.session.choices import choose
from les_ui.session.messages import showing_errors
from les_ui.views.lab import attack_results
from les_ui.views.lab.chosen_image import (
    ChosenImage,
    open_lab,
    select_eps,
    select_image,
    select_k,
    select_models,
)
from les_ui.views.lab.result_view import offer_result, show_outcome
from les_ui.widgets.attack_controls import control_widget
from les_ui.widgets.explorable import show_explorable
from les_ui.widgets.pictures import show_cards, show_pictures

if TYPE_CHECKING:
    from les_core.workflows.lab import Lab, Reading

SPECTRUM_SIZE = 32
QUICK_ATTACKS = ["pgd", "grey-pgd", "fgsm", "mifgsm", "adaptive"]


def knowing_mode() -> None:
    controls, view = st.columns([1, 2.6], gap="large")
    with controls:
        st.markdown(
            "An attacker who has the detector can follow two gradients at once: down the "
            "classifier's **margin** (the lead of the original class), and down the energy."
        )
        image = select_image()
        eps = select_eps(image, "break-eps", slider=True)
        models, k = select_models(image), select_k(image)
    with view, showing_errors():
        if image:
            show_adaptive(image, open_lab(image, models), eps, k)


def show_adaptive(image: ChosenImage, lab: Lab, eps: float, k: float) -> None:
    ordinary, aware = (
        attack_results.attacked(image, lab, Attack.of(name, eps=eps), k)
        for name in ("pgd", "adaptive")
    )
    threshold = lab.detector.threshold(k)
    show_outcome(image, lab, aware, k)
    chart, pictures = st.columns([1.15, 1])
    with chart:
        place = (lab.margin(ordinary), ordinary.after.energy)
        whose = " in the attacker's model" if lab.is_black_box else ""
        race = Race.holding([*aware.path, place], threshold, whose)
        original, plain = (
            race.point(aware.path[0], "original", NATURAL),
            race.point(place, "PGD", ADVERSARIAL, -0.7),
        )
        show_explorable(race.chart(race.path(aware.path), original, plain, height=20), "path")
        st.caption(
            "Follow the steps from the blue dot towards the shaded corner. For plain PGD, the "
            f"outcome is “{ordinary.outcome(threshold)}”."
            + (" In black box, the classifier may disagree with this chart." * lab.is_black_box)
        )
    with pictures:
        gain, third = 127 / eps, "calc(33% - 0.4rem)"
        show_pictures(
            [
                (around_grey(ordinary.perturbation, gain), "PGD's change"),
                (around_grey(aware.perturbation, gain), "adaptive change"),
                (aware.after.pixels, "the result"),
            ],
            third,
        )
        spectra = {
            "PGD's spectrum": power_spectrum(ordinary.perturbation, SPECTRUM_SIZE),
            "adaptive spectrum": power_spectrum(aware.perturbation, SPECTRUM_SIZE),
        }
        if isinstance(lab.detector, LesDetector):
            response = frequency_response(lab.detector.layers[0][0], SPECTRUM_SIZE)
            spectra["what layer 1 hears"] = response**2
        show_pictures(
            (
                (spectrum_picture(power, np.percentile(power, 99)), name)
                for name, power in spectra.items()
            ),
            third,
        )
        st.caption(
            "In a spectrum, smooth patterns lie in the middle and fine ones at the edge; bright "
            "is strong, each on its own log scale. Compare each attack with what the first layer "
            "hears."
        )
        offer_result(aware, image)


def changes_mode() -> None:
    controls, view = st.columns([1, 2.6], gap="large")
    with controls:
        image = select_image()
        name = st.selectbox(
            "Everyday change",
            list(EVERYDAY_CHANGES),
            format_func=lambda name: EVERYDAY_CHANGES[name].name,
            key="change",
            persist_state="session",
        )
        change = EverydayChange(
            name=name,
            amount=control_widget(EVERYDAY_CHANGES[name].control, f"change-{name}", slider=True),
        )
        left, right = st.columns(2)
        with left:
            attack = choose(
                "Attack",
                "attack",
                QUICK_ATTACKS,
                "pgd",
                slot="break-attack",
                format_func=lambda name: CATALOGUE[name].title,
            )
        with right:
            eps = select_eps(image, "change-eps")
        models, k = select_models(image), select_k(image)
    with view, showing_errors():
        if image:
            show_changed(image, open_lab(image, models), Attack.of(attack, eps=eps), change, k)


def show_changed(
    image: ChosenImage, lab: Lab, attack: Attack, change: EverydayChange, k: float
) -> None:
    result = attack_results.attacked(image, lab, attack, k)
    changed = lab.changed(result, change)
    show_outcome(image, lab, changed, k)
    readings: dict[str, Reading] = {
        "Original": result.before,
        f"Original + {change.title}": changed.only_changed or result.before,
        attack.title: result.after,
        f"{attack.title} + {change.title}": changed.after,
    }
    for column, (title, reading) in zip(st.columns(4), readings.items(), strict=True):
        with column:
            show_pictures([(reading.pixels, title)], "100%")
            verdict = lab.verdict(reading, k)
            remark = f"energy {reading.energy:.3f}: {verdict.word}"
            confidence = f"{reading.probabilities.max():.0%} sure it is"
            show_cards(
                [(confidence, reading.label, remark, "active" if verdict.adversarial else "")]
            )
    st.caption(
        "Label and energy are recomputed on the changed pixels. Look for a change that hides the "
        "attack and leaves the wrong label (try a lower JPEG quality), and for one that gets the "
        "clean image flagged (try noise)."
    )
