"""The one component that follows a drag. It also shows charts that have no control."""

from pathlib import Path

import streamlit as st

from les_ui.figures import sketch
from les_ui.figures.explorable import Explorable
from les_ui.session import address
from les_ui.session.choices import recall

STYLE, SCRIPT = (
    Path(__file__).with_name(f"explorable.{kind}").read_text("utf-8") for kind in ("css", "js")
)


def show_explorable(figure: Explorable | str, key: str) -> None:
    """What is sent does not depend on the address, so a drag redraws nothing from here."""
    figure = Explorable({}, figure) if isinstance(figure, str) else figure
    controls = []
    for name, control in figure.controls.items():
        texts = [f"{value:g}" for value in control.values if control.parameter]
        if texts:
            recall(control.parameter, texts, f"{control.start:g}")
        captions = list(map(control.caption, control.values))
        controls.append(
            {key: getattr(control, key) for key in ("label", "buttons", "plays", "parameter")}
            | {"name": name, "texts": texts, "captions": captions}
            | {"start": list(control.values).index(control.start)}
        )
    component = st.components.v2.component(
        "explorable", css=sketch.STYLE + STYLE, js=address.SCRIPT + SCRIPT, isolate_styles=False
    )
    component(key=key, data={"controls": controls, "body": figure.body, "parts": figure.parts})
