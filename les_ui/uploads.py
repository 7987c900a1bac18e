"""A visitor's uploads. Each is reduced to the models' sizes on arrival, and the file let go."""

import threading
import uuid
from dataclasses import dataclass, field
from typing import Any, Self

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from les_core.data.decode import MAX_BYTES as MAX_FILE_BYTES
from les_core.data.decode import Fitted, check_length, decode, fit
from les_core.detector.detector import Detector
from les_core.errors import LesError
from les_ui import loaders, private
from les_ui.shell import plain

MAX_FILES = 50
MAX_BYTES = 200_000_000

# A 120-megapixel image takes half a gigabyte until it is reduced.
_decoding = threading.Lock()


@dataclass
class Upload:
    name: str
    length: int
    reduced: dict[int, Fitted]
    purpose: str = ""
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    _energies: dict[tuple[str, int], float] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, content: bytes, purpose: str = "") -> Self:
        sizes = {detector.size for detector in loaders.readable_detectors()}
        with _decoding:
            image = decode(content, name)
            return cls(name, len(content), {size: fit(image, size) for size in sizes}, purpose)

    @property
    def size(self) -> tuple[int, int]:
        return next(iter(self.reduced.values())).original_size

    def fitted(self, size: int) -> Fitted:
        if size not in self.reduced:
            raise LesError(f"{self.name} was not kept at {size} pixels. Upload it again.")
        return self.reduced[size]

    def energy(self, detector: Detector) -> float:
        key = (detector.fingerprint, detector.size)
        if key not in self._energies:
            self._energies[key] = detector.energy(self.fitted(detector.size).pixels[None]).item()
        return self._energies[key]


def take(label: str, key: str, **settings: Any) -> list[tuple[str, bytes]]:
    """Files that have just arrived. The widget is then emptied, and the server's copies dropped."""
    round_key, arrived_key = f"round-{key}", f"arrived-{key}"
    widget_key = f"upload-{key}-{st.session_state.get(round_key, 0)}"

    def collect() -> None:
        files = st.session_state[widget_key] or []
        private.store()[arrived_key] = [(file.name, file.getvalue()) for file in files]
        st.session_state[round_key] = st.session_state.get(round_key, 0) + 1
        # Streamlit would keep them to the end of the visit, even those over the limit.
        context: Any = get_script_run_ctx()
        for file in files:
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)

    st.file_uploader(
        label, accept_multiple_files=True, key=widget_key, on_change=collect, **settings
    )
    # Taken off one by one by the caller, so that a click meanwhile loses none of them.
    arrived: list[tuple[str, bytes]] = private.store().setdefault(arrived_key, [])
    return arrived


def image_uploader(label: str, purpose: str = "") -> list[Upload]:
    """What the visitor holds for this purpose. Suspect images must never join a calibration."""
    held: list[Upload] = private.store().setdefault("uploads", [])
    limits = f"{MAX_FILES} files and {MAX_BYTES // 10**6} MB"
    hint = f"Up to {MAX_FILE_BYTES // 10**6} MB a file; {limits} in all."
    arrived = take(label, f"images{purpose}")
    st.caption(hint)
    while arrived:
        name, content = arrived.pop(0)
        try:
            check_length(len(content), name)
            if len(held) >= MAX_FILES or sum(u.length for u in held) + len(content) > MAX_BYTES:
                refused = len(arrived) + 1
                arrived.clear()
                raise LesError(
                    f"{refused} not added, from {name} on: you can hold {limits}. Remove your "
                    "uploads first."
                )
            held.append(Upload.of(name, content, purpose))
        except LesError as error:
            st.error(plain(error))
    if held:
        st.button(
            f"Remove my uploads ({len(held)})",
            on_click=private.store().clear,
            type="tertiary",
            icon=":material/delete:",
        )
    return [upload for upload in held if upload.purpose == purpose]
