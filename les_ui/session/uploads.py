"""A visitor's uploads. They are scored whole as they arrive, and stay in the visit's memory."""

import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import streamlit as st
from PIL.Image import Image
from streamlit.runtime.uploaded_file_manager import UploadedFile

from les_core.base.progress import Progress, silent
from les_core.classroom import decoding
from les_core.data.decode import MAX_BYTES as MAX_FILE_BYTES
from les_core.data.decode import Fitted, Framing, UnreadableImage, to_pixels, to_png
from les_core.data.pictures import Picture, Pictures, pictures_in
from les_core.detectors.baselines.baseline import Baseline
from les_core.detectors.detector import Detector
from les_core.detectors.heat_map import reduced
from les_core.detectors.library import DEFAULT_DETECTOR
from les_core.detectors.scored import ScoredSet
from les_core.detectors.verdict import Scan, Verdict
from les_core.workflows.screening import Scanned, scan_each
from les_ui.figures.images import data_address
from les_ui.session import downloads, internals, loaders, visitor
from les_ui.session.messages import escape_markdown

if TYPE_CHECKING:
    from les_core.classifiers.classifier import Classifier

MAX_FILES = 50
MAX_BYTES = 200_000_000
MAX_CLEAN_IMAGES = 1000
PREVIEW, THUMBNAIL = 480, 56

File = tuple[str, bytes]


@dataclass
class Upload:
    """It keeps the file, not the pixels, and decodes it again for another detector or model."""

    name: str
    content: bytes
    size: tuple[int, int]
    preview: Image
    note: str = ""
    scans: dict[str, Scan] = field(default_factory=dict)  # by the detector's energy key
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    _fitted: dict[tuple[int, Framing], Fitted] = field(default_factory=dict)

    @cached_property
    def thumbnail(self) -> str:
        return data_address(to_pixels(reduced(self.preview, THUMBNAIL)))

    def verdict(self, detector: Detector, k: float) -> Verdict:
        if detector.energy_key not in self.scans:
            with decoding.turn():
                (self.scans[detector.energy_key],) = detector.scan([self._image()])
        return detector.verdict(self.scans[detector.energy_key], k, self.note)

    def fitted(self, classifier: Classifier) -> Fitted:
        if (key := (classifier.size, classifier.framing)) not in self._fitted:
            with decoding.turn():
                self._fitted[key] = classifier.fit(self._image())
        return self._fitted[key]

    def _image(self) -> Image:
        picture = next(pictures_in(self.content, self.name))
        assert isinstance(picture, Picture)
        return picture.image


def uploads_in(name: str, content: bytes, detector: Detector) -> Iterator[Upload | UnreadableImage]:
    """A baseline may refuse a picture that can still be attacked at its size."""
    judge = loaders.detector(DEFAULT_DETECTOR) if isinstance(detector, Baseline) else detector

    def kept(result: Scanned) -> Upload | UnreadableImage:
        if isinstance(result, UnreadableImage):
            return result
        (picture, scan), image = result, result[0].image
        own, scans = picture.content or to_png(to_pixels(image)), {judge.energy_key: scan}
        upload = Upload(picture.name, own, image.size, reduced(image, PREVIEW), picture.note, scans)
        image.close()  # It may be large, and others' turns come first.
        return upload

    return decoding.in_turn(map(kept, scan_each(pictures_in(content, name), judge)))


@dataclass
class Tray:
    """What one uploader has taken. Files that it refused stay named until the tray is emptied."""

    uploads: list[Upload] = field(default_factory=list)
    files: list[File] = field(default_factory=list)
    samples: dict[str, ScoredSet[Detector]] = field(default_factory=dict)  # by energy key
    refused: list[UnreadableImage] = field(default_factory=list)
    # A click starts the page again while the last drawing may still be reading.
    reading: threading.Lock = field(default_factory=threading.Lock)


def take(label: str, key: str, **settings: Any) -> list[File]:
    """Files that have arrived. The widget is then emptied, and the server's copies dropped."""
    round_key = f"round-{key}"
    widget_key = f"upload-{key}-{st.session_state.get(round_key, 0)}"
    # Taken off one by one by the caller, so that a click meanwhile loses none of them.
    arrived: list[tuple[str, bytes]] = visitor.memory().setdefault(f"arrived-{key}", [])
    taken: set[str] = visitor.memory().setdefault("taken", set())

    def collect() -> None:
        # A click during the reading makes the browser report the same files again.
        reported = st.session_state.get(widget_key) or []
        files = [f for f in reported if isinstance(f, UploadedFile) and f.file_id not in taken]
        taken.update(file.file_id for file in files)
        arrived.extend((file.name, file.getvalue()) for file in files)
        for file in files:
            internals.drop_upload(file.file_id)
        if files:
            st.session_state[round_key] = st.session_state.get(round_key, 0) + 1

    st.file_uploader(
        label, accept_multiple_files=True, key=widget_key, on_change=collect, **settings
    )
    return arrived


def image_uploader(label: str, detector: Detector) -> Tray:
    """Images to attack or check."""
    limits = f"{MAX_FILES} images and {MAX_BYTES // 10**6} MB"

    def add(tray: Tray, name: str, content: bytes) -> None:
        full = f"not added: you can hold {limits}. Remove your uploads first."
        if len(tray.uploads) >= MAX_FILES:
            tray.refused.append(UnreadableImage(name, full))
            return
        for upload in uploads_in(name, content, detector):
            if isinstance(upload, UnreadableImage):
                tray.refused.append(upload)
                continue
            held = [*tray.uploads, upload]
            if len(held) > MAX_FILES or sum(len(each.content) for each in held) > MAX_BYTES:
                rest = "" if upload.name == name else " and those after it"
                tray.refused.append(UnreadableImage(upload.name + rest, full))
                return
            tray.uploads.append(upload)

    return _uploader(label, "images", f"{limits}; {MAX_FILE_BYTES // 10**6} MB a file", add)


def clean_uploader(label: str, detector: Detector) -> Tray:
    """Images to calibrate on. They have a tray of their own: suspect ones must never join them."""

    def add(tray: Tray, name: str, content: bytes) -> None:
        fresh = ScoredSet(detector, is_for_threshold=True, refused=tray.refused)
        score(
            tray.samples.setdefault(detector.energy_key, fresh), [(name, content)], MAX_CLEAN_IMAGES
        )

    return _uploader(label, "clean", f"{MAX_CLEAN_IMAGES:,} images", add)


def file_uploader(label: str, key: str, most_bytes: int) -> Tray:
    """It keeps files as they are. Several may have one name."""

    def add(tray: Tray, name: str, content: bytes) -> None:
        if sum(len(held) for _, held in tray.files) + len(content) > most_bytes:
            full = f"not added, since {most_bytes // 10**6} MB are the most."
            tray.refused.append(UnreadableImage(name, full))
        elif (name, content) not in tray.files:
            tray.files.append((name, content))
            tray.samples = {}

    tray = _uploader(label, key, f"{most_bytes // 10**6} MB", add)
    show_refused(tray)
    return tray


def score(
    scored: ScoredSet[Detector], files: Sequence[File], most: int, progress: Progress = silent
) -> ScoredSet[Detector]:
    def pictures() -> Pictures:
        for done, (name, content) in enumerate(files):
            for picture in pictures_in(content, name):
                if len(scored.ids) >= most:
                    yield UnreadableImage(picture.name, f"not added: {most:,} are the most.")
                    return
                progress(f"Scoring: {len(scored.ids):,} images", done, len(files))
                yield picture

    for _ in decoding.in_turn(scored.adding(pictures())):
        pass
    return scored


def tray_of(key: str) -> Tray:
    tray: Tray = visitor.memory().setdefault(key, Tray())
    return tray


def _uploader(label: str, key: str, limits: str, add: Callable[[Tray, str, bytes], None]) -> Tray:
    tray, arrived = tray_of(key), take(label, key)
    st.caption(f"Up to {limits}.")
    bar, total = st.empty(), len(arrived)
    while True:
        with tray.reading:
            if not arrived:
                break
            add(tray, *arrived.pop(0))
        bar.progress(max(0, 1 - len(arrived) / max(1, total)), "Scoring")
    bar.empty()
    count = len(tray.files or tray.uploads) or sum(len(each.ids) for each in tray.samples.values())
    if count or tray.refused:
        st.button(
            f"Remove my uploads ({count})",
            key=f"remove-{key}",
            on_click=empty,
            args=(key,),
            type="tertiary",
            icon=":material/delete:",
        )
    return tray


def empty(key: str) -> None:
    """With the results that were made from them."""
    visitor.memory().pop(key, None)
    if key == "images":
        visitor.memory().pop("attacks", None)
        visitor.memory().pop(downloads.PAGE, None)


def show_refused(tray: Tray, most: int = 5) -> None:
    lines = [escape_markdown(error) for error in tray.refused[-most:]]
    if len(tray.refused) > most:
        lines.insert(0, f"{len(tray.refused):,} files were not used. The last ones:")
    if lines:
        st.error("  \n".join(lines))
