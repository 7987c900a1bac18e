"""An attack's result, on one screen."""

from pathlib import PurePath
from typing import TYPE_CHECKING

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from les_core.data.decode import to_png
from les_core.detector.detector import Detector
from les_ui.figures.attacks import marked_histogram
from les_ui.figures.base import show
from les_ui.pictures import around_grey, heat, show_banner, show_bars, show_pictures

if TYPE_CHECKING:
    from les_core.lab import AttackResult, Reading

PICTURE = "min(100%, 13.5rem)"
MAP = "4.4rem"


def energy_words(reading: "Reading", threshold: float) -> str:
    side = "above" if reading.energy > threshold else "under"
    return f"Its energy, {reading.energy:.3f}, is {side} the threshold of {threshold:.3f}."


def show_outcome(result: "AttackResult", threshold: float) -> None:
    before, after = result.before, result.after
    label = (
        f"“{before.label}” became “{after.label}”."
        if result.fooled
        else f"It is still “{before.label}”."
    )
    notes = [label, energy_words(after, threshold)]
    if not result.linf:
        notes.append("The attack gave up and returned the image unchanged.")
    elif result.attack.target not in (None, after.index):
        notes.append("It did not reach its target class.")
    if before.energy > threshold:
        notes.append("The original was already flagged, so this verdict says little.")
    style = "" if not result.fooled else "good" if after.energy > threshold else "bad"
    show_banner(result.outcome(threshold).capitalize(), " ".join(notes), style)


def show_images(result: "AttackResult", gain: float) -> DeltaGenerator:
    """Returns the middle column, which has room left."""
    original, change, attacked = st.columns(3)
    with original:
        show_pictures([(result.before.pixels, "Original")], PICTURE)
        show_bars(result.before.top(), "natural")
    with change:
        show_pictures(
            [(around_grey(result.perturbation, gain), f"Perturbation, ×{gain:g}")], PICTURE
        )
        st.html(
            f'<div class="small">L∞ <b>{result.linf}/255</b>: the largest change<br>'
            f"L2 <b>{result.l2:.2f}</b>: the whole change's length<br>"
            f"PSNR <b>{result.psnr:.1f} dB</b>: higher is fainter</div>"
        )
    with attacked:
        show_pictures([(result.after.pixels, f"Attacked with {result.attack.title}")], PICTURE)
        show_bars(result.after.top(), "adversarial")
    return change


def show_energies(
    detector: Detector, threshold: float, before: "Reading", after: "Reading | None" = None
) -> None:
    chart, maps = st.columns([3, 2])
    with chart:
        show(
            marked_histogram(
                detector.calibration, threshold, before.energy, after.energy if after else None
            ),
            "marked",
        )
    with maps:
        readings = {"original": before} | ({"attacked": after} if after else {})
        layers = {name: detector.network.maps(reading.pixels) for name, reading in readings.items()}
        tops = [np.percentile(same, 99) for same in zip(*layers.values(), strict=True)]
        st.markdown("**Energy maps** of each layer: bright is loud")
        for name, values in layers.items():
            pictures = (
                (heat(v, 0, top), f"{name} {n}")
                for n, (v, top) in enumerate(zip(values, tops, strict=True), 1)
            )
            show_pictures(pictures, f"min({MAP}, calc({100 // len(values)}% - 0.6rem))")


def show_clean(reading: "Reading", threshold: float) -> None:
    verdict = "Flagged" if reading.energy > threshold else "Not flagged"
    show_banner(
        verdict, f"The classifier sees “{reading.label}”. {energy_words(reading, threshold)}"
    )
    picture, bars, _ = st.columns(3)
    with picture:
        show_pictures([(reading.pixels, "As given")], PICTURE)
    with bars:
        show_bars(reading.top(), "natural")


def download_button(result: "AttackResult", name: str) -> None:
    st.download_button(
        "Attacked PNG",
        lambda: to_png(result.after.pixels),
        f"{PurePath(name).stem}-{result.attack.name}.png",
        "image/png",
        icon=":material/download:",
        on_click="ignore",
    )
