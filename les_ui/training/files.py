"""Handing a detector in, bringing one along, and deleting one."""

import re
import tempfile
from pathlib import Path

import streamlit as st

from les_core.classroom import room
from les_core.detector.detector import Detector
from les_core.detector.library import free_name, save_as, saved_path
from les_core.errors import LesError
from les_core.jobs.runs import Run
from les_ui import loaders, uploads, visitor, work
from les_ui.choices import current_k, remember
from les_ui.report import build_report
from les_ui.shell import showing_errors

MAX_IMPORT_MB = 30


def show_files(name: str) -> None:
    if saved_path(name).exists():
        detector, k = loaders.detector(name), current_k()
        evaluation = loaders.evaluation(detector)
        downloads = {
            "Report": (lambda: build_report(detector, evaluation, k), "html"),
            "Detector file": (detector.to_bytes, "safetensors"),
        }
        for label, (content, extension) in downloads.items():
            st.download_button(
                label, content, f"{name}.{extension}", icon=":material/download:", on_click="ignore"
            )


def delete_button(name: str) -> None:
    with st.popover("Delete"):
        if st.button("Delete it for good", icon=":material/delete:"):
            run = Run.named(name)
            for job in run.jobs:
                work.dispatcher.cancel(job)
            run.delete()
            st.rerun()


def import_form() -> None:
    files = uploads.take(
        "A detector file from another copy of LES Lab", "detector", max_upload_size=MAX_IMPORT_MB
    )
    while files:
        with showing_errors():
            remember("run", _import(*files.pop(0)))


def _import(filename: str, content: bytes) -> str:
    visitor.check_space(adding_detector=True)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload")
        path.write_bytes(content)
        try:
            detector = Detector.read(path)
        except LesError as error:
            raise LesError(str(error).replace(str(path), filename)) from error
    if visitor.is_student():
        room.check_recipe(detector.recipe)
    name = free_name(re.sub(r"[^\w-]+", " ", Path(filename).stem)[:44].strip(" -") or "imported")
    save_as(detector, name)
    return name
