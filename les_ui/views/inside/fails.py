"""Why it fails: the picture of why it works, for four changes that can lead it astray."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import streamlit as st

from les_core.data.everyday import EVERYDAY_CHANGES, EverydayChange
from les_ui.figures.directions import FLOOR, Curve, depth_chart, heard_remark, variance_chart
from les_ui.figures.images import around_grey
from les_ui.session.messages import escape_markdown, showing_errors
from les_ui.views.inside.subject import Subject
from les_ui.views.inside.why import DIRECTIONS_NOTE
from les_ui.views.lab.result_view import energy_words
from les_ui.widgets.attack_controls import control_widget
from les_ui.widgets.explorable import show_explorable
from les_ui.widgets.pictures import show_banner, show_pictures

if TYPE_CHECKING:
    from les_core.workflows.lab import AttackResult

JPEG_QUALITY = EVERYDAY_CHANGES["jpeg"].control.at(75)


@dataclass(frozen=True)
class Case:
    key: str
    title: str
    idea: str  # holds for any image and detector; what happens here is computed
    result: Callable[[Subject], AttackResult]
    is_attack: bool = True


def _saved_as_jpeg(subject: Subject) -> AttackResult:
    """Both images are saved, so that their difference is what is left of the attack."""
    quality = control_widget(JPEG_QUALITY, "inside-jpeg", slider=True)
    saved = subject.lab.changed(subject.result("pgd"), EverydayChange(name="jpeg", amount=quality))
    return replace(saved, before=saved.only_changed or saved.before)


CASES = (
    Case(
        "noise",
        "Harmless noise",
        "Random noise has the same variance in every direction, much as an attack has, so it "
        "fills the weak ones too.",
        lambda subject: subject.result("noise"),
        is_attack=False,
    ),
    Case(
        "jpeg",
        "PGD, saved as JPEG",
        "JPEG throws away fine colour detail, the attack's along with the photo's. Here both "
        "images are saved, and the change is what is left between them.",
        _saved_as_jpeg,
    ),
    Case(
        "grey",
        "A grey attack",
        "It moves red, green and blue alike, so it dips at every coloured pattern. Only filters "
        "that also listen to grey can hear it.",
        lambda subject: subject.result("grey-pgd"),
    ),
    Case(
        "adaptive",
        "The adaptive attack",
        "It knows the detector, and follows its gradient away from whatever it hears.",
        lambda subject: subject.result("adaptive"),
    ),
)


def show_failures(subject: Subject) -> None:
    st.markdown(
        "The first layer listens where the purple bars stand. Above them, compare each **change** "
        f"(orange) with plain {subject.attack.title}'s (grey). The small chart then follows the "
        "energy to the last layer, which alone decides."
    )
    subject.result()
    cells = [cell for _ in CASES[::2] for cell in st.columns(2, border=True)]
    for cell, case in zip(cells, CASES, strict=True):
        with cell, showing_errors():
            _show_case(subject, case)
    st.caption(DIRECTIONS_NOTE)


def verdict_on(result: AttackResult, *, is_attack: bool, flagged: bool) -> tuple[str, str]:
    """A headline, and the style of its banner."""
    if not is_attack and not result.label_changed:
        return ("A false alarm", "bad") if flagged else ("No false alarm", "good")
    if not result.label_changed:
        return f"Attack failed, {'flagged' if flagged else 'not flagged'}", ""
    return ("Fooled and caught", "good") if flagged else ("Fooled and missed", "bad")


def _show_case(subject: Subject, case: Case) -> None:
    from les_core.workflows.replay import directions_for

    st.subheader(case.title, anchor=False)
    above = st.container()
    result, plain, detector = case.result(subject), subject.result(), subject.detector
    directions, verdict = (
        directions_for(detector.recipe),
        subject.lab.verdict(result.after, subject.k),
    )
    shares = directions.weight_shares(detector.layers[0][0])
    natural = Curve("image", directions.variance_of(result.before.pixels))
    change = Curve("change", directions.variance_of(result.perturbation))
    reference = Curve(plain.attack.title, directions.variance_of(plain.perturbation))
    headline, style = verdict_on(result, is_attack=case.is_attack, flagged=verdict.adversarial)
    already = subject.lab.verdict(result.before, subject.k).adversarial
    heard = (shares @ change.variances) / max(shares @ reference.variances, 1e-9)
    images = np.stack([result.before.pixels, result.after.pixels, plain.after.pixels])
    energies = detector.layer_energies(images).numpy()
    with above:
        doubt = " The image is flagged without the change too, so try another." * already
        show_banner(headline, energy_words(verdict) + doubt, style)
        figure = variance_chart(directions, shares, natural, change, [reference], 12, FLOOR)
        show_explorable(figure, f"fails-{case.key}")
        picture, depth = st.columns([1, 3], vertical_alignment="center")
        with picture:
            gain = 127 / subject.attack.settings["eps"]
            show_pictures([(around_grey(result.perturbation, gain), "the change")], "7rem")
        with depth:
            show_explorable(depth_chart(energies, verdict.threshold), f"depth-{case.key}")
        before, after = result.before.energy, result.after.energy
        remark = heard_remark(heard, reference.name, before, after, verdict.threshold)
        label = escape_markdown(result.after.label)
        st.markdown(f"{case.idea} {remark} The classifier sees “{label}”.")
