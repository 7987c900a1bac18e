"""Who is looking at the page. Outside a class, that is always the machine's owner."""

import os
import re
import secrets
import time
from functools import cache

import streamlit as st

from les_core.base.errors import LesError
from les_core.base.workspace import Workspace
from les_core.classroom import room

COOKIE = "les_visitor"
COOKIE_DAYS = 30
WRONG_CODE_PAUSE = 1.0


def classroom() -> room.Room | None:
    codes = os.environ.get(room.CODES_VARIABLE)
    return _room(Workspace.from_environment(), codes) if codes else None


@cache
def _room(owner: Workspace, codes: str) -> room.Room:
    join_code, teacher_code = codes.split()
    return room.Room(owner, join_code, teacher_code)


def workspace() -> Workspace:
    """The files of whoever this page is being drawn for."""
    current = classroom()
    return current.workspace(token()) if current else Workspace.from_environment()


def token() -> str:
    """A secret that a cookie keeps across reloads. It never appears in an address."""
    if "visitor" not in st.session_state:
        kept = st.context.cookies.get(COOKIE, "") if in_class() else ""
        is_ours = re.fullmatch("[0-9a-f]{32}", kept)
        st.session_state.visitor = kept if is_ours else secrets.token_hex(16)
    return str(st.session_state.visitor)


def in_class() -> bool:
    return room.CODES_VARIABLE in os.environ


def is_student() -> bool:
    current = classroom()
    return current is not None and current.roles.get(token()) != "teacher"


def check_space(*, adding_detector: bool = False) -> None:
    if is_student():
        room.check_space(workspace(), adding_detector=adding_detector)


def admit() -> None:
    """In a class, draw the door and stop the page, until a code has been given."""
    if (current := classroom()) is None:
        return
    cookie = f"{COOKIE}={token()}; max-age={COOKIE_DAYS * 86400}; path=/; samesite=strict"
    with st.container(key="unseen"):
        st.html(f"<script>document.cookie = '{cookie}'</script>", unsafe_allow_javascript=True)
    if token() not in current.roles:
        with st.container(horizontal_alignment="center"), st.container(width=380):
            st.space("large")
            st.title("Join the class", anchor=False)
            code_form(current, "Join code", "Join")
        st.stop()


def code_form(current: room.Room, label: str, button: str) -> None:
    with st.form("door"):
        code = st.text_input(label, type="password", max_chars=40, autocomplete="off")
        if st.form_submit_button(button, type="primary"):
            try:
                current.admit(token(), code)
            except LesError as error:
                time.sleep(WRONG_CODE_PAUSE)
                st.error(str(error))
            else:
                st.rerun()
