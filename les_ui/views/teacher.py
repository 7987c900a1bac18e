"""What only the teacher can do."""

from collections.abc import Callable
from functools import partial
from urllib.parse import urlencode

import streamlit as st

from les_core.classroom import room
from les_core.detectors.library import own_detector_names
from les_core.jobs.job import Job
from les_ui.session import loaders, visitor, work
from les_ui.session.messages import escape_markdown


def show_desk(current: room.Room) -> None:
    _attendance(current)
    left, right = st.columns(2, gap="large")
    with left:
        _publishing()
    with right:
        _jobs()


@st.fragment(run_every=work.CLASS_POLL_SECONDS)
def _attendance(current: room.Room) -> None:
    students = sum(role == "student" for role in list(current.roles.values()))
    st.markdown(f"The join code is `{current.join_code}`. Students who have joined: {students}.")


def _publishing() -> None:
    st.subheader("Publish a detector", anchor=False)
    name = st.selectbox(
        "One of yours",
        own_detector_names(visitor.workspace()),
        placeholder="Train or import one first",
    )
    if name and (warning := loaders.detector(name).warning):
        st.warning(warning)
    pressed = st.button(
        "Publish to the class", key=f"publish-{name}", type="primary", disabled=not name
    )
    if pressed and name:
        room.publish(visitor.workspace(), name)
    for public in room.published_names(visitor.workspace()):
        _row(public, "Withdraw", public, partial(room.withdraw, visitor.workspace(), public))
        # Not the teacher's own address, which is often localhost.
        for address in room.addresses(*map(st.get_option, ("server.address", "server.port"))):
            link = f"{address}/threshold?{urlencode({'detector': public})}"
            st.code(link, language=None, wrap_lines=True)


@st.fragment(run_every=work.CLASS_POLL_SECONDS)
def _jobs() -> None:
    st.subheader("Jobs", anchor=False)
    jobs = [Job(folder) for folder in list(work.dispatcher.tickets)]
    for job in jobs:
        name = f"{job.folder.parent.name} / {job.folder.name}"
        task = work.dispatcher.status(job).task
        _row(name, "Cancel", hash(job), partial(work.dispatcher.cancel, job), task)
    attacks = work.attack_queue.tickets()
    for place, ticket in enumerate(attacks):
        state = f"waiting in place {place}" if place else "running"
        _row("An attack", "Cancel", id(ticket), partial(work.attack_queue.leave, ticket), state)
    if not (jobs or attacks):
        st.caption("Nothing is running or waiting.")


def _row(name: str, verb: str, key: object, act: Callable[[], None], state: str = "") -> None:
    """It asks first, or a double click would also reach the row that moves up."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(escape_markdown(f"{name}: {state}" if state else name))
        with st.popover(verb, key=f"ask-{key}"):
            st.button(escape_markdown(f"{verb} “{name}”"), key=f"confirm-{key}", on_click=act)
