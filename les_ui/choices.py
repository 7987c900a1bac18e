"""Choices that follow a visitor from page to page, and that the address carries."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import streamlit as st

from les_core.evaluation.metrics import DEFAULT_K

K_STEP = 0.5
K_VALUES = np.arange(50, 100 + K_STEP, K_STEP)
K_HELP = "The threshold is the K-th percentile of natural energies: K% of them pass."


def recall(parameter: str, options: Sequence[str], default: str, slot: str = "") -> str:
    """A link's value if it is new, otherwise this visit's last choice, otherwise the default."""
    slot = f"chosen-{slot or parameter}"
    linked = st.query_params.get(parameter)
    if linked is not None and linked != st.session_state.get(f"published-{slot}"):
        if linked in options:
            st.session_state[slot] = linked
        else:
            st.toast(
                f"The link's {parameter} is not available here, so the default is shown.",
                duration="long",
            )
    chosen = st.session_state.get(slot)
    value = str(chosen) if chosen in options else default
    st.session_state[f"published-{slot}"] = value
    if linked != value:
        st.query_params[parameter] = value
    return value


def remember(slot: str, value: str) -> None:
    st.session_state[f"chosen-{slot}"] = value


def choose(
    label: str,
    parameter: str,
    options: Sequence[str],
    default: str,
    *,
    slot: str = "",
    widget: Callable[..., Any] = st.selectbox,
    **settings: Any,
) -> str:
    slot = slot or parameter
    key = f"widget-{slot}"
    st.session_state[key] = value = recall(parameter, options, default, slot)
    widget(
        label, options, key=key, on_change=lambda: remember(slot, st.session_state[key]), **settings
    )
    return value


def current_k() -> float:
    return float(recall("k", [f"{k:g}" for k in K_VALUES], f"{DEFAULT_K:g}"))


def k_slider() -> float:
    st.session_state["widget-k"] = k = current_k()
    st.slider(
        "K",
        float(K_VALUES[0]),
        float(K_VALUES[-1]),
        step=K_STEP,
        format="%g",
        help=K_HELP,
        key="widget-k",
        on_change=lambda: remember("k", f"{st.session_state['widget-k']:g}"),
    )
    return k
