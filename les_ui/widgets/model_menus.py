"""Choosing other models than a data set's own, such as ones that the user has trained."""

import streamlit as st

from les_core.classifiers.library import classifier_names, input_size
from les_ui.session import visitor

ROLE_NAMES = {
    "substitute": "Substitute model",
    "attacker": "Attacker's model",
    "classifier": "Protected classifier",
}


def select_roles(key: str, roles: list[str], size: int) -> dict[str, str]:
    """Only the roles for which a model was picked."""
    names = [
        name
        for name in classifier_names(visitor.workspace())
        if input_size(visitor.workspace(), name) == size
    ]
    with st.popover("Models"):
        picked = {
            role: st.selectbox(
                ROLE_NAMES[role], names, None, key=f"{role}-{key}", placeholder="the data set's own"
            )
            for role in roles
        }
    return {role: name for role, name in picked.items() if name in names}
