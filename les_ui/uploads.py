"""A visitor's uploads. They live in the visit's own memory, and nowhere else."""

import threading
import uuid
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from les_core.data.decode import Fitted, UnreadableImage, decode, fit
from les_core.detector.detector import Detector
from les_ui.shell import plain

MAX_FILES = 50
MAX_BYTES = 200_000_000
USUAL_SIZES = (32, 224)

# A 120-megapixel image takes half a gigabyte until it is reduced.
_decoding = threading.Lock()


@dataclass
class Upload:
    name: str
    content: bytes
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    _fitted: dict[int, Fitted] = field(default_factory=dict)
    _energies: dict[tuple[str, int], float] = field(default_factory=dict)

    def energy(self, detector: Detector) -> float:
        key = (detector.fingerprint, detector.size)
        if key not in self._energies:
            self._energies[key] = detector.energy(self.fitted(detector.size).pixels[None]).item()
        return self._energies[key]

    def fitted(self, size: int = USUAL_SIZES[0]) -> Fitted:
        if size not in self._fitted:
            with _decoding:
                image = decode(self.content, self.name)
                self._fitted |= {each: fit(image, each) for each in {size, *USUAL_SIZES}}
                del image
        return self._fitted[size]


def tray() -> list[Upload]:
    return st.session_state.setdefault("uploads", [])  # type: ignore[no-any-return]


def take(label: str, key: str, **settings: Any) -> list[tuple[str, bytes]]:
    """Files that have just arrived. The widget is then emptied, and the server's copies dropped."""
    round_key, arrived_key = f"round-{key}", f"arrived-{key}"
    widget_key = f"upload-{key}-{st.session_state.get(round_key, 0)}"

    def collect() -> None:
        files = st.session_state[widget_key] or []
        st.session_state[arrived_key] = [(file.name, file.getvalue()) for file in files]
        st.session_state[round_key] = st.session_state.get(round_key, 0) + 1
        # Streamlit would keep them to the end of the visit, even those over the limit.
        if context := get_script_run_ctx():
            for file in files:
                context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[attr-defined]

    st.file_uploader(
        label, accept_multiple_files=True, key=widget_key, on_change=collect, **settings
    )
    return st.session_state.pop(arrived_key, [])  # type: ignore[no-any-return]


def image_uploader(label: str) -> list[Upload]:
    """Everything that the visitor holds, after adding what has just arrived."""
    held, problems = tray(), []
    arrived = take(
        label, "images", help=f"Up to {MAX_FILES} files and {MAX_BYTES // 10**6} MB in all."
    )
    for done, (name, content) in enumerate(arrived):
        if len(held) >= MAX_FILES or sum(len(u.content) for u in held) + len(content) > MAX_BYTES:
            problems.append(
                f"{len(arrived) - done} not added, from {name} on: you can hold {MAX_FILES} files "
                f"and {MAX_BYTES // 10**6} MB. Remove your uploads first."
            )
            break
        upload = Upload(name, content)
        try:
            upload.fitted()
            held.append(upload)
        except UnreadableImage as error:
            problems.append(str(error))
    for problem in problems:
        st.error(plain(problem))
    return held


def remove_button() -> None:
    def forget() -> None:
        for key in ("uploads", "results", "shown", "swept"):
            st.session_state.pop(key, None)

    if tray():
        st.button(
            f"Remove my uploads ({len(tray())})",
            on_click=forget,
            type="tertiary",
            icon=":material/delete:",
        )
