"""The lessons, as an essay or as steps, at the place that the address names."""

from pathlib import Path

import streamlit as st

from les_ui.session import address
from les_ui.session.choices import is_presenting, recall
from les_ui.views.lessons import progress
from les_ui.views.lessons.contents import GLOSSARY
from les_ui.views.lessons.essay import show_essay
from les_ui.views.lessons.slides import show_slide, slides

STYLE = Path(__file__).with_name("essay.css")
STEERING = Path(__file__).with_name("steering.js").read_text("utf-8")


def show_lessons() -> None:
    st.html(STYLE)
    steps = list(slides())
    place = recall("lesson", [*steps, GLOSSARY], steps[0])
    with st.container(key="unseen-lessons"):
        progress.keep_in_browser()
        _steer(place, steps)
    if is_presenting() and place != GLOSSARY:
        show_slide(place)
    else:
        show_essay(place.partition(".")[0])


def _steer(place: str, steps: list[str]) -> None:
    component = st.components.v2.component("lesson_steering", js=address.SCRIPT + STEERING)
    data = {"place": place, "steps": steps, "reveal": st.session_state.pop("reveal", "")}
    component(key="steering", data=data)
