"""A reader's predictions. The browser keeps each person's, so they outlast a reload."""

from pathlib import Path

import streamlit as st

from les_ui.session import visitor
from les_ui.views.lessons.questions import QUESTIONS

SCRIPT = Path(__file__).with_name("progress.js").read_text("utf-8")
SKIPPED = ""

# The option, or None once it is cleared, and a count of changes by which two copies are merged.
Entry = tuple[str | None, int]


def _entries() -> dict[str, Entry]:
    entries: dict[str, Entry] = st.session_state.setdefault("predictions", {})
    return entries


def prediction(key: str) -> str | None:
    option = _entries().get(key, (None, 0))[0]
    return option if option in (SKIPPED, *QUESTIONS[key].options) else None


def record(key: str, option: str | None) -> None:
    _entries()[key] = (option, _entries().get(key, (None, 0))[1] + 1)


def keep_in_browser() -> None:
    def restore() -> None:
        for key, entry in st.session_state["progress"]["kept"].items():
            match entry:
                case [str() | None as option, int(changes)] if key in QUESTIONS:
                    if changes > _entries().get(key, (None, 0))[1]:
                        _entries()[key] = (option, changes)

    component = st.components.v2.component("lesson_progress", js=SCRIPT)
    data = {"entries": _entries(), "person": visitor.person()}
    component(key="progress", data=data, on_kept_change=restore)
