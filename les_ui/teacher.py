"""What only the teacher can do."""

from urllib.parse import urlencode

import streamlit as st

from les_core.classroom import room
from les_core.detector.library import own_detector_names
from les_core.jobs.job import Job
from les_ui import loaders, work
from les_ui.shell import plain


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
        "One of yours", own_detector_names(), placeholder="Train or import one first"
    )
    if name and (warning := loaders.detector(name).warning):
        st.warning(warning)
    pressed = st.button(
        "Publish to the class", key=f"publish-{name}", type="primary", disabled=not name
    )
    if pressed and name:
        room.publish(name)
    for public in room.published_names():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(plain(public))
            st.button("Withdraw", key=f"withdraw-{public}", on_click=room.withdraw, args=(public,))
        # Not the teacher's own address, which is often localhost.
        for address in room.addresses(*map(st.get_option, ("server.address", "server.port"))):
            link = f"{address}/threshold?{urlencode({'detector': public})}"
            st.code(link, language=None, wrap_lines=True)


@st.fragment(run_every=work.CLASS_POLL_SECONDS)
def _jobs() -> None:
    st.subheader("Jobs", anchor=False)
    jobs = [Job(folder) for folder in list(work.dispatcher.tickets)]
    for job in jobs:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                plain(
                    f"{job.folder.parent.name} / {job.folder.name}: "
                    f"{work.dispatcher.status(job).task}"
                )
            )
            st.button(
                "Cancel",
                key=f"stop-{hash(job.folder)}",
                on_click=work.dispatcher.cancel,
                args=(job,),
            )
    attacks = work.attack_queue.tickets()
    for place, ticket in enumerate(attacks):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"An attack, waiting in place {place}" if place else "An attack, running")
            st.button(
                "Cancel", key=f"stop-{id(ticket)}", on_click=work.attack_queue.leave, args=(ticket,)
            )
    if not (jobs or attacks):
        st.caption("Nothing is running or waiting.")
