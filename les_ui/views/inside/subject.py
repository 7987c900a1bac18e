"""The image, the detector and the attack that every view of the page looks into."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from les_core.attacks.catalogue import CATALOGUE, STRENGTHS, Attack
from les_core.detectors.les.detector import LesDetector
from les_core.detectors.library import DEFAULT_DETECTOR, PAPER_DETECTOR, detector_names, require_les
from les_ui.session import visitor
from les_ui.session.choices import choose, choose_button, current_k, is_presenting, last_choice
from les_ui.session.messages import escape_markdown
from les_ui.views.lab.attack_results import attacked
from les_ui.views.lab.chosen_image import ChosenImage, is_own_image, open_lab, select_image
from les_ui.widgets.model_menus import select_detector

if TYPE_CHECKING:
    from les_core.workflows.lab import AttackResult, Lab

ATTACKS = ["pgd", "fgsm", "mifgsm", "grey-pgd", "adaptive", "noise"]


@dataclass(frozen=True)
class Subject:
    image: ChosenImage
    lab: Lab
    attack: Attack
    k: float

    @property
    def detector(self) -> LesDetector:
        return require_les(self.lab.detector)

    def result(self, name: str | None = None) -> AttackResult:
        """Of the chosen attack, or of another at its ε."""
        attack = Attack.of(name, eps=self.attack.settings["eps"]) if name else self.attack
        return attacked(self.image, self.lab, attack, self.k)

    def show_source(self) -> None:
        classifier, detector = self.lab.classifier, self.lab.detector
        st.caption(
            escape_markdown(
                f"Attacked in white box through {classifier.name}, which knows "
                f"{len(classifier.classes):,} classes, and judged by {detector.name} at "
                f"K = {self.k:g}. {self.image.file.fitted(classifier).note}"
            )
        )


def select_subject(heading: DeltaGenerator, *, any_attack: bool) -> Subject | None:
    """Without `any_attack`, the attack is PGD. On a projector the menus fold into the heading."""
    if is_presenting():
        folded = heading.popover("Image and detector")
        pictures, menus = folded.container(), folded.container()
    else:
        pictures, menus = st.columns([1, 1.5], vertical_alignment="bottom")
    # The detector comes first: an upload is scored by the one that the address names.
    with menus, st.container(horizontal=True, vertical_alignment="bottom"):
        names = detector_names(visitor.workspace())
        default, slot = (
            (DEFAULT_DETECTOR, "lab-detector") if is_own_image() else (PAPER_DETECTOR, "")
        )
        # A baseline that was chosen on another page has no layers, and stays chosen there.
        if (last_choice(slot or "detector") or default) not in names:
            slot = "inside-detector"
        detector = select_detector(default, slot, names, width=290).name
        name = "pgd"
        if any_attack:
            name = choose(
                "Attack",
                "attack",
                ATTACKS,
                name,
                slot="inside-attack",
                format_func=lambda name: CATALOGUE[name].title,
            )
        strengths = {str(eps): str(eps) for eps in STRENGTHS}
        eps = choose_button("ε (in 1/255)", "eps", strengths, "8", slot="inside-eps")
    with pictures, st.container(horizontal=True, vertical_alignment="bottom"):
        image = select_image(with_challenges=False, example="cat")
    k = current_k()
    if image is None:
        st.info("Give an image above. It stays in this visit's memory, and is never saved.")
        return None
    lab = open_lab(image, {"detector": detector})
    size = lab.classifier.size
    if doubt := lab.detector.warning or lab.detector.size_note(size, size):
        st.warning(escape_markdown(doubt))
    return Subject(image, lab, Attack.of(name, eps=int(eps)), k)
