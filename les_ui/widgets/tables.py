"""Tables on a page, and as CSV."""

from typing import Any

import pandas as pd
import streamlit as st

from les_core.base.tables import to_csv
from les_core.evaluation.results import UNLABELLED_NAMES, Evaluation
from les_ui.figures.words import SUMMARY, TERMS, MetricNames


def csv_button(label: str, table: Any, filename: str) -> None:
    """`table` is a DataFrame, or a function that makes one when the button is pressed."""
    st.download_button(
        label,
        lambda: to_csv(table() if callable(table) else table),
        filename,
        "text/csv",
        icon=":material/download:",
        on_click="ignore",
    )


def show_table(table: pd.DataFrame, **settings: Any) -> Any:
    return st.dataframe(table, hide_index=True, **settings)


def show_summary(evaluation: Evaluation, k: float) -> None:
    table, words = evaluation.summary(k), MetricNames(evaluation.header.labelled)
    renamed = {} if words.labelled else UNLABELLED_NAMES
    formats = {"roc_auc": "%.3f", "auc_at_k": "%.3f", "separation": "%.3f", "unchanged": "%d"}
    columns = {
        renamed.get(key, key): st.column_config.NumberColumn(
            words.name(key), help=words.meaning(key), format=formats.get(key, "percent")
        )
        for key in SUMMARY
    }
    show_table(table[["attack", "box", *columns]].round(3), column_config=columns)
    with st.container(horizontal=True):
        csv_button("This table as CSV", table, f"summary-k{k:g}.csv")
        csv_button("Every image as CSV", evaluation.per_image, "energies.csv")


def show_glossary(labelled: bool = True) -> None:
    words = MetricNames(labelled)
    with st.expander("What the figures mean"):
        st.markdown("\n".join(f"- **{words.name(key)}.** {words.meaning(key)}" for key in TERMS))
