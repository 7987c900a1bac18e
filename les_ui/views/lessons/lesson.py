"""The shape of a lesson: read, predict, try, and check against what was computed."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from les_core.base.workspace import ASSETS
from les_core.evaluation.results import Evaluation, Suite
from les_ui.session import loaders
from les_ui.widgets.pictures import show_banner


@dataclass(frozen=True)
class Lesson:
    key: str  # its text is assets/lessons/<key>.md
    title: str
    question: str
    options: tuple[str, ...]
    answer: Callable[[], tuple[str, str]]  # the right option and why, both computed
    explore: Callable[[], None]
    formula: str
    code: Callable[[], Any]  # the function that computes the formula; a late import keeps torch out


def show_lesson(lesson: Lesson) -> None:
    text, view = st.columns([1, 1.75], gap="large")
    predictions = st.session_state.setdefault("predictions", {})
    with text:
        st.markdown((ASSETS / "lessons" / f"{lesson.key}.md").read_text("utf-8"))
        made = predictions.get(lesson.key)
        with st.form(f"predict-{lesson.key}"):
            index = lesson.options.index(made) if made else None
            guess = st.radio(
                f"**Predict.** {lesson.question}", lesson.options, index, disabled=bool(made)
            )
            if (
                st.form_submit_button("Check my prediction", type="primary", disabled=bool(made))
                and guess
            ):
                predictions[lesson.key] = guess
                st.rerun()
    with view:
        if made:
            right, why = lesson.answer()
            show_banner(
                "Right." if made == right else f"Not quite: {right}.",
                why,
                "good" if made == right else "",
            )
            lesson.explore()
        else:
            st.info(
                "Make your prediction first. The result, and controls to try, then appear here."
            )
    with st.container(border=True):
        formula, code = st.columns([1, 1.75], gap="large", vertical_alignment="center")
        formula.caption("The formula, and the code that computes it in this app")
        formula.latex(lesson.formula)
        code.code(inspect.getsource(lesson.code()))


def bundled_evaluation(suite: Suite = "standard", detector: str = "cifar10") -> Evaluation:
    evaluation = loaders.evaluation(loaders.detector(detector), suite)
    assert evaluation is not None
    return evaluation


def band(share: float) -> str:
    """The option that a share falls under."""
    return BANDS[min(2, int(share * 3))]


BANDS = ("under a third", "between a third and two thirds", "over two thirds")
