"""A clean and an attacked image, side by side through each layer."""

from typing import TYPE_CHECKING

import streamlit as st

from les_core.detectors.calibration import is_flagged
from les_core.detectors.les.detector import LesDetector
from les_ui.figures.layers import layers_remark
from les_ui.session.messages import escape_markdown
from les_ui.views.inside.subject import Subject
from les_ui.widgets.layer_explorer import layer_explorer

if TYPE_CHECKING:
    from les_core.workflows.lab import AttackResult

WINDOWS_NOTE = (
    "This detector averages its last map in overlapping windows. Their cubic mean, the cube root "
    "of their mean cube, favours loud windows, so it hears an attack on a part of a picture."
)


def show_layers(subject: Subject) -> None:
    detector, result = subject.detector, subject.result()
    _explore(detector, result, subject.lab.verdict(result.before, subject.k).threshold)
    st.caption(
        "A layer's energy is the average size of its outputs, whatever their sign, and only the "
        f"last layer's decides. {WINDOWS_NOTE * detector.recipe.any_picture}"
    )


@st.fragment
def _explore(detector: LesDetector, result: AttackResult, threshold: float) -> None:
    from les_core.workflows.anatomy import Anatomy

    clean, attacked = (Anatomy.of(detector, each.pixels) for each in (result.before, result.after))
    before, after = escape_markdown(result.before.label), escape_markdown(result.after.label)
    label = f"from “{before}” to “{after}”" if result.label_changed else f"as “{before}”"
    verb = "changes" if result.label_changed else "leaves"
    remark = layers_remark(detector.recipe, clean, attacked)
    st.markdown(f"{result.attack.title} {verb} the label {label}. {remark}")
    if is_flagged(clean.energy, threshold):
        st.caption("This image is flagged before any attack. Another may show the contrast better.")
    layer_explorer(detector, (clean, attacked), threshold)
