"""The challenge that a visitor is working on."""

from collections.abc import Sequence
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from les_core.classroom.challenges.challenge import Challenge
from les_ui.session import visitor
from les_ui.session.choices import choose, remember
from les_ui.session.messages import escape_markdown


def select_challenge(
    place: DeltaGenerator, challenges: Sequence[Challenge], **settings: Any
) -> Challenge | None:
    """Only the visitor puts another in its place, or a click would reach the wrong homework."""
    by_key, state = {each.folder.name: each for each in challenges}, st.session_state
    shown: Challenge | None = state.get("shown-challenge")
    if shown and shown.is_deleted:
        name = shown.rules.name
        st.warning(escape_markdown(f"“{name}” has been deleted, and takes no more hand-ins."))
        st.button("Show the other challenges", on_click=_move_on, args=(list(by_key),))
        return None
    if not challenges:
        st.info(f"There is no challenge yet. It is set by {visitor.serving().host}.")
        return None
    with place:
        key = choose(
            "Challenge",
            "challenge",
            list(by_key),
            (shown if shown and shown.folder.name in by_key else challenges[0]).folder.name,
            format_func=lambda key: by_key[key].rules.name,
            label_visibility="collapsed",
            **settings,
        )
    state["shown-challenge"] = by_key[key]
    return by_key[key]


def _move_on(keys: list[str]) -> None:
    st.session_state.pop("shown-challenge", None)
    if keys:
        remember("challenge", keys[0])


def tray_key(challenge: Challenge) -> str:
    """Of the images that have not been handed in yet."""
    return f"images-{challenge.folder.name}"
