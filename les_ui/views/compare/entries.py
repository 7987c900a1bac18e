"""The rows of the comparison: each detector with its best stored evaluation, at every K."""

from dataclasses import replace

import numpy as np
import streamlit as st

from les_core.detectors.baselines.baseline import Baseline
from les_core.detectors.detector import Detector
from les_core.detectors.library import saved_names
from les_core.evaluation.intervals import roc_auc_interval
from les_core.evaluation.overall import mean_right
from les_core.evaluation.results import Evaluation
from les_core.evaluation.suites import COMPARISON_DATA, CONDITIONS
from les_ui.figures.explorable import K_VALUES
from les_ui.figures.words import needs
from les_ui.session import loaders, visitor
from les_ui.widgets import own_data
from les_ui.widgets.case_table import Cell, Line, rate_cells
from les_ui.widgets.selection import SAVED

MEAN = "mean"
COMPARED = [condition.title for condition in CONDITIONS["comparison"]]
FAMILIES = ("LES", "input only", "needs the classifier", "saved evaluation")


def all_lines(*, by_auc: bool) -> tuple[dict[str, Line], list[str]]:
    """By name, and the names that are shown at first."""
    lines, usual, own = [], [], saved_names(visitor.workspace())
    for detector in loaders.readable_detectors():
        compared = loaders.evaluation(detector, "comparison")
        if evaluation := compared or loaders.evaluation(detector):
            link = {"images": "comparison" if compared else "standard", "detector": detector.name}
            lines.append(_shared_line(evaluation.key, link, by_auc, evaluation, detector))
            usual += [detector.name] if compared or detector.name in own else []
    for name, evaluation in own_data.open_evaluations().items():
        link = {"images": SAVED, "evaluation": name}
        lines.append(_line(f"{name} (saved)", FAMILIES[3], evaluation, link, by_auc))
        usual.append(lines[-1].name)
    lines.sort(key=lambda line: FAMILIES.index(line.family))
    return {line.name: line for line in lines}, usual


@st.cache_resource(max_entries=128, show_spinner=False)
def _shared_line(
    key: str, link: dict[str, str], by_auc: bool, _evaluation: Evaluation, _detector: Detector
) -> Line:
    if not isinstance(_detector, Baseline):
        line = _line(_detector.name, FAMILIES[0], _evaluation, link, by_auc)
        return replace(line, warning=_detector.warning)
    line = _line(_detector.name, needs(_detector), _evaluation, link, by_auc)
    for case in line.cells.keys() & _detector.fitted_on:
        line.cells[case] = replace(line.cells[case], is_fitted=True)
    return line


def _line(
    name: str, family: str, evaluation: Evaluation, link: dict[str, str], by_auc: bool
) -> Line:
    header, trials = evaluation.header, evaluation.trials("white")
    trials = {
        condition: t
        for condition, t in trials.items()
        if condition.name or condition.title in COMPARED
    }
    cells = rate_cells(evaluation, trials, link | {"box": "white"})
    if by_auc:
        cells = {
            c.title: replace(
                cells[c.title], values=np.array([t.roc_auc(), *roc_auc_interval(*t.energies())])
            )
            for c, t in trials.items()
            if c.title in cells
        }
    if [each.title for each in header.conditions] == COMPARED:
        cells = {
            MEAN: Cell("Right", mean_right(evaluation, evaluation.thresholds(K_VALUES)))
        } | cells
    remark = f"{evaluation.natural_count:,} of {header.data}"
    if header.cost and header.data.data_name == COMPARISON_DATA:
        remark = f"{header.cost.parameters:,} parameters"
    if header.calibrated_on.changed(whole=False) != header.data:
        remark += f"; threshold from {header.calibrated_on}"
    return Line(name, family, evaluation, remark, cells)
