"""What the essay and its projector view both draw."""

import ast
import re
from functools import cache
from html import escape
from importlib import import_module
from pathlib import Path
from typing import Any

import streamlit as st

import les_core
from les_ui.figures.explorable import Explorable
from les_ui.figures.tables import html_table
from les_ui.session.choices import remember
from les_ui.views.lessons.chapters import Chapter, Section
from les_ui.views.lessons.questions import Question
from les_ui.widgets.explorable import show_explorable
from les_ui.widgets.pictures import show_verdict
from les_ui.widgets.shell import PAGES
from les_ui.widgets.tables import table_downloads


@cache
def figure(name: str) -> Any:
    module, function = name.split(".")
    return getattr(import_module(f"les_ui.views.lessons.figures.{module}"), function)()


def show_figure(section: Section) -> None:
    drawn, key = figure(section.figure), section.figure.replace(".", "-")
    if isinstance(drawn, Explorable | str):
        show_explorable(drawn, key)
    else:
        table = re.sub(r"\(.*?\)", r"<small>\g<0></small>", html_table(drawn, drawn.to_numpy()))
        st.html(f'<div class="report">{table}</div>')
        table_downloads(drawn, key)
    st.caption(section.shows)


@cache
def source(code: str) -> str:
    """Read as text, since importing it would load torch."""
    file, name = code.split(":")
    text = (Path(les_core.__file__).parent / file).read_text("utf-8")
    (function,) = (node for node in ast.parse(text).body if getattr(node, "name", "") == name)
    return ast.get_source_segment(text, function) or ""


def show_answer(question: Question, guess: str | None) -> None:
    right, why = question.answer()
    options = (
        f'<li class="{"right" if option == right else "wrong" * (option == guess)}">'
        f"{escape(option)}{' <i>your prediction</i>' * (option == guess)}</li>"
        for option in question.options
    )
    st.html(f'<ol class="options">{"".join(options)}</ol>')
    show_verdict(right, why, guess)


def lead_to(place: str, label: str, key: str | None = None, **settings: Any) -> None:
    st.button(label, key, on_click=remember, args=("lesson", place), **settings)


def show_tries(chapter: Chapter) -> None:
    for each in chapter.tries:
        st.page_link(
            PAGES[each.page],
            label=f"**{each.page}**: {each.label}",
            icon=":material/science:",
            query_params=each.link,
        )
