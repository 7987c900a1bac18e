"""Handing a detector in, bringing one along, and deleting one."""

import re
from pathlib import Path

import streamlit as st

from les_core.base.storage import read_as_file
from les_core.classroom import room
from les_core.detectors.les.detector import LesDetector
from les_core.detectors.library import free_name, save_as
from les_core.jobs.runs import Run
from les_ui.figures.report import build_report
from les_ui.session import loaders, uploads, visitor
from les_ui.session.choices import current_k, remember
from les_ui.session.messages import showing_errors
from les_ui.views.training import actions
from les_ui.widgets.tables import download_link

MAX_IMPORT_MB = 30


def show_files(run: Run) -> None:
    if not run.saved:
        return
    detector, k = loaders.detector(run.name), current_k()
    evaluation = loaders.evaluation(detector)
    is_earlier = run.planned and not run.has_trained(detector)
    mark = " (earlier detector)" if is_earlier else ""
    stem = run.name + mark
    download_link(f"Report{mark}", lambda: build_report(detector, evaluation, k), f"{stem}.html")
    download_link(f"Detector file{mark}", detector.to_bytes, f"{stem}.safetensors")
    if is_earlier:
        st.caption(
            "These files, and the other pages, still have the detector from before the redo. It "
            "is replaced when the stages above are finished."
        )


def delete_button(run: Run) -> None:
    # Its key closes it with the run, or a double click would reach the next run's button.
    with st.popover("Delete", key=f"delete-{run.stamp}"):
        if actions.run_button(run, f"Delete “{run.name}” for good", icon=":material/delete:"):
            actions.delete(run)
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
    detector = read_as_file(filename, content, LesDetector.read)
    if visitor.is_student():
        room.check_finished(detector)
    name = free_name(
        visitor.workspace(),
        re.sub(r"[^\w-]+", " ", Path(filename).stem)[:44].strip(" -") or "imported",
    )
    save_as(visitor.workspace(), detector, name)
    return name
