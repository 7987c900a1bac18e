"""Detectors by attacks, with what each costs."""

from collections.abc import Sequence

import streamlit as st

from les_core.detectors.library import saved_names
from les_core.evaluation.suites import COMPARISON_DATA
from les_ui.figures.compare import cost_chart
from les_ui.figures.words import few_images_note
from les_ui.session import loaders, visitor
from les_ui.session.choices import choose_button, choose_several, current_k, is_presenting
from les_ui.session.messages import escape_markdown, showing_errors
from les_ui.views.compare.entries import COMPARED, FAMILIES, MEAN, all_lines
from les_ui.widgets import own_data
from les_ui.widgets.case_table import FITTED, HARMLESS, Line, show_case_table
from les_ui.widgets.explorable import show_explorable
from les_ui.widgets.selection import offer_evaluation

FIGURES = {"flagged": "Flagged at K", "roc-auc": "ROC-AUC"}
EXPLANATION = (
    f"A row that names no images is measured on {COMPARISON_DATA}. Attacks are white-box, and none "
    "knows the detector. The mean counts attacks caught and harmless copies passed at K, every "
    f"column alike. {FITTED} marks an attack that a baseline was fitted on."
)
COSTS = {
    "operations": "multiply-adds an image",
    "parameters": "parameters",
    "images_per_second": "images a second, on one core",
}


def show_results() -> None:
    k, top = current_k(), st.container(horizontal=True, vertical_alignment="center")
    with top:
        figure = choose_button("Figure", "figure", FIGURES)
    table, (costs, more) = st.container(), st.columns([3, 2], gap="large")
    with more:
        lines, names = _select_rows()
    if not names:
        return
    rates = [lines[name] for name in names]
    lines = all_lines(by_auc=True)[0] if figure == "roc-auc" else lines
    shown = [lines[name] for name in names]
    with table:
        show_case_table(shown, k, "comparison", EXPLANATION)
        finding = f"{_where_the_model_helps(rates, k)} A cell opens on Threshold."
        (table if is_presenting() else top).markdown(escape_markdown(finding))
        for line in shown:
            for doubt in filter(
                None, (line.warning, few_images_note(line.evaluation.natural_count))
            ):
                st.warning(escape_markdown(f"{line.name}: {doubt}"))
    with costs:
        _show_costs(shown, k)


def _select_rows() -> tuple[dict[str, Line], list[str]]:
    st.subheader("Choose and add", anchor=False)
    menu = st.container()
    if own := saved_names(visitor.workspace()):
        with st.expander("Give one of your runs every column"), showing_errors():
            offer_evaluation(loaders.any_detector(st.selectbox("Your run", own)), "comparison")
    own_data.evaluation_uploader()
    lines, usual = all_lines(by_auc=False)
    with menu:
        chosen = choose_several("Detectors", "rows", list(lines), usual)
    return lines, [name for name in lines if name in chosen]


def _where_the_model_helps(shown: Sequence[Line], k: float) -> str:
    """Against the first LES detector, where an interval lies wholly on the better side."""
    full = [line for line in shown if MEAN in line.cells]
    les = next((line for line in full if line.family == FAMILIES[0]), None)
    data = les and les.evaluation.header.data
    rivals = [e for e in full if e.family == FAMILIES[2] and e.evaluation.header.data == data]
    if not (les and rivals):
        return ""

    def is_beaten(case: str) -> bool:
        (_, low, high), is_harmless = les.cells[case].at(k), les.cells[case].group == HARMLESS
        others = (rival.cells[case].at(k) for rival in rivals if case in rival.cells)
        return any(other[2] < low if is_harmless else other[1] > high for other in others)

    beaten = ", ".join(case for case in COMPARED if case in les.cells and is_beaten(case))
    return (
        f"On {les.evaluation.natural_count:,} images of {data} at K = {k:g}, a detector that looks "
        f"into the classifier clearly beats {les.name} on: {beaten or 'nothing'}."
    )


def _show_costs(shown: Sequence[Line], k: float) -> None:
    st.subheader("Cost beside quality", anchor=False)
    cost = choose_button("Cost", "cost", {key: key.replace("_", " ") for key in COSTS})
    points = [
        (line.name, line.family, getattr(known, cost), line.cells[MEAN].at(k))
        for line in shown
        if (known := line.evaluation.header.cost) and MEAN in line.cells
    ]
    if points:
        quality = f"Mean judged rightly at K = {k:g}"
        show_explorable(cost_chart(points, FAMILIES, COSTS[cost], quality), "costs")
    st.caption(
        "A detector that looks into the classifier is charged for it. Ours is narrow, which makes "
        "those detectors cheaper, and weaker, than they are on the large models of their papers."
    )
