"""The frame around every page. A link can open any page first, so each draws it itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import streamlit as st
from streamlit import net_util

from les_ui.session import visitor
from les_ui.session.choices import choose
from les_ui.session.messages import showing_errors

PAGES = {
    "Start": "app.py",
    "Lessons": "pages/lessons.py",
    "Train": "pages/train.py",
    "Energies": "pages/energies.py",
    "Threshold": "pages/threshold.py",
    "Attack lab": "pages/attack.py",
    "Break it": "pages/break_it.py",
    "Studies": "pages/studies.py",
}
CLASS_PAGE = {"Class": "pages/classroom.py"}
STYLE = Path(__file__).with_name("style.css")

# To judge a foreign origin, Streamlit would ask the internet for this machine's address.
net_util.get_external_ip = lambda: None  # type: ignore[assignment]


def heading_with_modes(title: str, modes: list[str]) -> str:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(title, anchor=False, width="content")
        return choose(
            title,
            "view",
            modes,
            modes[0],
            slot=f"view-{title}",
            widget=st.segmented_control,
            required=True,
            label_visibility="collapsed",
        )


@contextmanager
def page(title: str) -> Iterator[None]:
    st.set_page_config(f"{title} · LES Lab", STYLE.with_name("icon.svg"), layout="wide")
    st.html(STYLE)
    visitor.admit()
    with st.container(key="navigation", horizontal=True, vertical_alignment="center"):
        st.html('<span class="brand"><i></i><i></i>LES Lab</span>', width="content")
        for name, script in (PAGES | CLASS_PAGE if visitor.in_class() else PAGES).items():
            key = "current-page" if name == title else None
            st.container(key=key, width="content").page_link(script, label=name)
    with showing_errors():
        yield
