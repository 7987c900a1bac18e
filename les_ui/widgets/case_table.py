"""Detectors by cases. The page, the CSV and the LaTeX are all drawn from the one table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import streamlit as st

from les_core.base.ranking import share
from les_core.base.tables import whole_percents
from les_core.evaluation.intervals import rate_intervals
from les_core.evaluation.results import Condition, Evaluation
from les_core.evaluation.trial import Trial
from les_ui.figures.explorable import K_CONTROL, K_VALUES, Explorable, k_place
from les_ui.session.choices import is_presenting
from les_ui.widgets.explorable import show_explorable
from les_ui.widgets.tables import table_downloads

STYLE = Path(__file__).with_name("case_table.css")
HARMLESS = "Harmless: lower is better"
CLEAN, FITTED = "clean", "•"


@dataclass(frozen=True)
class Cell:
    group: str
    values: np.ndarray  # its figure, low and high: at each K, or once for a ROC-AUC
    is_fitted: bool = False
    link: dict[str, str] = field(default_factory=dict)  # to Threshold

    @classmethod
    def counting(cls, group: str, hits: Any, total: Any, **more: Any) -> Cell:
        return cls(group, np.array([share(hits, total), *rate_intervals(hits, total)]), **more)

    @property
    def is_auc(self) -> bool:
        return self.values.ndim == 1

    def at(self, k: float) -> np.ndarray:
        return self.values if self.is_auc else self.values[:, k_place(k)]

    def texts(self) -> list[tuple[str, str, int]]:
        """For each K: the figure, its interval, and how bad it is, from 0 to 100."""
        style = (lambda n: f"{n / 100:.2f}".lstrip("0")) if self.is_auc else str
        found = []
        for value, low, high in whole_percents(
            *np.nan_to_num(self.values.reshape(3, -1))
        ).T.tolist():
            loud = max(0, 2 * value - 100) if self.is_auc else value
            badness = loud if self.group.endswith("lower is better") else 100 - loud
            figure = style(value) if self.is_auc else f"{value}%"
            found.append((figure, f"{style(low)}–{style(high)}", badness))
        return found * len(K_VALUES) if self.is_auc else found


@dataclass(frozen=True)
class Line:
    name: str
    family: str
    evaluation: Evaluation
    remark: str
    cells: dict[str, Cell]
    warning: str | None = None


def rate_cells(
    evaluation: Evaluation, trials: Mapping[Condition, Trial], link: dict[str, str]
) -> dict[str, Cell]:
    """The share flagged of the clean images, and in each of these trials."""
    thresholds = evaluation.thresholds(K_VALUES)
    alarms = evaluation.trial(0).tallies(thresholds)["false_alarm_rate"]
    return {CLEAN: Cell.counting(HARMLESS, *alarms, link=link)} | {
        condition.title: Cell.counting(
            _group(condition),
            *trial.tallies(thresholds)["detection_rate"],
            link=link and link | {"attack": condition.title},
        )
        for condition, trial in trials.items()
        if trial.changed.any()
    }


def _group(condition: Condition) -> str:
    attacks = f"{condition.box.capitalize()}-box attacks" if condition.box else "Attacks"
    return HARMLESS if condition.is_harmless else f"{attacks}: higher is better"


def columns_of(lines: Sequence[Line]) -> dict[str, str]:
    """Each case with its group, and each group's cases together."""
    cases = {case: cell.group for line in lines for case, cell in line.cells.items()}
    groups = sorted(dict.fromkeys(cases.values()), key=lambda group: group == HARMLESS)
    return dict(sorted(cases.items(), key=lambda case: groups.index(case[1])))


def show_case_table(lines: Sequence[Line], k: float, name: str, explanation: str) -> None:
    st.html(STYLE)
    key = [
        (e.name, e.remark, e.evaluation.key, [c.is_auc for c in e.cells.values()]) for e in lines
    ]
    is_own = any(line.evaluation.header.conditions[0].name for line in lines)
    show_explorable(_figure(lines) if is_own else _figure_for_all(ascii(key), lines), name)
    intervals = "" if is_presenting() else ", and small figures are 95% intervals"
    st.caption(f"Red marks a failure{intervals}. {explanation}")
    caption = f"At K = {k:g}, with 95% intervals. {explanation}"
    table_downloads(
        lambda: _tidy(lines, k), f"{name}-k{k:g}", "", lambda: _typeset(lines, k), caption
    )


@st.cache_resource(max_entries=16, show_spinner=False)
def _figure_for_all(key: str, _lines: Sequence[Line]) -> Explorable:
    return _figure(_lines)


def _figure(lines: Sequence[Line]) -> Explorable:
    figure, columns = Explorable({"k": K_CONTROL}), columns_of(lines)

    def drawn(line: Line, case: str) -> str:
        if not (cell := line.cells.get(case)):
            return "<td>–</td>"
        frames = (f'<b style="--bad:{bad}">{a}<small>{b}</small></b>' for a, b, bad in cell.texts())
        tag, link = (
            ("a", f' href="threshold?{escape(urlencode(cell.link))}"') if cell.link else ("div", "")
        )
        content = figure.following("k", frames) + f"<i>{FITTED}</i>" * cell.is_fitted
        return (
            f'<td title="{escape(line.name)}, {escape(case)}"><{tag}{link}>{content}</{tag}></td>'
        )

    groups = (
        f'<th scope="colgroup" colspan="{len(list(own))}">{group}</th>'
        for group, own in groupby(columns.values())
    )
    rows = ['<td rowspan="2"></td>' + "".join(groups)]
    rows.append("".join(f'<th scope="col">{escape(case)}</th>' for case in columns))
    for family, own in groupby(lines, lambda line: line.family):
        rows.append(f'<th scope="rowgroup" colspan="{len(columns) + 1}">{family}</th>')
        rows += [
            f'<th scope="row">{escape(line.name)}<small>{escape(line.remark)}</small></th>'
            + "".join(drawn(line, case) for case in columns)
            for line in own
        ]
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return figure.showing(
        f'<div class="heat"><table aria-label="Detectors by cases">{body}</table></div>'
    )


def _tidy(lines: Sequence[Line], k: float) -> pd.DataFrame:
    return pd.DataFrame(
        {"detector": line.name, "family": line.family, "data": str(header.data)}
        | {"images": line.evaluation.natural_count, "calibrated_on": str(header.calibrated_on)}
        | {"group": cell.group, "case": case, "fitted_on": cell.is_fitted, "k": k}
        | dict(zip(_names("roc_auc" if cell.is_auc else "rate"), cell.at(k), strict=True))
        | dict(header.cost or {})
        for line, header in ((each, each.evaluation.header) for each in lines)
        for case, cell in line.cells.items()
    )


def _names(figure: str) -> list[str]:
    return [figure + ending for ending in ("", "_low", "_high")]


def _typeset(lines: Sequence[Line], k: float) -> pd.DataFrame:
    """Turned on its side, since there are more cases than detectors."""

    def text(cell: Cell | None) -> str:
        if cell is None:
            return "–"
        figure, interval, _ = cell.texts()[k_place(k)]
        return f"{figure} ({interval}){FITTED if cell.is_fitted else ''}"

    rows = [["", "kind", *(e.family for e in lines)], ["", "", *(e.remark for e in lines)]]
    for case, group in columns_of(lines).items():
        rows.append([group, case, *(text(line.cells.get(case)) for line in lines)])
    return pd.DataFrame(rows, columns=["group", "case", *(line.name for line in lines)])
