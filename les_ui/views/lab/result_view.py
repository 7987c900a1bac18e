"""An attack's result, on one screen."""

from pathlib import PurePath
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np
import streamlit as st
from PIL.Image import Image
from streamlit.delta_generator import DeltaGenerator

from les_core.data.decode import to_pixels, to_png
from les_core.detectors.calibration import side_of
from les_core.detectors.detector import Detector
from les_core.detectors.heat_map import heat_map
from les_core.detectors.les.detector import LesDetector
from les_core.detectors.verdict import Verdict
from les_ui.figures.attacks import marked_histogram
from les_ui.figures.images import around_grey, heat
from les_ui.figures.words import needs
from les_ui.session import uploads, visitor
from les_ui.session.messages import escape_markdown
from les_ui.views.lab.chosen_image import ChosenImage
from les_ui.widgets.challenge_menu import tray_key
from les_ui.widgets.explorable import show_explorable
from les_ui.widgets.pictures import show_banner, show_bars, show_pictures
from les_ui.widgets.shell import PAGES
from les_ui.widgets.tables import download_link

if TYPE_CHECKING:
    from les_core.workflows.lab import AttackResult, Lab, Reading

PICTURE = "min(100%, 13.5rem)"
MAP, MAP_PIXELS = "4.4rem", 100
NOISE_NOTE = (
    "Fine noise that differs in each colour is flagged even when it is harmless: real attacks "
    "look just like it. “Not flagged” never means safe."
)

# They go when their result does, so those of an upload end with its visit.
_layer_maps: WeakKeyDictionary[AttackResult, list[list[np.ndarray]]] = WeakKeyDictionary()


def energy_words(verdict: Verdict) -> str:
    side = "above" if verdict.adversarial else "under"
    return f"Its energy, {verdict.energy:.3f}, is {side} the threshold of {verdict.threshold:.3f}."


def show_outcome(image: ChosenImage, lab: Lab, result: AttackResult, k: float) -> None:
    before, after, verdict = result.before, result.after, lab.verdict(result.after, k)
    label = (
        f"“{before.label}” became “{after.label}”."
        if result.label_changed
        else f"It is still “{before.label}”."
    )
    notes = [label, energy_words(verdict)]
    if not result.linf:
        notes.append("The attack gave up and returned the image unchanged.")
    elif (target := result.attack.target) not in (None, after.index):
        notes.append(f"It did not reach its target, “{after.classes[target or 0]}”.")
    if result.change_alone_fools:
        notes.append("Without any attack, the change gives another label too.")
    if lab.verdict(before, k).adversarial:
        notes.append(f"{_what_was_flagged(image, lab, k)}, so this verdict says little.")
    style = "" if not result.fooled else "good" if verdict.adversarial else "bad"
    show_banner(result.outcome(verdict.threshold).capitalize(), " ".join(notes), style)
    _show_doubt(verdict)


def _what_was_flagged(image: ChosenImage, lab: Lab, k: float) -> str:
    file, size = image.file, lab.classifier.size
    if lab.detector.refusal(*file.size) or file.verdict(lab.detector, k).adversarial:
        return "The original was already flagged"
    return f"Your picture passes as it is, but its {size}×{size} copy is flagged before any attack"


def show_images(result: AttackResult, gain: float) -> DeltaGenerator:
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


def show_histogram(detector: Detector, original: Verdict, attacked: float | None = None) -> None:
    natural = detector.by_size.at(side_of(original.scan.width, original.scan.height))
    show_explorable(
        marked_histogram(natural, original.threshold, original.energy, attacked), "marked"
    )


def show_layer_maps(detector: Detector, result: AttackResult) -> None:
    if not isinstance(detector, LesDetector):
        st.caption(
            escape_markdown(
                f"{detector.name} is a baseline ({needs(detector)}). It gives an image one "
                "score, shown here as its energy, and no map."
            )
        )
        return
    st.markdown("**Energy maps** of each layer: bright is loud")
    if result not in _layer_maps:
        _layer_maps[result] = _draw_layer_maps(detector, result)
    for name, maps in zip(("original", "attacked"), _layer_maps[result], strict=True):
        pictures = ((each, f"{name} {n}" if n == 1 else str(n)) for n, each in enumerate(maps, 1))
        show_pictures(pictures, f"min({MAP}, calc({100 // len(maps)}% - 0.6rem))")


def _draw_layer_maps(detector: LesDetector, result: AttackResult) -> list[list[np.ndarray]]:
    layers = [detector.network.maps(each.pixels) for each in (result.before, result.after)]
    tops = [np.percentile(same, 99) for same in zip(*layers, strict=True)]

    def thumbnail(values: np.ndarray, top: float) -> np.ndarray:
        step = max(1, len(values) // MAP_PIXELS)
        return heat(values[::step, ::step], 0, top)

    return [list(map(thumbnail, maps, tops, strict=False)) for maps in layers]


def show_given(preview: Image, verdict: Verdict, reading: Reading) -> None:
    seen = f"The classifier sees “{reading.label}”."
    show_banner(verdict.word.capitalize(), f"{seen} {energy_words(verdict)}")
    _show_doubt(verdict)
    picture, where, bars = st.columns(3)
    with picture:
        size = f"{verdict.scan.width}×{verdict.scan.height}"
        show_pictures(
            [(to_pixels(preview), f"As given: all {size} pixels are scored")], _fitting(preview)
        )
    with where:
        show_where(preview, verdict, "Energy")
    with bars:
        show_bars(reading.top(), "natural")


def show_where(preview: Image, verdict: Verdict, title: str, tallest: float = 15) -> None:
    box = verdict.region
    place = "Nothing is boxed, since it is not flagged."
    if box and verdict.is_local:
        place = f"The box marks {box.width}×{box.height} pixels at ({box.x}, {box.y})."
    elif box:
        place = "The whole frame is loud."
    caption = f"{title}: orange and yellow lie above the threshold. {place}"
    show_pictures([(to_pixels(heat_map(preview, verdict)), caption)], _fitting(preview, tallest))


def _fitting(picture: Image, tallest: float = 15) -> str:
    """The width at which it is at most so many rem high."""
    return f"min(100%, {max(4, tallest * picture.width / picture.height):.1f}rem)"


def _show_doubt(verdict: Verdict) -> None:
    if verdict.note:
        st.warning(escape_markdown(verdict.note))


def offer_result(result: AttackResult, image: ChosenImage) -> None:
    name = f"{PurePath(image.file.name).stem}-{result.attack.name}.png"
    download_link("Attacked PNG", lambda: to_png(result.after.pixels), name)
    if not (challenge := image.challenge) or not visitor.is_student():
        return
    if result.linf > challenge.rules.eps:
        st.warning(f"This would not count: the challenge allows ε = {challenge.rules.eps}.")
    elif (file := (name, to_png(result.after.pixels))) in (
        tray := uploads.tray_of(tray_key(challenge)).files
    ):
        label = f"Hand in what you have added ({len(tray)})"
        link = {"challenge": challenge.folder.name, "part": "attack"}
        st.page_link(PAGES["Challenge"], label=label, icon=":material/send:", query_params=link)
    else:
        key = f"gather-{hash(file)}"
        st.button("Add to my hand-in", key, on_click=tray.append, args=(file,), type="primary")
