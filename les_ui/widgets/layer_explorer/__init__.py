"""The layers' maps, on which pointing at a place shows the arithmetic behind it."""

import base64
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import streamlit as st

from les_core.detectors.les.detector import LesDetector
from les_ui.figures.layers import LayerPictures

if TYPE_CHECKING:
    from les_core.workflows.anatomy import Anatomy

FOLDER = Path(__file__).parent
SCRIPT = "".join((FOLDER / name).read_text("utf-8") for name in ("network.js", "explorer.js"))
STYLE = (FOLDER / "explorer.css").read_text("utf-8")
KEY = "layer-explorer"


def layer_explorer(detector: LesDetector, pair: tuple[Anatomy, Anatomy], threshold: float) -> None:
    # Each detector has its own, since another may lack that layer or channel.
    key, slot = f"{KEY}-{detector.fingerprint}", f"explored-{detector.fingerprint}"
    choice = st.session_state.get(slot, {"layer": 0, "channel": None, "one_scale": True})

    def report() -> None:
        # A second click can arrive after a redraw that was cut short, which drops the state.
        st.session_state[slot] = st.session_state.get(key, {}).get("choice", choice)

    data = {
        "html": LayerPictures(detector.recipe, pair, threshold, **choice).html(),
        "choice": choice,
        "images": [_encoded(each.pixels) for each in pair],
        "layers": _layers(detector, pair[0])[: choice["layer"] + 1],
    }
    component = st.components.v2.component(
        "layer_explorer",
        html='<div class="explorer"></div>',
        css=STYLE,
        js=SCRIPT,
        isolate_styles=False,
    )
    component(key=key, data=data, on_choice_change=report)


def _layers(detector: LesDetector, anatomy: Anatomy) -> list[dict[str, Any]]:
    recipe = detector.recipe
    sizes = [values.shape[-1] for values in (anatomy.pixels, *anatomy.magnitudes)]
    return [
        {
            "kernel": _encoded(kernel.astype("<f4")),
            "bias": bias.tolist(),
            "inputs": kernel.shape[1],
            "side": stage.kernel,
            "stride": stage.stride,
            "border": recipe.border(stage),
            "clipped": recipe.saturate and depth == 0,
            "inputSize": sizes[depth],
            "outputSize": sizes[depth + 1],
        }
        for depth, (stage, (kernel, bias)) in enumerate(
            zip(recipe.layers, detector.layers, strict=True)
        )
    ]


def _encoded(values: np.ndarray) -> str:
    return base64.b64encode(values.tobytes()).decode()
