"""Figures of one attacked image."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import plotly.graph_objects as go

from les_ui.figures.base import axis, layout, line, rule
from les_ui.figures.colours import ADVERSARIAL, NATURAL, NEUTRAL, SERIES
from les_ui.figures.energies import energy_axis, histogram

if TYPE_CHECKING:
    from les_core.workflows.lab import AttackResult


def marked_histogram(
    calibration: np.ndarray, threshold: float, before: float, after: float | None, height: int = 200
) -> go.Figure:
    rules = [rule(threshold, "threshold"), rule(before, "<br>original", NATURAL, dash="solid")]
    if after is not None:
        rules.append(rule(after, "<br><br>attacked", ADVERSARIAL, dash="solid", label_left=True))
    furthest = max(mark["x0"] for mark in rules)
    return histogram(
        calibration,
        None,
        height=height,
        title="Among natural images' energies",
        legend=False,
        rules=rules,
        covering=[2.5 * furthest],  # room for its label
        bins=40,
    )


def sweep_figures(
    results: Sequence["AttackResult"], threshold: float
) -> tuple[go.Figure, go.Figure]:
    before = results[0].before
    epsilons = [0, *(result.attack.settings["eps"] for result in results)]
    readings = [before, *(result.after for result in results)]
    across = axis("ε (in 1/255)", type="category")
    dots: dict[str, Any] = {
        "mode": "lines+markers",
        "text": [reading.label for reading in readings],
    }
    confidence = [reading.probabilities[before.index] for reading in readings]
    return (
        go.Figure(
            [line(epsilons, confidence, "confidence", SERIES[1], **dots)],
            layout(
                240,
                title="Confidence in the original label",
                xaxis=across,
                yaxis=axis(tickformat=".0%", rangemode="tozero"),
            ),
        ),
        go.Figure(
            [
                line(
                    epsilons,
                    [reading.energy for reading in readings],
                    "energy",
                    ADVERSARIAL,
                    **dots,
                )
            ],
            layout(
                240,
                title="Energy",
                xaxis=across,
                yaxis=axis(rangemode="tozero"),
                shapes=[rule(threshold, "threshold", across=True)],
            ),
        ),
    )


def path_figure(
    path: Sequence[tuple[float, float]],
    ordinary: tuple[float, float],
    threshold: float,
    height: int = 330,
    black_box: bool = False,
) -> go.Figure:
    """Points are (the margin in the attacker's model, the energy)."""
    whose = "the attacker's model" if black_box else "the classifier"
    margins, energies = np.array(path).T
    all_margins, all_energies = np.array([*path, ordinary, (0, threshold)]).T
    slack = 0.12 * np.ptp(all_margins) + 0.1
    left, right = min(all_margins.min() - slack, -2.5 * slack), all_margins.max() + slack
    edges = np.array([all_energies.min() / 1.4, all_energies.max() * 1.4])

    def point(place: Sequence[float], name: str, colour: str, symbol: str) -> dict[str, object]:
        marker = {"size": 13, "color": colour, "symbol": symbol}
        return line([place[0]], [place[1]], name, colour, mode="markers", marker=marker)

    corner = {
        "type": "rect",
        "x0": left,
        "x1": 0,
        "y0": edges[0],
        "y1": threshold,
        "fillcolor": "rgba(214, 69, 93, 0.16)",
        "line": {"width": 0},
        "layer": "below",
        "label": {
            "text": "its own model fooled, and missed" if black_box else "fooled and missed",
            "textposition": "bottom left",
            "font": {"color": "#d6455d"},
        },
    }
    steps = [f"step {step}" for step in range(len(path))]
    return go.Figure(
        [
            line(
                margins,
                energies,
                "steps",
                NEUTRAL,
                mode="lines+markers",
                marker={"size": 5},
                text=steps,
            ),
            point(path[0], "original", NATURAL, "circle"),
            point(path[-1], "adaptive", ADVERSARIAL, "star"),
            point(ordinary, "PGD", ADVERSARIAL, "x"),
        ],
        layout(
            height,
            legend=True,
            xaxis=axis(
                f"margin in {whose} (below 0 it is fooled)", range=[left, right], zeroline=True
            ),
            yaxis=energy_axis(edges),
            shapes=[corner, rule(threshold, "threshold", across=True)],
        ),
    )
