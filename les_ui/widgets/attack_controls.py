"""Widgets for an attack of the catalogue."""

from collections.abc import Collection, Mapping
from typing import Any

import streamlit as st

from les_core.attacks.catalogue import CATALOGUE, Kind
from les_core.base.controls import Control


def attack_title(name: str) -> str:
    return f"{CATALOGUE[name].title} · {CATALOGUE[name].family}"


def control_widget(control: Control, key: str, *, slider: bool = False) -> Any:
    """Its type follows the default's."""
    whole = isinstance(control.default, int)
    step = 1 if whole else 0.001 if control.default < 0.1 else 0.05
    widget: Any = st.slider if slider else st.number_input
    limits = (control.low, control.high, control.default)
    return widget(
        control.label,
        *limits,
        step,
        format="%d" if whole else "%g",
        key=key,
        help=control.help,
        persist_state="session",
    )


def setting_widgets(
    kind: Kind, key: str, without: Collection[str], defaults: Mapping[str, float] | None = None
) -> dict[str, Any]:
    return {
        control.key: control_widget(
            control.at((defaults or {}).get(control.key, control.default)),
            f"{key}-{kind.name}-{control.key}",
        )
        for control in kind.controls
        if control.key not in without
    }
