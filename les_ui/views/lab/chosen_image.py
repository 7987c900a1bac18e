"""The image under study, and the models that look at it."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Self

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from les_core.attacks.catalogue import EPS
from les_core.base.controls import Control
from les_core.base.errors import DownloadError
from les_core.classifiers.library import default_roles
from les_core.classroom.challenges.challenge import Challenge
from les_core.data.decode import decode, to_png
from les_core.data.public import PUBLIC_SETS
from les_core.data.tiles import bundled_photos
from les_core.detectors.detector import Detector
from les_core.detectors.heat_map import reduced
from les_core.detectors.library import DEFAULT_DETECTOR, all_detectors
from les_ui.session import loaders, uploads, visitor, work
from les_ui.session.choices import k_slider, recall
from les_ui.session.messages import escape_markdown
from les_ui.session.uploads import PREVIEW, Upload
from les_ui.widgets import model_menus
from les_ui.widgets.attack_controls import control_widget
from les_ui.widgets.challenge_menu import select_challenge

if TYPE_CHECKING:
    from les_core.workflows.lab import Lab

EXAMPLE = "coffee"
LOADING = "Loading the classifier to attack. The first time, this takes a few seconds…"
BROWSED_IMAGES = 200
OFFLINE_CLASSIFIER = "cifar10-vgg"


@dataclass(frozen=True)
class ChosenImage:
    key: str
    file: Upload
    is_upload: bool = False
    data: str | None = None  # the data set that it is from, whose classifier suits it
    challenge: Challenge | None = None  # which then decides the models and K

    @classmethod
    def public(cls, key: str, name: str, content: bytes, data: str | None = None) -> Self:
        image = decode(content, name)
        return cls(key, Upload(name, content, image.size, reduced(image, PREVIEW)), data=data)

    @classmethod
    def own(cls, upload: Upload) -> Self:
        return cls(f"upload {upload.key}", upload, is_upload=True)


def select_image(*, with_challenges: bool = True, example: str = EXAMPLE) -> ChosenImage | None:
    at_hand = [name for name, entry in PUBLIC_SETS.items() if entry.at_hand(visitor.workspace())]
    sources = ["Photos", "Upload", "Camera", *(["Data set"] if at_hand else [])]
    every = Challenge.all(visitor.workspace()) if visitor.serving().shared else []
    if with_challenges and (challenges := [e for e in every if "attack" in e.rules.parts]):
        sources.append("Challenge")
    if st.session_state.get("source") not in sources:
        st.session_state.source = sources[0]
    source = st.segmented_control(
        "Image",
        sources,
        required=True,
        key="source",
        label_visibility="collapsed",
        persist_state="session",
    )
    if source == "Upload":
        return _uploaded()
    if source == "Camera":
        return _photographed()
    if source == "Challenge":
        return _from_challenge(challenges)
    if source == "Data set":
        left, right = st.columns([3, 2])
        data = left.selectbox("Data set", at_hand, key="browsed", persist_state="session")
        part, _ = loaders.test_images(data, PUBLIC_SETS[data].size, BROWSED_IMAGES)
        row = right.number_input("Test image", 1, len(part), key="row", persist_state="session")
        return ChosenImage.public(
            f"{data} {row}", f"{data}-{row}", to_png(part.images[row - 1]), data
        )
    names = [path.stem for path in bundled_photos()]
    name = st.selectbox(
        "Photo",
        names,
        names.index(example),
        key=f"photo-{example}",
        label_visibility="collapsed",
        persist_state="session",
    )
    return bundled_image(name)


@lru_cache(maxsize=32)
def bundled_image(name: str = EXAMPLE) -> ChosenImage:
    path = next(path for path in bundled_photos() if path.stem == name)
    return ChosenImage.public(f"photo {name}", name, path.read_bytes())


def _from_challenge(challenges: list[Challenge]) -> ChosenImage | None:
    left, right = st.columns([3, 2])
    if not (challenge := select_challenge(left, challenges)):
        return None
    key, targets = f"challenge {challenge.folder.name}", challenge.arrays()["targets"]
    row = right.number_input(
        "Image", 1, len(targets), key=key, label_visibility="collapsed", persist_state="session"
    )
    image = ChosenImage.public(f"{key} {row}", f"{row:02}", to_png(targets[row - 1]))
    return replace(image, challenge=challenge)


def _uploaded() -> ChosenImage | None:
    tray = uploads.image_uploader("Your images", chosen_detector())
    uploads.show_refused(tray)
    held = {upload.key: upload for upload in reversed(tray.uploads)}
    if not held:
        return None
    newest = next(iter(held))
    if len(held) == 1:
        return ChosenImage.own(held[newest])
    # Its key changes with each upload, so that the newest one is then chosen.
    key = st.selectbox(
        "Which one",
        list(held),
        format_func=lambda key: held[key].name,
        key=f"which-{newest}",
        persist_state="session",
    )
    return ChosenImage.own(held[key])


def _photographed() -> ChosenImage | None:
    """The widget forgets its picture once it is out of sight, so a tray keeps it."""
    tray, detector = uploads.tray_of("camera"), chosen_detector()

    def keep() -> None:
        shot = st.session_state.camera
        found = (
            list(uploads.uploads_in("camera", shot.getvalue(), detector))
            if isinstance(shot, UploadedFile)
            else []
        )
        tray.uploads = [each for each in found if isinstance(each, Upload)]
        tray.refused = [each for each in found if not isinstance(each, Upload)]

    st.camera_input("Take a picture", label_visibility="collapsed", key="camera", on_change=keep)
    st.caption("Browsers allow the camera only on localhost or over HTTPS.")
    uploads.show_refused(tray)
    return ChosenImage.own(tray.uploads[0]) if tray.uploads else None


def chosen_detector() -> Detector:
    """For uploads, which are scored before the menu is drawn."""
    names = list(all_detectors(visitor.workspace()))
    return loaders.any_detector(recall("detector", names, DEFAULT_DETECTOR, "lab-detector"))


def select_detector() -> Detector:
    return model_menus.select_detector(DEFAULT_DETECTOR, "lab-detector")


def is_own_image() -> bool:
    return st.session_state.get("source") in ("Upload", "Camera")


def select_k(image: ChosenImage | None) -> float:
    return image.challenge.rules.k if image and image.challenge else k_slider()


def select_eps(image: ChosenImage | None, key: str, control: Control = EPS, **look: bool) -> float:
    """A challenge's images start at the most that it allows."""
    if image and image.challenge:
        key += image.challenge.folder.name
        control = control.at(image.challenge.rules.eps)
    return control_widget(control, key, **look)


def select_models(image: ChosenImage | None) -> dict[str, str | None]:
    if image and (challenge := image.challenge):
        header, rules = challenge.header, challenge.rules
        st.caption(
            escape_markdown(
                f"The challenge's own {header.classifier} and {header.detector} judge it, at its "
                f"threshold (K = {rules.k:g}). It allows ε = {rules.eps}."
            )
        )
        return {}
    detector, (left, right) = select_detector().name, st.columns(2)
    with left:
        classifier = model_menus.choose_model(
            "Classifier", "classifier", "by size", "The model that is protected."
        )
    with right:
        attacker = model_menus.choose_model(
            "Attacker's model",
            "attacker",
            "white box",
            "In white box it is the classifier itself. Any other model makes a black-box attack.",
        )
    return {"classifier": classifier, "attacker": attacker, "detector": detector}


def open_lab(image: ChosenImage, models: dict[str, str | None]) -> Lab:
    """Without the network, the bundled CIFAR-10 models serve instead."""
    work.stop_if_cancelled()
    if image.challenge:
        with st.spinner(LOADING):
            from les_core.classroom.challenges.marking import challenge_lab

            return challenge_lab(image.challenge)
    reads = loaders.any_detector(models.get("detector") or DEFAULT_DETECTOR).reads
    if image.data and not (reads or models.get("classifier") or models.get("attacker")):
        models = models | {"classifier": default_roles(image.data).classifier}
    with st.spinner(LOADING):
        from les_core.workflows.lab import Lab

    wanted = (image.file.size, *models.values())
    unreachable = st.session_state.setdefault("unreachable", set())
    if wanted not in unreachable:
        try:
            with st.spinner(LOADING), work.waiting() as progress:
                return Lab.for_image(
                    image.file.size, **models, progress=progress, workspace=visitor.workspace()
                )
        except DownloadError:
            unreachable.add(wanted)
    st.caption(
        escape_markdown(
            "The ImageNet model is not on this machine and could not be downloaded, so the bundled "
            "CIFAR-10 classifier serves, at 32 pixels and with ten classes. With a connection, "
            "reload the page or run: les prefetch"
        )
    )
    return Lab.for_image(
        image.file.size,
        classifier=OFFLINE_CLASSIFIER,
        detector=models.get("detector"),
        workspace=visitor.workspace(),
    )
