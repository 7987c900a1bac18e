"""The K control with the figures that it moves, and the images nearest the threshold."""

from pathlib import Path

import numpy as np
import streamlit as st

from les_core.data.sources import DATA_NAMES, at_hand, origin_of
from les_core.detectors.calibration import is_flagged
from les_core.evaluation.trial import Trial
from les_core.jobs.runs import Run
from les_ui.figures.explorable import K_VALUES, Explorable
from les_ui.figures.tradeoffs import Tradeoffs
from les_ui.session import loaders, visitor
from les_ui.widgets.base_rates import BaseRates, base_rate_figure
from les_ui.widgets.explorable import show_explorable
from les_ui.widgets.pictures import show_pictures
from les_ui.widgets.selection import Selection

STYLE = Path(__file__).with_name("threshold.css")
NEAREST = 6


def show_tradeoffs(chosen: Selection) -> None:
    st.html(STYLE)
    show_explorable(_figures(chosen)[0], "tradeoffs")


def show_base_rates(chosen: Selection) -> None:
    if chosen.condition.is_harmless or not chosen.trial.changed.any():
        st.caption("Nothing here is an attack that changed an image, so nothing is to be caught.")
    else:
        show_explorable(_figures(chosen)[1], "base-rates")


def _figures(chosen: Selection) -> tuple[Explorable, Explorable]:
    """What is made from a visitor's own images never reaches a shared cache."""
    key = f"{chosen.evaluation.key} {chosen.box} {chosen.condition.model_dump_json()}"
    if not chosen.condition.name:
        return _drawn_for_all(key, chosen)
    if visitor.memory().get("tradeoffs", [None])[0] != key:
        visitor.memory()["tradeoffs"] = key, _drawn(chosen)
    figures: tuple[Explorable, Explorable] = visitor.memory()["tradeoffs"][1]
    return figures


@st.cache_resource(max_entries=64, show_spinner=False)
def _drawn_for_all(key: str, _chosen: Selection) -> tuple[Explorable, Explorable]:
    return _drawn(_chosen)


def _drawn(chosen: Selection) -> tuple[Explorable, Explorable]:
    rates = BaseRates(*chosen.trial.energies(), chosen.evaluation.thresholds(K_VALUES))
    tradeoffs = Tradeoffs(chosen.evaluation, chosen.box, chosen.condition).drawn()
    return tradeoffs, base_rate_figure(rates) if len(rates.adversarial) else Explorable({})


def show_nearest(chosen: Selection, threshold: float) -> None:
    header = chosen.evaluation.header
    if chosen.condition.name:
        st.caption("An evaluation of your own images keeps their energies, and no pictures.")
        return
    data = _source(chosen)
    if data is None:
        st.caption(
            "With this data set on the machine, the images nearest the threshold appear here."
        )
        return
    part, places = loaders.test_images(data, header.size)
    ids = chosen.evaluation.image_ids
    for column, (heading, energies, rows) in zip(
        st.columns(2),
        _nearest(chosen.trial, threshold)[: 2 - chosen.condition.is_harmless],
        strict=False,
    ):
        with column:
            st.markdown(heading)
            found = [row for row in rows if ids[row] in places][:NEAREST]
            show_pictures(
                ((part.images[places[ids[row]]], f"energy {energies[row]:.3f}") for row in found),
                "5.8rem",
            )
            if not len(rows):
                st.caption("None at this K.")
            elif not found:
                st.caption(f"{len(rows):,} at this K, but the data no longer has their images.")


def _source(chosen: Selection) -> str | None:
    """Where the evaluation's images can be read, if anywhere."""
    origin = chosen.evaluation.header.data
    if origin.data_name:
        return origin.data_name if at_hand(visitor.workspace(), origin.data_name) else None
    place = chosen.detector and Run(visitor.workspace(), chosen.detector.name).tested_on
    if place and place not in DATA_NAMES and Path(place).exists() and origin_of(place) == origin:
        return place
    return None


def _nearest(trial: Trial, threshold: float) -> list[tuple[str, np.ndarray, np.ndarray]]:
    natural, attacked = (e[:, -1].astype(np.float64) for e in (trial.natural, trial.attacked))
    rising, falling = np.argsort(natural), np.argsort(-attacked)
    missed = ~is_flagged(attacked, threshold) & trial.changed
    return [
        (
            "**False alarms**: natural images just above it",
            natural,
            rising[is_flagged(natural[rising], threshold)],
        ),
        (
            "**Misses**: just under it, pictured before the attack",
            attacked,
            falling[missed[falling]],
        ),
    ]
