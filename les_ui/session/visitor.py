"""Who is looking at the page. A secret makes the owner: behind a proxy, all peers are local."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from les_core.base.wording import some
from les_core.base.workspace import Workspace
from les_core.classroom import idle, room
from les_core.classroom.people import TEACHER, Member
from les_core.classroom.roster import Admission, Roster, roster_of
from les_core.classroom.serving import Serving
from les_core.classroom.tokens import mark_of, new_token
from les_ui.session import cookies, visits
from les_ui.session.address import address, run_in_browser
from les_ui.session.messages import escape_markdown
from les_ui.session.visits import Visit

SCRIPT = Path(__file__).with_name("visit.js").read_text("utf-8")

serving = Serving.from_environment


def classroom() -> Roster:
    return roster_of(Workspace.from_environment())


def listening() -> tuple[str, int, str]:
    """The server's host, port and path prefix."""
    host, port, prefix = (st.get_option(f"server.{k}") for k in ("address", "port", "baseUrlPath"))
    return host or "0.0.0.0", port, prefix


def owner_link() -> str:
    return classroom().codes.owner_link(serving().own_address(*listening()))


def print_owner_link() -> None:
    """Only the owner reads what the server prints."""
    with suppress(OSError):  # The log may lie on a full disk.
        print(f"Owner's link:  {owner_link()}  (keep it to yourself)", flush=True)


def may_come_in(person: str | None) -> bool:
    if person is None:
        return False
    return serving().mode != "classroom" or classroom().is_enrolled(person)


def visit() -> Visit:
    """It ends the callback or fragment that asks, if the person has left meanwhile."""
    current: Visit | None = st.session_state.get("visit")
    if current is None or not current.goes_on(classroom(), _held_token()):
        st.rerun()
    return current


def check_present() -> None:
    """For a fragment, which runs on without its page."""
    visit()


def person() -> str:
    return visit().person


def memory() -> dict[str, Any]:
    """For uploads and all that is made from them. It is emptied when the visit ends."""
    return visit().memory


def workspace() -> Workspace:
    """The files of whoever this page is being drawn for."""
    return classroom().workspace(person())


def member() -> Member | None:
    return classroom().members.get(person())


def is_student() -> bool:
    """True of anyone who is not the owner."""
    return person() != TEACHER


def in_class() -> bool:
    """Whether this person shares queues and limits with others."""
    return serving().shared or is_student()


def check_space(*, adding_detector: bool = False) -> None:
    if is_student():
        room.check_space(workspace(), adding_detector=adding_detector)


def sign_out() -> None:
    classroom().sign_out(visit().token)
    st.rerun()


def go_to_door(page: str) -> None:
    query = {"next": f"./{page}"}
    if not visit().has_cookie:
        query[cookies.PASS] = cookies.new_pass(Admission(visit().token))
    _run_in_browser("leave", f"door?{urlencode(query)}")
    st.stop()


def admit() -> None:
    """Stop the page for whoever has left, or may not come in. A new load then finds who is next."""
    if "visit" not in st.session_state:
        _arrive()
    current: Visit | None = st.session_state.get("visit")
    if current is None or not current.goes_on(classroom(), _held_token()):
        _run_in_browser("leave", "" if current else "door")
        st.stop()
    address().settle(cookies.PASS, None)
    _run_in_browser("stay", mark_of(current.token) if in_class() else "")
    if is_student():
        idle.note_visit(workspace())


def _held_token() -> str | None:
    return cookies.held_token(classroom(), st.context.cookies)


def _arrive() -> None:
    roster, held = classroom(), _held_token()
    admission = cookies.passed(st.query_params.get(cookies.PASS), use_up=True)
    token = held or (admission.token if admission else new_token())
    if not (arriving := roster.person(token)) or not may_come_in(arriving):
        return
    visits.begin(current := Visit(token, arriving, has_cookie=bool(held)), roster)
    st.session_state.visit = current
    if admission and admission.token == token:
        _greet(admission)


def _greet(admission: Admission) -> None:
    if admission.is_new:
        st.toast("Welcome. The Class page has your recovery code, for other browsers.")
    if admission.brought:
        brought = escape_markdown(some(admission.brought))
        st.toast(f"What you made as a visitor has come along: {brought}", duration="long")


def _run_in_browser(function: str, argument: str) -> None:
    place = st.container(key=f"unseen-{function}")
    run_in_browser(place, SCRIPT, f"{function}({json.dumps(argument)})")
