"""A detector's layers, side by side."""

from itertools import pairwise

import streamlit as st

from les_core.base.tables import interval_text
from les_core.detectors.les.detector import LesDetector
from les_core.evaluation.trial import Trial
from les_ui.figures.energies import histogram, layer_rules, replay
from les_ui.figures.explorable import Explorable
from les_ui.figures.images import full_contrast
from les_ui.widgets.explorable import show_explorable
from les_ui.widgets.pictures import card, cards, show_pictures
from les_ui.widgets.selection import Selection

MAX_FILTERS = 32


def show_layers(chosen: Selection, k: float, *, log: bool) -> None:
    trial, panels = chosen.trial, []
    for layer in range(depth := trial.natural.shape[1]):
        rules = layer_rules(chosen.detector, layer, depth, chosen.evaluation.threshold(k))
        title = f"Layer {layer + 1}" if depth > 1 else "Images"
        chart = histogram(trial.energies(layer), title, rules, kind=chosen.kind, log=log)
        figures = cards(
            card("ROC-AUC", interval_text("roc_auc", trial.roc_auc(layer))),
            card("Separation", interval_text("separation", trial.separation(layer))),
        )
        panels.append(f"<div>{chart}{figures}</div>")
    show_explorable(f'<div class="panels layers">{"".join(panels)}</div>', "layers")


def separation_remark(detector: LesDetector, trial: Trial) -> str:
    """What the layers' separations do here, and why."""
    recipe = detector.recipe
    gaps = [trial.separation(layer) for layer in range(len(detector.layers))]
    if len(gaps) == 1:
        trend = "The λ targets set the scale of separation"
    elif _rises(gaps):
        cause = ", as the λa targets that set its scale do" if _rises(recipe.layer_targets) else ""
        trend = f"Here separation grows with depth{cause}"
    else:
        joint = len(recipe.stages) > len(recipe.widths)
        cause = " (layers that are tuned together mainly serve the last one's energy)" * joint
        trend = f"Here separation does not grow at every layer{cause}"
    return f"{trend}; ROC-AUC tells whether the hills really part."


def _rises(values: list[float]) -> bool:
    return all(earlier < later for earlier, later in pairwise(values))


def show_filters(detector: LesDetector) -> None:
    kernels = detector.layers[0][0][:MAX_FILTERS]
    show_pictures(
        ((full_contrast(kernel), f"filter {number}") for number, kernel in enumerate(kernels, 1)),
        "7rem",
    )


def show_replay(detector: LesDetector) -> None:
    show_explorable(_replay(detector.energy_key, detector), "replay")


@st.cache_resource(max_entries=32, show_spinner=False)
def _replay(energy_key: str, _detector: LesDetector) -> Explorable:
    figure, chart = replay(_detector)
    return figure.showing(chart)
