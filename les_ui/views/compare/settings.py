"""How a few LES detectors were made, side by side."""

import pandas as pd
import streamlit as st

from les_core.detectors.library import detector_names, own_detector_names
from les_ui.figures.tables import html_table
from les_ui.figures.words import detector_settings, explained
from les_ui.session import loaders, visitor
from les_ui.session.choices import choose_several
from les_ui.session.messages import escape_markdown
from les_ui.widgets.tables import table_downloads


def show_settings() -> None:
    workspace = visitor.workspace()
    default = [*own_detector_names(workspace)[-2:], "cifar10", "cifar10-sensitive"][:2]
    label, options = "Your runs, and bundled detectors", detector_names(workspace)
    names = choose_several(label, "compared", options, default)
    if not (detectors := [loaders.detector(name) for name in names]):
        return
    for detector in detectors:
        if detector.warning:
            st.warning(escape_markdown(f"{detector.name}: {detector.warning}"))
    table = pd.DataFrame({each.name: detector_settings(each) for each in detectors})
    table = table.fillna("–").rename_axis("(setting)").reset_index()
    differing = {row for row, values in enumerate(table.to_numpy()) if len(set(values[1:])) > 1}
    st.caption(f"Marked rows differ. {explained(table.to_string())}")
    st.html(html_table(table, table.to_numpy(), differing))
    table_downloads(table, "settings")
