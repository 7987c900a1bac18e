"""Scoring many uploads, and taking a threshold from them."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from les_core.detector.detector import MIN_CALIBRATION_IMAGES, Detector
from les_core.detector.library import default_detector, save_as
from les_core.errors import LesError
from les_core.evaluation.uncertainty import describe_uncertainty, false_alarm_range
from les_ui import loaders, uploads, visitor
from les_ui.choices import k_slider, remember
from les_ui.figures.base import axis, layout, line, rule, show
from les_ui.figures.colours import SERIES
from les_ui.figures.energies import histogram
from les_ui.lab.subject import select_detector
from les_ui.pictures import data_address
from les_ui.shell import plain, showing_errors
from les_ui.tables import csv_button, show_table
from les_ui.uploads import Upload


def _controls(label: str, purpose: str = "") -> tuple[list[Upload], str | None, float]:
    held = uploads.image_uploader(label, purpose)
    return held, select_detector(), k_slider()


def _detector_for(upload: Upload, name: str | None) -> Detector:
    return loaders.detector(name or default_detector(upload.size))


def check_mode() -> None:
    controls, view = st.columns([1, 2.6], gap="large")
    with controls:
        held, name, k = _controls("Images to check")
    with view, showing_errors():
        if not held:
            st.info("Drop images on the left. Each is scored as it is, without any attack.")
            return
        table = pd.DataFrame(_checked(upload, _detector_for(upload, name), k) for upload in held)
        if name and (warning := loaders.detector(name).warning):
            st.warning(warning)
        st.markdown(
            f"**{(table['verdict'] == 'flagged').sum()} of {len(table)} flagged.** At K = {k:g}, "
            f"about {100 - k:g}% of clean images are. Resizing weakens any perturbation. Click a "
            "heading to sort."
        )
        digits = st.column_config.NumberColumn(format="%.4f")
        columns = {"image": st.column_config.ImageColumn(), "energy": digits, "threshold": digits}
        show_table(
            table, column_config=columns, row_height=48, height=min(500, 40 + 48 * len(table))
        )
        csv_button("CSV", table.drop(columns="image"), "checked.csv")


def _checked(upload: Upload, detector: Detector, k: float) -> dict[str, object]:
    fitted, threshold = upload.fitted(detector.size), detector.threshold(k)
    energy = upload.energy(detector)
    step = max(1, detector.size // 56)
    return {
        "image": data_address(fitted.pixels[:, ::step, ::step]),
        "file": upload.name,
        "verdict": "flagged" if energy > threshold else "not flagged",
        "energy": energy,
        "threshold": threshold,
        "detector": detector.name,
        "note": fitted.note,
    }


def calibrate_mode() -> None:
    controls, view = st.columns([1, 2.6], gap="large")
    with controls:
        held, name, k = _controls("Clean images like those you will check", "calibration")
    with view, showing_errors():
        st.markdown(
            "A threshold holds only for images like those that it was taken from. Give at least "
            f"{MIN_CALIBRATION_IMAGES} clean ones of your own; `les calibrate` takes a whole "
            "folder."
        )
        left, right = st.columns(2)
        with right:
            show(_uncertainty_figure(k, len(held)), "uncertainty")
        if not held:
            return
        if not name and len({default_detector(upload.size) for upload in held}) > 1:
            raise LesError(
                "These are both 32-pixel images and photos. Choose a detector, or give one kind."
            )
        old = _detector_for(held[0], name)
        images = np.unique(np.stack([upload.fitted(old.size).pixels for upload in held]), axis=0)
        new = old.recalibrated(images, "your uploads")
        with left:
            rules = [
                rule(old.threshold(k), "old", label_left=True),
                rule(new.threshold(k), "<br>new", SERIES[1], dash="solid", label_left=True),
            ]
            show(
                histogram(
                    new.calibration,
                    None,
                    height=280,
                    title="Your images, and both thresholds",
                    legend=False,
                    rules=rules,
                    bins=25,
                ),
                "own",
            )
        st.warning(describe_uncertainty(len(images), k))
        with (
            st.form("save", border=False),
            st.container(horizontal=True, vertical_alignment="bottom"),
        ):
            wanted = st.text_input("Name", f"{old.name[:38]} own images", max_chars=50).strip()
            saving = st.form_submit_button("Save the detector", type="primary")
        st.caption("It keeps one energy for each image, and no pixels.")
        if saving:
            visitor.check_space(adding_detector=True)
            save_as(new, wanted)
            remember("lab-detector", wanted)
            st.toast(plain(f"Saved, and selected: {wanted}"))
            st.rerun()


def _uncertainty_figure(k: float, held: int) -> go.Figure:
    counts = np.geomspace(MIN_CALIBRATION_IMAGES, 2000, 30).round().astype(int)
    low, high = np.array([false_alarm_range(count, k) for count in counts]).T
    return go.Figure(
        [
            line(counts, low, "low", SERIES[1]),
            line(counts, high, "high", SERIES[1], fill="tonexty"),
        ],
        layout(
            280,
            title="Where the true false-alarm rate may lie (95%)",
            xaxis=axis("calibration images", type="log", tickvals=[20, 50, 200, 1000]),
            yaxis=axis(tickformat=".0%", rangemode="tozero"),
            shapes=[rule(held, "yours")] if held >= MIN_CALIBRATION_IMAGES else [],
        ),
    )
