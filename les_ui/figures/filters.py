"""First-layer filters against the principal directions, before, during and after training."""

from html import escape
from typing import TYPE_CHECKING

import numpy as np

from les_core.evaluation.directions import Directions
from les_core.evaluation.spectra import frequency_response, grey_part
from les_ui.figures.explorable import Control, Explorable, place_of, stacked
from les_ui.figures.images import full_contrast, image_tag, spectrum_picture

if TYPE_CHECKING:
    from les_core.workflows.replay import Replay

SHOWN = 8
SPECTRUM_SIZE = 48
OPTIMISERS = {
    "sgd": "Plain SGD",
    "adam": "Plain Adam",
    "whitened": "Whitened, with Adam",
    "soap": "Whitened, with SOAP",
}


def training_book(
    directions: Directions, replays: list[Replay], name: str, kernel: np.ndarray, score: str
) -> Explorable:
    """The replays move with the slider. The detector's own filters stand beside them."""
    panels = []
    for replay in replays:
        rows = _largest(replay.moments[-1].kernel)
        states = (
            _heading(OPTIMISERS[replay.recipe.optimiser], f"a replay, at step {moment.step}")
            + _filters(directions, moment.kernel, rows, f"ROC-AUC <b>{moment.roc_auc:.2f}</b>")
            for moment in replay.moments
        )
        panels.append(f"<section>{stacked('step', states)}</section>")
    own = _heading(name, "its own filters, after all its training")
    panels.append(
        f"<section>{own}{_filters(directions, kernel, _largest(kernel), score)}</section>"
    )
    control = Control("Training step", [each.step for each in replays[0].moments], 0, plays=True)
    body = (
        f'<div class="book"><div class="training">{place_of("step")}{"".join(panels)}</div></div>'
    )
    return Explorable({"step": control}, body)


def _largest(kernel: np.ndarray) -> np.ndarray:
    return np.argsort(-(kernel**2).sum((1, 2, 3)))[:SHOWN]


def _heading(title: str, remark: str) -> str:
    return f'<header><b>{escape(title)}</b> <span class="small">{remark}</span></header>'


def _filters(directions: Directions, kernel: np.ndarray, rows: np.ndarray, score: str) -> str:
    parts = np.abs(directions.components(kernel[rows]))
    parts /= np.linalg.norm(parts, axis=1, keepdims=True) + 1e-12
    lines = (
        image_tag(full_contrast(kernel[row]), f"filter {row + 1}") + _bars(heights)
        for row, heights in zip(rows, parts, strict=True)
    )
    strip = np.concatenate([full_contrast(pattern) for pattern in directions.patterns], axis=2)
    responses = {
        "any colour": frequency_response(kernel, SPECTRUM_SIZE) ** 2,
        "grey only": frequency_response(grey_part(kernel), SPECTRUM_SIZE) ** 2,
    }
    top = responses["any colour"].max()
    spectra = "".join(
        f"<figure>{image_tag(spectrum_picture(power, top), f'Frequency response, {kind}')}"
        f'<figcaption class="small">{kind}</figcaption></figure>'
        for kind, power in responses.items()
    )
    weak = directions.weight_shares(kernel)[directions.weak].sum()
    return (
        f'<div class="against">{"".join(lines)}<span></span>{image_tag(strip, "The directions")}'
        '<span></span><div class="ends small"><span>strongest</span><span>weakest</span></div>'
        f'</div><div class="response">{spectra}<div class="small"><p>{score}</p>'
        f"<p>weight on the weaker half <b>{weak:.0%}</b></p></div></div>"
    )


def _bars(heights: np.ndarray) -> str:
    path = "".join(f"M{x + 0.1:g} 1h.8v-{height:.2f}h-.8z" for x, height in enumerate(heights))
    box = f'viewBox="0 0 {len(heights)} 1" preserveAspectRatio="none"'
    return f'<svg {box}><path d="{path}"/></svg>'
