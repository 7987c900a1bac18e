"""Detectors against attacks and harmless changes, over a whole test set."""

import numpy as np
import streamlit as st

from les_core.detectors.library import own_detector_names
from les_core.evaluation.results import Evaluation
from les_ui.figures.explorable import K_VALUES
from les_ui.session import loaders, visitor
from les_ui.session.choices import current_k
from les_ui.session.messages import showing_errors
from les_ui.widgets.case_table import Cell, Line, rate_cells, show_case_table
from les_ui.widgets.selection import offer_evaluation

EXPLANATION = (
    "The adaptive attack has the classifier and the detector, ε = "
    "8/255, and knows K: its figure is the best of its stored attempts at this K and below."
)


def matrix_mode() -> None:
    st.markdown("No detector is good at everything. Drag K, and look for each one's red cells.")
    lines = [
        _line(each.name + (" (at chance)" if each.warning else ""), found.key, found)
        for each in loaders.readable_detectors()
        if (found := loaders.evaluation(each, "stress"))
    ]
    show_case_table(lines, current_k(), "matrix", EXPLANATION)
    if own := own_detector_names(visitor.workspace()):
        st.subheader("Add a detector of your own", anchor=False)
        with showing_errors():
            offer_evaluation(loaders.detector(st.selectbox("Detector", own, width=300)), "stress")


@st.cache_resource(max_entries=64, show_spinner=False)
def _line(name: str, key: str, _evaluation: Evaluation) -> Line:
    cells = rate_cells(_evaluation, _evaluation.trials("black"), {})
    through, attempts = np.transpose([_evaluation.evaded_tally(k) for k in K_VALUES])
    cells["fooled and missed"] = Cell.counting("Adaptive: lower is better", through, attempts.max())
    source = f"{_evaluation.natural_count:,} of {_evaluation.header.data}"
    return Line(name, "LES", _evaluation, source, cells)
