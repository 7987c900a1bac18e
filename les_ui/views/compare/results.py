"""Detectors by attacks, with what each costs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from les_core.base.tables import interval_text, whole_percents
from les_core.detectors.library import own_detector_names
from les_core.evaluation.suites import COMPARISON_DATA
from les_ui.figures.compare import cost_figure
from les_ui.figures.words import few_images_note
from les_ui.session import loaders, visitor
from les_ui.session.choices import K_VALUES, choose, current_k, remember
from les_ui.session.messages import escape_markdown, showing_errors
from les_ui.views.compare.entries import CLEAN, COMPARED, FAMILIES, MEAN, Entry, all_entries
from les_ui.views.compare.settings import select_several
from les_ui.widgets import own_data
from les_ui.widgets.heat_table import heat_table
from les_ui.widgets.pictures import show
from les_ui.widgets.selection import attack_slot, offer_evaluation
from les_ui.widgets.shell import PAGES
from les_ui.widgets.tables import table_downloads

FIGURES = {"flagged": "Flagged at K", "roc-auc": "ROC-AUC"}
ATTACKS, HARMLESS, OVERALL = "Attacks: higher is better", "Harmless: lower is better", "Right"
COSTS = {
    "operations": "multiply-adds an image",
    "parameters": "parameters",
    "images_per_second": "images a second, on one core",
}


def show_results() -> None:
    k, top, chart = (
        current_k(),
        st.container(horizontal=True, vertical_alignment="center"),
        st.container(),
    )
    quality, more = st.columns([3, 2], gap="large")
    with more:
        shown = _select_entries()
    if not shown:
        return
    with top:
        figure = choose(
            "Figure",
            "figure",
            list(FIGURES),
            "flagged",
            widget=st.segmented_control,
            format_func=FIGURES.get,
            required=True,
            label_visibility="collapsed",
        )
        st.markdown(escape_markdown(_where_the_model_helps(shown, k)), width="stretch")
    cases = _cases(shown)
    with chart:
        rows = [_row(entry, cases, figure) for entry in shown]
        if opened := heat_table(k, cases, rows):
            _open(shown[opened[0]], list(cases)[opened[1]])
        st.caption(
            "Red marks a failure, and small figures are 95% intervals. Click a cell to open it on "
            "Threshold. Attacks are white-box, and none knows the detector. The mean counts "
            "attacks caught and harmless copies passed at K, every column alike. A dot marks an "
            "attack that a baseline was fitted on."
        )
        for entry in shown:
            for note in filter(
                None, (entry.warning, few_images_note(entry.evaluation.natural_count))
            ):
                st.warning(escape_markdown(f"{entry.name}: {note}"))
        _downloads(shown, k, figure)
    with quality:
        _show_costs(shown, k)


def _select_entries() -> list[Entry]:
    st.subheader("Choose and add", anchor=False)
    menu = st.container()
    if own := own_detector_names(visitor.workspace()):
        with st.expander("Give one of your runs every column"), showing_errors():
            offer_evaluation(loaders.detector(st.selectbox("Your run", own)), "comparison")
    own_data.evaluation_uploader()
    entries, usual = all_entries()
    # What has appeared since the last choice joins it.
    seen = st.session_state.setdefault("offered-rows", set())
    if "rows" in st.session_state:
        st.session_state.rows += [name for name in usual if name not in seen]
    seen.update(usual)
    with menu:
        names = select_several("Detectors", "rows", list(entries), usual)
    return [entry for name, entry in entries.items() if name in names]


def _cases(shown: Sequence[Entry]) -> dict[str, str]:
    """Each column's title, and its group."""
    found = dict.fromkeys(title for entry in shown for title in entry.figures.rates)
    harmless = [CLEAN, *(title for title, each in COMPARED.items() if each.is_harmless)]
    groups = {MEAN: OVERALL} | {
        t: ATTACKS for t in (*COMPARED, *found) if t not in (MEAN, *harmless)
    }
    return {
        t: group for t, group in (groups | dict.fromkeys(harmless, HARMLESS)).items() if t in found
    }


def _row(entry: Entry, cases: dict[str, str], figure: str) -> dict[str, Any]:
    def cell(title: str, group: str) -> dict[str, Any] | None:
        is_auc = figure == "roc-auc" and title != MEAN
        if (values := (entry.figures.aucs if is_auc else entry.figures.rates).get(title)) is None:
            return None
        values = values.reshape(3, -1)
        loud = (2 * values[0] - 1).clip(0, 1) if is_auc else values[0]
        return {
            "percents": whole_percents(*values).tolist(),
            "badness": (100 * (loud if group == HARMLESS else 1 - loud))
            .round()
            .astype(int)
            .tolist(),
            "decimal": is_auc,
            "fitted": title in entry.fitted_on,
            "opens": title != MEAN,
        }

    header = entry.evaluation.header
    source = f"{entry.evaluation.natural_count:,} of {header.data}"
    return {
        "name": entry.name,
        "family": entry.family,
        "source": source,
        "remark": f"{header.cost.parameters:,} parameters"
        if header.cost and header.data.data_name == COMPARISON_DATA
        else source,
        "cells": [cell(*case) for case in cases.items()],
    }


def _open(entry: Entry, case: str) -> None:
    for slot, value in (entry.choices | {"box": "white"}).items():
        remember(slot, value)
    if case != CLEAN:
        remember(attack_slot(entry.evaluation), case)
    st.switch_page(PAGES["Threshold"])


def _where_the_model_helps(shown: Sequence[Entry], k: float) -> str:
    """Against the first LES detector, where an interval lies wholly on the better side."""
    full = [entry for entry in shown if MEAN in entry.figures.rates]
    les = next((entry for entry in full if entry.family == FAMILIES[0]), None)
    data = les and les.evaluation.header.data
    rivals = [e for e in full if e.family == FAMILIES[2] and e.evaluation.header.data == data]
    if not (les and rivals):
        return f"A row that names no images is measured on {COMPARISON_DATA}."

    def is_beaten(title: str) -> bool:
        (_, low, high), *others = (
            each.figures.rates.get(title, np.full((3, len(K_VALUES)), np.nan))[:, _at(k)]
            for each in (les, *rivals)
        )
        harmless = COMPARED[title].is_harmless
        return any(other[2] < low if harmless else other[1] > high for other in others)

    beaten = ", ".join(filter(is_beaten, COMPARED)) or "nothing"
    return (
        f"On {les.evaluation.natural_count:,} images of {data} at K = {k:g}, a detector that looks "
        f"into the classifier clearly beats {les.name} on: {beaten}."
    )


def _at(k: float) -> int:
    return int(np.searchsorted(K_VALUES, k))


def _downloads(shown: Sequence[Entry], k: float, figure: str) -> None:
    def record(entry: Entry, title: str) -> dict[str, Any]:
        header, auc = entry.evaluation.header, entry.figures.aucs.get(title, [np.nan] * 3)
        return (
            {
                "detector": entry.name,
                "family": entry.family,
                "data": str(header.data),
                "case": title,
                "k": k,
            }
            | dict(
                zip(
                    ("rate", "rate_low", "rate_high"),
                    entry.figures.rates[title][:, _at(k)],
                    strict=True,
                )
            )
            | dict(zip(("roc_auc", "roc_auc_low", "roc_auc_high"), auc, strict=True))
            | dict(header.cost or {})
        )

    table = pd.DataFrame(record(entry, title) for entry in shown for title in entry.figures.rates)
    name = "rate" if figure == "flagged" else "roc_auc"
    cells = [
        interval_text(name, *row) for row in table[[name, f"{name}_low", f"{name}_high"]].to_numpy()
    ]
    wide = table.assign(cell=cells).pivot_table("cell", "case", "detector", "first", sort=False)
    table_downloads(
        table, f"comparison-k{k:g}", typeset=wide.rename_axis(columns=None).reset_index()
    )


def _show_costs(shown: Sequence[Entry], k: float) -> None:
    st.subheader("Cost beside quality", anchor=False)
    cost = choose(
        "Cost",
        "cost",
        list(COSTS),
        "operations",
        widget=st.segmented_control,
        format_func=lambda key: key.replace("_", " "),
        required=True,
        label_visibility="collapsed",
    )
    points = [
        (entry.name, entry.family, getattr(known, cost), entry.figures.rates[MEAN][:, _at(k)])
        for entry in shown
        if (known := entry.evaluation.header.cost) and MEAN in entry.figures.rates
    ]
    show(cost_figure(points, FAMILIES, COSTS[cost], f"mean judged rightly at K = {k:g}"), "costs")
    st.caption(
        "A detector that looks into the classifier is charged for it. Ours is narrow, which makes "
        "those detectors cheaper, and weaker, than they are on the large models of their papers."
    )
