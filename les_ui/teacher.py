"""What only the teacher can do."""

import streamlit as st

from les_core.classroom import room
from les_core.detector.library import own_detector_names
from les_core.jobs.job import Job
from les_core.paths import published
from les_ui import work
from les_ui.shell import plain


def show_desk(current: room.Room) -> None:
    students = sum(role == "student" for role in list(current.roles.values()))
    st.markdown(f"The join code is `{current.join_code}`. Students who have joined: {students}.")
    left, right = st.columns(2, gap="large")
    with left:
        _publishing()
    with right:
        _jobs()


def _publishing() -> None:
    st.subheader("Publish a detector", anchor=False)
    name = st.selectbox(
        "One of yours", own_detector_names(), placeholder="Train or import one first"
    )
    if st.button("Publish to the class", type="primary", disabled=not name) and name:
        room.publish(name)
    for path in sorted((published() / "detectors").glob("*.safetensors")):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(plain(path.stem))
            st.button("Withdraw", key=f"withdraw-{path.stem}", on_click=path.unlink, args=(True,))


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
