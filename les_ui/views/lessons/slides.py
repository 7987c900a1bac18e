"""A chapter on a projector: one step to a screen, with few words."""

from collections.abc import Callable
from functools import cache, partial
from html import escape
from string import ascii_uppercase

import streamlit as st

from les_ui.session.choices import remember
from les_ui.views.lessons.blocks import lead_to, show_answer, show_figure, show_tries
from les_ui.views.lessons.chapters import Chapter, Section, chapter
from les_ui.views.lessons.contents import TITLES
from les_ui.views.lessons.questions import QUESTIONS, Question

Draw = Callable[[], None]


@cache
def slides() -> dict[str, Draw]:
    """By their place in the address: `energy`, `energy.2` and so on."""
    return {
        f"{key}.{number}" if number > 1 else key: draw
        for key in TITLES
        for number, draw in enumerate(_steps(chapter(key)), 1)
    }


def _steps(shown: Chapter) -> list[Draw]:
    steps: list[Draw] = [partial(_opening, shown)]
    for section in shown.sections:
        if section.notes:
            steps.append(partial(_idea, section))
        if section.question:
            question = QUESTIONS[section.question]
            reveal = f"{shown.key}.{len(steps) + 2}"
            steps += [partial(_question, question, reveal), partial(_answer, question)]
        steps.append(partial(_figure, section))
    return [*steps, partial(_exercise, shown), partial(_worked_answer, shown)]


def show_slide(place: str) -> None:
    places, key = list(slides()), place.partition(".")[0]
    with st.container(key="slide"), st.container(key=f"step-{place}"):
        slides()[place]()
    own = [each for each in places if each.partition(".")[0] == key]
    with st.container(key="steps", horizontal=True, vertical_alignment="center"):
        for label, move in (("← Back", -1), ("Next →", 1)):
            wanted = _beside(place, move)
            lead_to(wanted, label, disabled=wanted == place)
        where = f"{TITLES[key]} · {own.index(place) + 1} of {len(own)}"
        with st.popover(where, type="tertiary", key=f"chapters-{place}"), st.container(gap=None):
            for each, title in TITLES.items():
                lead_to(each, title, type="tertiary")


def _beside(place: str, move: int) -> str:
    places = list(slides())
    return places[min(max(places.index(place) + move, 0), len(places) - 1)]


def _opening(shown: Chapter) -> None:
    with st.container(key="opening"):
        st.caption(f"Chapter {shown.number} of {len(TITLES)}")
        st.title(shown.title, anchor=False)
        st.markdown(shown.goal)
        st.caption("The arrow keys turn the steps.")


def _idea(section: Section) -> None:
    st.title(section.heading, anchor=False)
    with st.container(key="spoken"):
        st.markdown("\n".join(f"- {note}" for note in section.notes))
        if section.formula:
            st.latex(section.formula)


def _question(question: Question, reveal: str) -> None:
    """It always starts open: what the lecturer answered at home must not give it away."""

    def guess(option: str) -> None:
        st.session_state[f"room-{question.key}"] = option
        remember("lesson", reveal)

    st.session_state.pop(f"room-{question.key}", None)
    st.title("Predict", anchor=False)
    with st.container(key="spoken"):
        st.markdown(question.text)
        for letter, option in zip(ascii_uppercase, question.options, strict=False):
            st.button(f"**{letter}.** {option}", on_click=guess, args=(option,), width="stretch")


def _answer(question: Question) -> None:
    st.title("Reveal", anchor=False)
    with st.container(key="spoken"):
        st.markdown(question.text)
        show_answer(question, st.session_state.get(f"room-{question.key}"))


def _figure(section: Section) -> None:
    st.title(section.heading, anchor=False)
    st.html(f'<p class="point">{escape(section.point)}</p>')
    show_figure(section)


def _exercise(shown: Chapter) -> None:
    st.title("Exercise", anchor=False)
    with st.container(key="spoken"):
        st.markdown(shown.exercise.task)


def _worked_answer(shown: Chapter) -> None:
    st.title("Worked answer", anchor=False)
    with st.container(key="spoken"):
        st.markdown(shown.exercise.answer)
    show_tries(shown)
