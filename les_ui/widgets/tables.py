"""Tables on a page, and as files."""

from collections.abc import Callable
from html import escape
from typing import Any

import pandas as pd
import streamlit as st

from les_core.base.tables import to_csv, to_latex
from les_core.evaluation.results import Evaluation
from les_ui.figures.words import TERMS, MetricNames, summary
from les_ui.session import downloads


def table_downloads(
    table: pd.DataFrame | Callable[[], pd.DataFrame],
    stem: str,
    label: str = "",
    typeset: Callable[[], pd.DataFrame] | None = None,
    caption: str = "",
) -> None:
    """A function makes the table when a link is clicked. `typeset` is narrower, for LaTeX."""

    def whole() -> pd.DataFrame:
        return table() if callable(table) else table

    with st.container(horizontal=True, width="content"):
        prefix = f"{label} as " * bool(label)
        download_link(f"{prefix}CSV", lambda: to_csv(whole()), f"{stem}.csv")
        download_link(
            f"{prefix}LaTeX",
            lambda: to_latex((typeset or whole)(), caption),
            f"{stem}.tex",
        )


def download_link(label: str, content: Callable[[], bytes], filename: str) -> None:
    address = downloads.address_of(label, downloads.Offer(filename, content))
    # The key refuses a second file with the same address.
    st.container(key=f"download-{label}-{filename}", width="content").html(
        f'<a class="file-link" href="{escape(address)}" download>{escape(label)}</a>',
        width="content",
    )


def show_table(table: pd.DataFrame, **settings: Any) -> Any:
    return st.dataframe(table, hide_index=True, **settings)


def show_summary(evaluation: Evaluation, k: float) -> None:
    readable, words = summary(evaluation, k), MetricNames(evaluation.header.labelled)
    meanings = {
        words.name(key): st.column_config.TextColumn(help=words.meaning(key)) for key in TERMS
    }
    show_table(readable, column_config=meanings)
    st.caption("In brackets: 95% intervals over the test images, for this threshold.")
    with st.container(horizontal=True):
        caption = f"{evaluation.header.detector_name} on {evaluation.header.data}, at K = {k:g}."
        stem = f"summary-k{k:g}"
        table_downloads(lambda: evaluation.table(k), stem, "This table", lambda: readable, caption)
        download_link("Every image as CSV", lambda: to_csv(evaluation.per_image()), "energies.csv")


def show_glossary(labelled: bool = True) -> None:
    words = MetricNames(labelled)
    with st.expander("What the figures mean"):
        st.markdown("\n".join(f"- **{words.name(key)}.** {words.meaning(key)}" for key in TERMS))
