"""Taking a threshold from uploads."""

from dataclasses import replace

import numpy as np
import streamlit as st

from les_core.data.origin import Origin
from les_core.detectors.calibration import MIN_CALIBRATION_IMAGES
from les_core.detectors.library import save_as
from les_core.evaluation.uncertainty import describe_uncertainty, false_alarm_range
from les_ui.figures.colours import NEUTRAL, SERIES
from les_ui.figures.energies import histogram
from les_ui.figures.sketch import Axis, Sketch
from les_ui.session import uploads, visitor
from les_ui.session.choices import k_slider, remember
from les_ui.session.messages import escape_markdown, showing_errors
from les_ui.views.lab.chosen_image import chosen_detector, select_detector
from les_ui.widgets.explorable import show_explorable


def calibrate_mode() -> None:
    controls, view = st.columns([1, 2.6], gap="large")
    with controls:
        tray = uploads.clean_uploader("Clean images like those you will check", chosen_detector())
        uploads.show_refused(tray)
        old, k = select_detector(), k_slider()
    with view, showing_errors():
        st.markdown(
            "A threshold holds only for images like those that it was taken from. Give at least "
            f"{MIN_CALIBRATION_IMAGES} clean ones of your own; `les calibrate` takes a whole "
            "folder."
        )
        sample = tray.samples.get(old.energy_key)
        count = len(sample.energies) if sample else 0
        left, right = st.columns(2)
        with right:
            show_explorable(_uncertainty_chart(k, count), "uncertainty")
        if not sample:
            if tray.samples:
                left.info(
                    escape_markdown(
                        f"Only energies are kept, so give the images again for {old.name}."
                    )
                )
            return
        new = replace(sample, detector=old).calibrated(Origin(kind="uploads"))
        with left:
            rules = [
                (old.at_size(new.size).threshold(k), "old", NEUTRAL),
                (new.threshold(k), "new", SERIES[1]),
            ]
            show_explorable(
                histogram([new.calibration], "Your images, and both thresholds", rules), "own"
            )
        st.warning(describe_uncertainty(count, k))
        with (
            st.form("save", border=False),
            st.container(horizontal=True, vertical_alignment="bottom"),
        ):
            wanted = st.text_input("Name", f"{old.name[:38]} own images", max_chars=50).strip()
            saving = st.form_submit_button("Save the detector", type="primary")
        st.caption("It keeps one energy for each image, and no pixels.")
        if saving:
            visitor.check_space(adding_detector=True)
            save_as(visitor.workspace(), new, wanted)
            remember("lab-detector", wanted)
            st.toast(escape_markdown(f"Saved, and selected: {wanted}"))
            st.rerun()


def _uncertainty_chart(k: float, held: int) -> str:
    counts = np.geomspace(MIN_CALIBRATION_IMAGES, 2000, 30).round().astype(int)
    low, high = np.array([false_alarm_range(count, k) for count in counts]).T
    sketch = Sketch(
        Axis.of("calibration images", (20, 50, 200, 2000), log=True),
        Axis.linear("Where the true false-alarm rate may lie (95%)", 0, high.max(), "{:.0%}"),
    )
    band = sketch.curve([*counts, *counts[::-1]], [*low, *high[::-1]], SERIES[1], filled=True)
    return sketch.chart(band, sketch.upright(held, "yours") if held >= counts[0] else "")
