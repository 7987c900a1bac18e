"""Why it works: where photos and attacks have their variance, and how the filters get there."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import streamlit as st

from les_core.base.ranking import roc_auc
from les_core.detectors.les.detector import LesDetector
from les_core.detectors.les.recipe import Recipe
from les_ui.figures.directions import Curve, rounded, variance_chart, variance_remark
from les_ui.figures.filters import OPTIMISERS, SHOWN, training_book
from les_ui.session import loaders
from les_ui.views.inside.subject import Subject
from les_ui.widgets.explorable import show_explorable

if TYPE_CHECKING:
    from les_core.workflows.replay import Replay

STYLE = Path(__file__).with_name("training.css")
BY_CONTENT: dict[Any, Any] = {Recipe: Recipe.model_dump_json}
IDEA = (
    "**Look at the right-hand end.** Photos have almost no variance in their weakest directions, "
    "and a plain attack has about the same in all, so that is the place to listen."
)
DIRECTIONS_NOTE = (
    "A patch is a small square of pixels in three colours, and every patch is a mix of the "
    "patterns under the chart: the principal directions of the bundled photos' patches. Variance "
    "says how much of a pattern there is, in squared levels of 255. Weight is the share of the "
    "first layer's squared weights that lies along it."
)


def show_why_it_works(detector_name: str) -> None:
    """On the built-in tiles, so that it needs no image and no network."""
    detector = loaders.detector(detector_name)
    natural, change = _tile_curves(detector.recipe)
    _show_variances(detector, natural, change)
    _show_training(detector)


def show_why(subject: Subject) -> None:
    from les_core.workflows.replay import directions_for

    detector, result = subject.detector, subject.result()
    directions = directions_for(detector.recipe)
    _show_variances(
        detector,
        Curve("this image", directions.variance_of(result.before.pixels)),
        Curve(f"{result.attack.title}'s change", directions.variance_of(result.perturbation)),
        Curve("the bundled photos", directions.variances),
    )
    _show_training(detector)


def _show_variances(detector: LesDetector, natural: Curve, change: Curve, *others: Curve) -> None:
    from les_core.workflows.replay import directions_for

    directions = directions_for(detector.recipe)
    kernel = detector.layers[0][0]
    shares = directions.weight_shares(kernel)
    st.markdown(f"{IDEA} {variance_remark(directions, kernel, natural, change)}")
    show_explorable(variance_chart(directions, shares, natural, change, others), "variances")
    st.caption(DIRECTIONS_NOTE)


def _show_training(detector: LesDetector) -> None:
    from les_core.workflows.replay import ATTACK, STEPS, directions_for

    st.subheader("How the filters get there", anchor=False)
    directions, kernel = directions_for(detector.recipe), detector.layers[0][0]
    plain, whitened = _replays(detector.recipe)
    st.markdown(
        "Each row is a filter, and its bars say how much of each direction it holds. Drag the "
        f"slider and watch the bars: after {STEPS} steps, the layer's energy tells attacked tiles "
        f"from clean ones with ROC-AUC **{plain.moments[-1].roc_auc:.2f}** without whitening and "
        f"**{whitened.moments[-1].roc_auc:.2f}** with it (0.5 is chance, and 1 is perfect)."
    )
    book = training_book(directions, [plain, whitened], detector.name, kernel, _score(detector))
    st.html(STYLE)
    show_explorable(book, "training")
    rates = " and ".join(
        f"{each.recipe.stages[0].rate:g} ({OPTIMISERS[each.recipe.optimiser]})"
        for each in (plain, whitened)
    )
    rows = f"The rows are the {SHOWN} largest of {len(kernel)} filters. " * (len(kernel) > SHOWN)
    st.caption(
        "The squares are the layer's frequency response: smooth patterns lie in the middle and "
        "fine ones at the edge, and bright is heard well. A detector's file keeps no filters from "
        "during its training, so the moving panels are replays: its own first layer and loss, "
        f"trained here on the built-in tiles against {ATTACK.title}, at rates of {rates}. {rows}"
    )
    st.markdown(
        "**Why whitening takes seconds where SGD takes hours.** Gradient descent learns along a "
        "direction at a pace that follows the variance there, and its step must stay small enough "
        f"for the strongest. In these photos the weakest has **{rounded(directions.spread)} "
        "times** less variance, so it is learnt about that much more slowly; the paper's authors "
        "take 125,000 steps for each layer. Whitening first stretches every direction to the same "
        "variance. That tilts even random filters towards the weak ones, as step 0 shows, and "
        "lets all directions be learnt at one pace."
    )


def _score(detector: LesDetector) -> str:
    """On the tiles that the replays are judged on."""
    from les_core.workflows.replay import tile_pairs

    tiles = tile_pairs().probe
    if tiles.shape[-1] < detector.recipe.smallest_image:
        return ""
    natural, attacked = (detector.layer_energies(kind).numpy() for kind in tiles)
    first, last = (roc_auc(natural[:, layer], attacked[:, layer]) for layer in (0, -1))
    return f"ROC-AUC <b>{first:.2f}</b>{last:.2f} at the last layer"


@st.cache_resource(
    max_entries=32, show_spinner="Attacking the built-in tiles…", hash_funcs=BY_CONTENT
)
def _tile_curves(recipe: Recipe) -> tuple[Curve, Curve]:
    from les_core.workflows.replay import ATTACK, directions_for, tile_pairs

    directions, (natural, attacked) = directions_for(recipe), tile_pairs().training.numpy()
    change = directions.variance_of(attacked.astype(np.int16) - natural)
    return Curve("the photos", directions.variances), Curve(f"{ATTACK.title}'s change", change)


@st.cache_resource(max_entries=32, show_spinner="Replaying the first stage…", hash_funcs=BY_CONTENT)
def _replays(recipe: Recipe) -> list[Replay]:
    from les_core.workflows.replay import replay_first_stage

    return [replay_first_stage(recipe, whitened=whitened) for whitened in (False, True)]
