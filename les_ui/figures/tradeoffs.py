"""The ROC curve, and what K buys and costs."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go

from les_core.evaluation.metrics import roc_curve
from les_core.evaluation.trial import Trial
from les_ui.figures.base import axis, layout, line, rule
from les_ui.figures.colours import NEUTRAL


def roc_figure(trial: Trial, colour: str, height: int) -> go.Figure:
    square = {"range": [-0.02, 1.02], "tickformat": ".0%"}
    return go.Figure(
        [
            line(*roc_curve(*trial.energies()), "ROC", colour),
            line([0, 1], [0, 1], "chance", NEUTRAL, "dot"),
        ],
        layout(
            height,
            title="ROC curve",
            xaxis=axis("false alarms", **square),
            yaxis=axis("caught", **square),
        ),
    )


def curves_by_k(
    ks: np.ndarray,
    curves: Mapping[str, np.ndarray],
    colours: Mapping[str, str],
    *,
    title: str,
    height: int,
    tickformat: str = ".0%",
    without: Mapping[str, float] | None = None,
    marks: Mapping[str, float] | None = None,
) -> go.Figure:
    """`without` draws each curve's figure with no detector, dotted."""
    ends = ks[[0, -1]]
    traces = [line(ks, values, name, colours[name]) for name, values in curves.items()]
    for name, value in (without or {}).items():
        traces.append(line(ends, [value] * 2, f"{name}, no detector", colours[name], "dot"))
    return go.Figure(
        traces,
        layout(
            height,
            title=title,
            xaxis=axis("K", range=[ends[0] - 1, ends[1] + 1]),
            yaxis=axis(tickformat=tickformat),
            shapes=[rule(value, name, across=True) for name, value in (marks or {}).items()],
        ),
    )
