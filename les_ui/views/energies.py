"""A detector's layers, side by side."""

from itertools import pairwise

from les_core.base.tables import interval_text
from les_core.detectors.les.detector import LesDetector
from les_core.evaluation.trial import Trial
from les_ui.figures.energies import histogram, layer_rules
from les_ui.figures.images import full_contrast
from les_ui.figures.words import case_of
from les_ui.widgets.explorable import show_explorable
from les_ui.widgets.pictures import card, cards, show_pictures
from les_ui.widgets.selection import Selection

MAX_FILTERS = 32


def show_layers(chosen: Selection, k: float, *, log: bool) -> None:
    trial, panels = chosen.trial, []
    for layer in range(depth := trial.natural.shape[1]):
        rules = layer_rules(chosen.detector, layer, depth, chosen.evaluation.threshold(k))
        title = chosen.evaluation.header.detector_name + (
            f", layer {layer + 1}" if depth > 1 else ""
        )
        chart = histogram(
            trial.energies(layer), title, rules, kind=case_of(chosen.condition), log=log
        )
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
        joint = " (layers that are tuned together mainly serve the last one's energy)"
        cause = "" if recipe.is_stage_wise else joint
        trend = f"Here separation does not grow at every layer{cause}"
    return f"{trend}; ROC-AUC tells whether the hills really part."


def _rises(values: list[float]) -> bool:
    return all(earlier < later for earlier, later in pairwise(values))


def show_filters(detector: LesDetector) -> None:
    kernels = detector.layers[0][0][:MAX_FILTERS]
    show_pictures(
        ((full_contrast(kernel), f"filter {number}") for number, kernel in enumerate(kernels, 1)),
        "5.5rem",
    )
