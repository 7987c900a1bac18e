"""Detectors side by side."""

from html import escape

import plotly.graph_objects as go
import streamlit as st

from les_core.attacks.catalogue import PGD
from les_core.detectors.library import detector_names, own_detector_names
from les_ui.figures.base import axis, layout, line
from les_ui.figures.colours import SERIES
from les_ui.figures.words import MetricNames, detector_settings, few_images_note
from les_ui.session import loaders, visitor
from les_ui.session.choices import current_k
from les_ui.session.messages import escape_markdown
from les_ui.widgets.pictures import show

MOST = 4


def _select_names() -> list[str]:
    """Kept apart from the widget, whose state Streamlit drops when another view is shown."""
    options, state = detector_names(visitor.workspace()), st.session_state
    default = [*own_detector_names(visitor.workspace())[-2:], "cifar10", "cifar10-sensitive"][:2]
    state["widget-compared"] = [name for name in state.get("compared", default) if name in options]
    return st.multiselect(
        "Your runs, and bundled detectors",
        options,
        max_selections=MOST,
        key="widget-compared",
        on_change=lambda: state.update(compared=state["widget-compared"]),
    )


def compare_runs() -> None:
    names = _select_names()
    detectors = [loaders.detector(name) for name in names]
    if not detectors:
        return
    evaluations = [loaders.evaluation(detector) for detector in detectors]
    for detector, found in zip(detectors, evaluations, strict=True):
        for note in (detector.warning, found and few_images_note(len(found.labels))):
            if note:
                st.warning(escape_markdown(f"{detector.name}: {note}"))
    table, charts = st.columns([3, 2], gap="large")
    settings = [
        detector_settings(detector)
        | {
            "tested on": f"{len(found.labels):,} of {found.header.data}"
            if found
            else "not evaluated"
        }
        for detector, found in zip(detectors, evaluations, strict=True)
    ]
    rows = [
        "<tr><th>≠ differs</th>" + "".join(f"<th>{escape(name)}</th>" for name in names) + "</tr>"
    ]
    for key in settings[0]:
        values = [each[key] for each in settings]
        differs = len(set(values)) > 1
        cells = "".join(f"<td>{escape(value)}</td>" for value in values)
        rows.append(f'<tr class="{"differs" * differs}"><td>{"≠ " * differs}{key}</td>{cells}</tr>')
    table.html(f'<div class="comparison"><table>{"".join(rows)}</table></div>')
    k = current_k()
    for key in ("roc_auc", "detection_rate"):
        traces = [
            line(
                [attack.title for attack in PGD.values()],
                [found.trial_of(a).figures(found.threshold(k))[key] for a in PGD.values()],
                escape(name),
                colour,
                mode="lines+markers",
            )
            for name, found, colour in zip(names, evaluations, SERIES, strict=False)
            if found
        ]
        title = MetricNames().name(key) + (f" at K = {k:g}" if key == "detection_rate" else "")
        with charts:
            show(
                go.Figure(traces, layout(255, legend=True, xaxis=axis(), yaxis=axis(title))),
                f"compare-{key}",
            )
