"""Scoring many uploads."""

from dataclasses import asdict

import pandas as pd
import streamlit as st

from les_core.data.decode import UnreadableImage
from les_core.detectors.detector import Detector
from les_core.detectors.verdict import Verdict
from les_ui.session import uploads
from les_ui.session.choices import k_slider
from les_ui.session.messages import escape_markdown, showing_errors
from les_ui.session.uploads import Tray
from les_ui.views.lab.chosen_image import chosen_detector, select_detector
from les_ui.views.lab.result_view import NOISE_NOTE, show_where
from les_ui.widgets.tables import show_table, table_downloads

DIGITS = st.column_config.NumberColumn(format="%.3f")
COLUMNS = {"image": st.column_config.ImageColumn(width=50), "energy": DIGITS, "threshold": DIGITS}
SHOWN = ["image", "file", "verdict", "energy", "threshold", "note"]
WHOLE_NUMBERS = ["width", "height", "region_x", "region_y", "region_width", "region_height"]


def check_mode() -> None:
    controls, view = st.columns([1, 2.6], gap="large")
    with controls:
        tray = uploads.image_uploader("Images to check", chosen_detector())
        detector, k = select_detector(), k_slider()
    with view, showing_errors():
        tray = _judgeable(tray, detector)
        held = tray.uploads
        if not (held or tray.refused):
            st.info("Drop images on the left. Each is scored whole and as it is, at any size.")
            return
        verdicts = [upload.verdict(detector, k) for upload in held]
        table = _table(tray, verdicts)
        flagged = [row for row, verdict in enumerate(verdicts) if verdict.adversarial]
        unjudged = f", and {len(tray.refused)} with no verdict" if tray.refused else ""
        st.markdown(
            f"**{len(flagged)} of {len(held)} flagged{unjudged}.** At K = {k:g}, about "
            f"{100 - k:g}% of clean images are flagged. Tick a row to see where its energy lies."
        )
        if doubt := next((verdict.note for verdict in verdicts if verdict.note), None):
            st.warning(
                escape_markdown(f"Not every verdict is sure; see the notes. The first: {doubt}")
            )
        left, right = st.columns([2.2, 1])
        with left:
            ticked = show_table(
                table,
                column_order=SHOWN if table["note"].any() else SHOWN[:-1],
                column_config=COLUMNS,
                row_height=48,
                height=min(470, 40 + 48 * len(table)),
                placeholder="",
                on_select="rerun",
                selection_mode="single-row",
                key="checked",
            )
            table_downloads(table.drop(columns="image"), "checked")
        row = [*ticked.selection.rows, *flagged, 0][0]
        if row < len(held):
            with right:
                show_where(held[row].preview, verdicts[row], held[row].name, 26)
        uploads.show_refused(tray, most=20)
        st.caption(NOISE_NOTE)


def _judgeable(tray: Tray, detector: Detector) -> Tray:
    """A baseline may take only images of its own size."""
    judged = Tray(refused=list(tray.refused))
    for upload in list(tray.uploads):
        if refusal := detector.refusal(*upload.size):
            judged.refused.append(UnreadableImage(upload.name, refusal))
        else:
            judged.uploads.append(upload)
    return judged


def _table(tray: Tray, verdicts: list[Verdict]) -> pd.DataFrame:
    rows = [
        {"image": upload.thumbnail, "file": upload.name, "verdict": verdict.word}
        | verdict.report()
        | {
            f"region_{key}": n
            for key, n in (asdict(verdict.region) if verdict.region else {}).items()
        }
        for upload, verdict in zip(tray.uploads, verdicts, strict=False)
    ]
    rows += [{"file": error.name, "verdict": "none", "note": error.cause} for error in tray.refused]
    table = pd.DataFrame(rows, columns=[*SHOWN[:-1], "detector", *WHOLE_NUMBERS, "note"])
    return table.astype(dict.fromkeys(WHOLE_NUMBERS, "Int64")).fillna({"note": ""})
