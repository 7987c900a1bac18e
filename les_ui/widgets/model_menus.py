"""Menus of detectors and of classifiers."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from les_core.base.errors import LesError
from les_core.classifiers.library import PRETRAINED, classifier_names, find_pretrained, input_size
from les_core.detectors.baselines.baseline import Baseline
from les_core.detectors.detector import Detector
from les_core.detectors.library import all_detectors
from les_ui.figures.words import PURPOSES, needs
from les_ui.session import loaders, visitor
from les_ui.session.choices import choose, forget
from les_ui.session.messages import escape_markdown

ROLE_NAMES = {
    "substitute": "Substitute model",
    "attacker": "Attacker's model",
    "classifier": "Protected classifier",
}
TIMM_HELP = "You can also type any timm name, such as resnet34; it is downloaded once."


def select_detector(
    default: str, slot: str = "", names: Sequence[str] = (), **settings: Any
) -> Detector:
    """Each bundled detector is marked by what it is for, and each baseline by what it needs."""
    baselines = (each for each in loaders.readable_detectors() if isinstance(each, Baseline))
    marks = PURPOSES | {each.name: needs(each) for each in baselines}
    name = choose(
        "Detector",
        "detector",
        names or list(all_detectors(visitor.workspace())),
        default,
        slot=slot,
        format_func=lambda name: f"{name} · {marks[name]}" if name in marks else name,
        **settings,
    )
    return loaders.any_detector(name)


def checked_model(typed: str | None) -> str | None:
    """A name of the menus or of timm. Anything else, a file above all, is turned away."""
    if not typed or typed in classifier_names(visitor.workspace()) or find_pretrained(typed):
        return typed
    raise LesError(f"timm has no pretrained classifier {typed!r}. Try one such as resnet34.")


def choose_model(label: str, parameter: str, automatic: str, help: str) -> str | None:
    """None for the automatic choice. The address carries it."""
    state, names = st.session_state, ["auto", *classifier_names(visitor.workspace())]
    typed: set[str] = state.setdefault("typed-models", set())
    for name in {st.query_params.get(parameter), state.get(f"widget-{parameter}")} - {None, *names}:
        try:
            typed.add(str(checked_model(name)))
        except LesError as error:
            st.error(escape_markdown(error))
            forget(parameter)
    titles = {"auto": automatic} | {name: entry.title for name, entry in PRETRAINED.items()}
    name = choose(
        label,
        parameter,
        [*names, *sorted(typed)],
        "auto",
        format_func=lambda name: titles.get(name, name),
        accept_new_options=True,
        help=f"{help} {TIMM_HELP}",
    )
    return None if name == "auto" else name


def select_roles(key: str, roles: list[str], size: int) -> dict[str, str]:
    """Only the roles for which a model was picked."""
    workspace = visitor.workspace()
    names = [name for name in classifier_names(workspace) if input_size(workspace, name) == size]
    with st.popover("Models"):
        picked = {
            role: st.selectbox(
                ROLE_NAMES[role],
                names,
                None,
                key=f"{role}-{key}",
                placeholder="the data set's own",
                accept_new_options=not visitor.is_student(),
                help=f"It must take {size}-pixel images. {TIMM_HELP}",
            )
            for role in roles
        }
    return {role: name for role, name in picked.items() if name and checked_model(name)}
