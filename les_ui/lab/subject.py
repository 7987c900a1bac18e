"""The image under study, and the models that look at it."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import streamlit as st
from PIL.Image import Image

from les_core.classifiers.library import PRETRAINED, classifier_names
from les_core.data.decode import Fitted, fit, from_pixels, read_image
from les_core.data.public import PUBLIC_SETS
from les_core.data.tiles import bundled_photos
from les_core.detector.library import default_detector, detector_names
from les_core.errors import DownloadError
from les_ui import loaders, private, uploads, work
from les_ui.choices import choose
from les_ui.shell import plain
from les_ui.uploads import Upload

if TYPE_CHECKING:
    from les_core.lab import Lab

EXAMPLE = "coffee"
AUTO = "auto"
BROWSED_IMAGES = 200
OFFLINE_CLASSIFIER = "cifar10-vgg"


@dataclass(frozen=True)
class Subject:
    key: str
    name: str
    source: Upload | Image
    detector: str | None = None  # the one that suits it, where its size does not tell

    @property
    def private(self) -> bool:
        return isinstance(self.source, Upload)

    @property
    def size(self) -> tuple[int, int]:
        return self.source.size

    def fitted(self, size: int) -> Fitted:
        if isinstance(self.source, Upload):
            return self.source.fitted(size)
        return fit(self.source, size)


def select_subject() -> Subject | None:
    at_hand = [name for name, entry in PUBLIC_SETS.items() if entry.at_hand]
    sources = ["Photos", "Upload", "Camera", *(["Data set"] if at_hand else [])]
    source = st.segmented_control(
        "Image",
        sources,
        default="Photos",
        required=True,
        key="source",
        label_visibility="collapsed",
        persist_state="session",
    )
    if source == "Upload":
        return _uploaded()
    if source == "Camera":
        private.store()  # so that the visit's end is noticed, and the picture dropped
        shot = st.camera_input("Take a picture", label_visibility="collapsed")
        if shot is None:
            st.caption("Browsers allow the camera only on localhost or over HTTPS.")
            return None
        return Subject(
            f"upload {shot.file_id}", "camera", Upload.of("The camera's picture", shot.getvalue())
        )
    if source == "Data set":
        left, right = st.columns([3, 2])
        data = left.selectbox("Data set", at_hand)
        part, _ = loaders.test_images(data, PUBLIC_SETS[data].size, BROWSED_IMAGES)
        row = right.number_input("Test image", 1, len(part), 1) - 1
        return Subject(f"{data} {row}", f"{data}-{row + 1}", from_pixels(part.images[row]), data)
    names = [path.stem for path in bundled_photos()]
    name = st.selectbox(
        "Photo",
        names,
        names.index(EXAMPLE),
        key="photo",
        label_visibility="collapsed",
        persist_state="session",
    )
    return bundled_subject(name)


@lru_cache(maxsize=32)
def bundled_subject(name: str = EXAMPLE) -> Subject:
    path = next(path for path in bundled_photos() if path.stem == name)
    return Subject(f"photo {name}", name, read_image(path))


def _uploaded() -> Subject | None:
    held = {upload.key: upload for upload in reversed(uploads.image_uploader("Your images"))}
    if not held:
        return None
    key = next(iter(held))
    if len(held) > 1:
        key = st.selectbox("Which one", list(held), format_func=lambda key: held[key].name)
    return Subject(f"upload {key}", held[key].name, held[key])


def select_detector() -> str | None:
    names = [AUTO, *detector_names()]
    chosen = choose("Detector", "detector", names, AUTO, slot="lab-detector", format_func=_title)
    return None if chosen == AUTO else chosen


def select_models() -> dict[str, str | None]:
    names = [AUTO, *classifier_names()]
    left, right = st.columns(2)
    with left:
        classifier = choose(
            "Classifier",
            "classifier",
            names,
            AUTO,
            format_func=_title,
            help="The model that is protected.",
        )
    with right:
        detector = select_detector()
    attacker = choose(
        "Attacker's model",
        "attacker",
        names,
        AUTO,
        format_func=lambda name: "the classifier (white box)" if name == AUTO else _title(name),
        help="With another model than the classifier, the attack is a black-box one.",
    )
    return {
        "classifier": None if classifier == AUTO else classifier,
        "attacker": None if attacker == AUTO else attacker,
        "detector": detector,
    }


def open_lab(subject: Subject, models: dict[str, str | None]) -> "Lab":
    """Without the network, the bundled CIFAR-10 models serve instead."""
    if work.was_cancelled():
        # Some views start work as soon as they are drawn, so stop once.
        st.info("Cancelled.")
        st.button("Go on")
        st.stop()
    if not any(models.values()):
        models = {"detector": subject.detector}
    with st.spinner("Loading the models…"):
        from les_core.lab import Lab

    wanted = (default_detector(subject.size), *models.values())
    unreachable = st.session_state.setdefault("unreachable", set())
    if wanted not in unreachable:
        try:
            with work.waiting() as progress:
                return Lab.for_image(subject.size, **models, progress=progress)
        except DownloadError:
            unreachable.add(wanted)
    st.caption(
        plain(
            "The ImageNet model is not on this machine and could not be downloaded, so the bundled "
            "CIFAR-10 classifier serves, at 32 pixels and with ten classes. With a connection, "
            "reload the page or run: les prefetch"
        )
    )
    return Lab.for_image(subject.size, classifier=OFFLINE_CLASSIFIER)


def _title(name: str) -> str:
    return "by size" if name == AUTO else PRETRAINED[name].title if name in PRETRAINED else name
