"""Choices that follow a visitor from page to page, and that the address carries."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import streamlit as st

from les_core.classroom import links
from les_core.detectors.calibration import DEFAULT_K
from les_ui.figures.explorable import K_VALUES
from les_ui.session import visitor
from les_ui.session.address import address

PRESENT = "present"
SEPARATOR = "*"  # No name has it, and an address needs no escape for it.
K_HELP = "The threshold is the K-th percentile of natural energies: K% of them pass."


def recall(parameter: str, options: Sequence[str], default: str, slot: str = "") -> str:
    """What the address says, or else the last choice in this slot, or else the default."""
    slot, here, chosen = slot or parameter, address(), _chosen()
    linked = st.query_params.get(parameter)
    meant = here.meanings.setdefault((parameter, linked), set())
    if linked is not None and (slot in meant or not meant):
        if (value := _read_link(parameter, linked)) in options:
            chosen[slot] = value
        elif not meant:
            forget(slot)
            _say_unavailable(f"The link's {parameter} is not available here")
        meant.add(slot)
    if chosen.get(slot, default) not in options and (gone := chosen.pop(slot, None)):
        # As code, a name is not read as Markdown.
        _say_unavailable(f"The {parameter} `{gone.replace('`', '')}` is no longer available")
    value = chosen.get(slot, default)
    here.slots[parameter] = slot
    here.settle(parameter, _text_for(parameter, slot, value))
    return value


def recall_presenting() -> None:
    """It is in the address only while it is on, and a link to another page does not end it."""
    if is_presenting() and address().is_new:
        present(True)
    st.session_state.presenting = st.query_params.get(PRESENT) == "1"


def present(is_on: bool) -> None:
    if is_on != (st.query_params.get(PRESENT) == "1"):
        address().go(PRESENT, "1" if is_on else None)


def is_presenting() -> bool:
    return bool(st.session_state.get("presenting"))


def remember(slot: str, value: str) -> None:
    _chosen()[slot] = value
    for parameter in [name for name, held in address().slots.items() if held == slot]:
        address().go(parameter, _text_for(parameter, slot, value))


def last_choice(slot: str) -> str | None:
    return _chosen().get(slot)


def forget(slot: str) -> None:
    _chosen().pop(slot, None)


def _chosen() -> dict[str, str]:
    chosen: dict[str, str] = st.session_state.setdefault("chosen", {})
    return chosen


def _read_link(parameter: str, text: str) -> str:
    if parameter == "k":
        with suppress(ValueError):
            return f"{float(text):g}"
    return (
        links.linked_detector(visitor.workspace(), text)
        if parameter == "detector" and visitor.in_class()
        else text
    )


def _text_for(parameter: str, slot: str, value: str) -> str:
    is_owned = parameter == "detector" and visitor.in_class()
    text = links.link_text(visitor.workspace(), value) if is_owned else value
    address().meanings.setdefault((parameter, text), set()).add(slot)
    return text


def _say_unavailable(cause: str) -> None:
    st.toast(f"{cause}, so the default is shown.", duration="infinite")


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


def choose_button(
    label: str, parameter: str, titles: Mapping[str, str], default: str = "", **settings: Any
) -> str:
    """A row of buttons. Without a default it starts on the first, and shows no label."""
    return choose(
        label,
        parameter,
        list(titles),
        default or next(iter(titles)),
        widget=st.segmented_control,
        format_func=titles.get,
        required=True,
        label_visibility="visible" if default else "collapsed",
        **settings,
    )


def choose_several(
    label: str, parameter: str, options: Sequence[str], usual: Sequence[str], **settings: Any
) -> list[str]:
    """One of the usual ones that has appeared since the last choice joins it."""
    state, key = st.session_state, f"widget-{parameter}"
    text = st.query_params.get(parameter, last_choice(parameter))
    new = [name for name in usual if name not in state.get(f"offered-{parameter}", usual)]
    names = usual if text is None else [*text.split(SEPARATOR), *new]
    state[key] = names = [name for name in dict.fromkeys(names) if name in options]
    state[f"offered-{parameter}"], address().slots[parameter] = usual, parameter
    if new:
        remember(parameter, SEPARATOR.join(names))
    _chosen()[parameter] = SEPARATOR.join(names)
    address().settle(parameter, SEPARATOR.join(names))

    def keep() -> None:
        remember(parameter, SEPARATOR.join(state[key]))

    return st.multiselect(label, options, key=key, on_change=keep, **settings)


def current_k() -> float:
    return float(recall("k", [f"{k:g}" for k in K_VALUES], f"{DEFAULT_K:g}"))


def k_slider() -> float:
    st.session_state["widget-k"] = k = current_k()
    st.slider(
        "K",
        float(K_VALUES[0]),
        float(K_VALUES[-1]),
        step=float(K_VALUES[1] - K_VALUES[0]),
        format="%g",
        help=K_HELP,
        key="widget-k",
        on_change=lambda: remember("k", f"{st.session_state['widget-k']:g}"),
    )
    return k
