"""A photo and its attacked twin: a stored one, or the visitor's own."""

from functools import cache
from pathlib import Path

import numpy as np
import streamlit as st

from les_core.attacks.catalogue import PGD, Attack
from les_core.detectors.calibration import DEFAULT_K
from les_core.workflows.showcase import Showcase
from les_ui.figures.explorable import Explorable
from les_ui.figures.start import twins_book
from les_ui.session.messages import escape_markdown, showing_errors
from les_ui.views.lab.attack_results import attacked
from les_ui.views.lab.chosen_image import open_lab, select_image
from les_ui.widgets.explorable import show_explorable

STYLE = Path(__file__).with_name("twins.css")


def show_twins() -> str:
    """Returns what the picture was made with, if there is one."""
    with st.container(), showing_errors():
        if made := _own() if st.session_state.get("own-photo") else _stored():
            book, source = made
            st.html(STYLE)
            show_explorable(book, "twins")
            return source
    return ""


def own_photo_button() -> None:
    if st.session_state.get("own-photo"):
        st.button("Back to the example", on_click=_switch, args=(False,))
    else:
        icon = ":material/add_a_photo:"
        st.button("Try your own photo", type="primary", icon=icon, on_click=_switch, args=(True,))


def _switch(own: bool) -> None:
    """The image picker is the lab's, so the photo follows the visitor to the other pages."""
    st.session_state.update({"own-photo": own, "source": "Upload" if own else "Photos"})


@cache
def _stored() -> tuple[Explorable, str]:
    showcase = Showcase.read()
    return twins_book(showcase), _source(showcase)


def _own() -> tuple[Explorable, str] | None:
    with st.container(horizontal=True):
        image = select_image()
    if image is None:
        st.info("Give a photo above. It stays in this visit's memory, and is never saved.")
        return None
    lab = open_lab(image, {})
    with st.spinner(f"Attacking it at {len(PGD)} strengths…"):
        # Left to itself, an attack turns one kind of cat into another, which shows no mistake.
        ranked = np.argsort(lab.read(image.file.fitted(lab.classifier).pixels).probabilities)
        aimed = Attack.of("pgd", target=int(ranked[len(ranked) // 2]))
        results = [attacked(image, lab, aimed.with_eps(eps), DEFAULT_K) for eps in PGD]
    showcase = Showcase.of(lab, results, DEFAULT_K)
    note = escape_markdown(image.file.fitted(lab.classifier).note)
    return twins_book(showcase), f"{_source(showcase)} {note}"


def _source(showcase: Showcase) -> str:
    header = showcase.header
    aim = f", aiming at “{header.target}”" if header.target else ""
    return escape_markdown(
        f"The attack is PGD, which follows the gradient of the classifier ({header.classifier})"
        f"{aim}. The detector ({header.detector}) sees only the pixels, and its threshold lets "
        f"{header.k:g}% of clean pictures pass. The meter has a log scale."
    )
