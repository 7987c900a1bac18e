"""What only the teacher can do."""

from urllib.parse import urlencode

import streamlit as st

from les_core.classroom import room
from les_core.classroom.codes import grouped
from les_core.classroom.people import MAX_NAME, Member
from les_core.classroom.queue import Ticket
from les_core.detectors.library import own_detector_names
from les_core.jobs.job import Job
from les_ui.session import loaders, visitor, work
from les_ui.session.messages import escape_markdown, showing_errors
from les_ui.views.challenge.teacher import show_challenges
from les_ui.views.course import (
    class_address,
    confirmed,
    open_course_page,
    show_invitation,
)
from les_ui.widgets.shell import PAGES


def show_desk() -> None:
    title = "The teacher's desk" if visitor.serving().mode == "classroom" else "The owner's desk"
    open_course_page(title)
    st.title(title, anchor=False)
    door, desk = st.columns([1, 2.2], gap="large")
    with door:
        address = class_address()
        show_invitation(address)
        _attendance()
        st.page_link(PAGES["Vote"], label="Ask the class a question", icon=":material/bar_chart:")
    with desk:
        left, right = st.columns(2, gap="large")
        with left:
            _publishing(address)
        with right:
            _jobs()
        show_challenges()
        with st.expander("Students"):
            _students()
        with st.expander("Codes"):
            _codes()


@st.fragment(run_every=work.CLASS_POLL_SECONDS)
def _attendance() -> None:
    visitor.check_present()
    is_class = visitor.serving().mode == "classroom"
    count = sum(each.guest != is_class for each in visitor.classroom().members.values())
    who = "Students who have joined" if is_class else "Visitors who have given a name"
    st.markdown(f"{who}: {count}.", text_alignment="center")


def _publishing(address: str) -> None:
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
        if _row(public, "Withdraw", f"“{public}”", public):
            room.withdraw(visitor.workspace(), public)
            st.rerun()
        link = f"{address}/threshold?{urlencode({'detector': public})}"
        st.code(link, language=None, wrap_lines=True)


@st.fragment(run_every=work.CLASS_POLL_SECONDS)
def _jobs() -> None:
    visitor.check_present()
    st.subheader("Jobs", anchor=False)
    jobs, attacks = dict(work.dispatcher().tickets), work.attack_queue.tickets()

    def is_cancelled(ticket: Ticket, state: str) -> bool:
        name = visitor.classroom().name_of(ticket.visitor)
        return _row(f"{name}, {ticket.title}: {state}", "Cancel", ticket.title, id(ticket))

    for folder, ticket in jobs.items():
        if is_cancelled(ticket, work.dispatcher().status(Job(folder)).task):
            is_own = ticket.visitor == visitor.person()
            work.dispatcher().cancel(Job(folder), "you" if is_own else visitor.serving().host)
            st.rerun()
    for place, ticket in enumerate(attacks):
        if is_cancelled(ticket, f"waiting in place {place}" if place else "running"):
            work.attack_queue.leave(ticket)
            st.rerun()
    if not (jobs or attacks):
        st.caption("Nothing is running or waiting.")


def _row(line: str, verb: str, subject: str, key: object) -> bool:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(escape_markdown(line))
        return confirmed(verb, subject, key)


@st.fragment
def _students() -> None:
    visitor.check_present()
    roster = visitor.classroom()
    members = sorted(roster.members.values(), key=lambda member: member.name.casefold())
    names = {each.id: f"{each.name} (visitor)" if each.guest else each.name for each in members}
    last = st.session_state.get("shown-student")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.selectbox(
            "Student",
            list(names),
            list(names).index(last) if last in names else None,
            format_func=names.__getitem__,
            key=f"student-{st.session_state.get('renamed', 0)}",
        )
        st.session_state["shown-student"] = chosen
        st.button("Refresh the list")
    if not (member := roster.members.get(chosen or "")):
        return
    with st.container(horizontal=True):
        with st.popover("Recovery code", key=f"recovery-{member.id}"):
            st.code(grouped(member.recovery_code), language=None)
        _renaming(member)
        warning = (
            "Their runs are deleted. Their hand-ins leave the leaderboards and keep their marks."
        )
        if confirmed("Remove", f"“{member.name}”", member.id, warning):
            roster.remove(member.id)
            st.rerun()


def _renaming(member: Member) -> None:
    # The key changes with the name, which closes it.
    with st.popover("Rename", key=f"rename-{member.id}-{member.name}"), showing_errors():
        with st.form(f"renaming-{member.id}", border=False):
            name = st.text_input("New name", member.name, max_chars=MAX_NAME)
            st.caption("Their runs, hand-ins and marks stay theirs.")
            pressed = st.form_submit_button("Save the name", type="primary")
        if pressed:
            visitor.classroom().rename(member.id, name)
            # A new menu, since the browser holds its choice by the old label.
            st.session_state.renamed = st.session_state.get("renamed", 0) + 1
            st.rerun()


def _codes() -> None:
    roster = visitor.classroom()
    # The keys change with the codes, so that a double click renews once.
    with st.container(horizontal=True):
        if visitor.serving().mode == "classroom":
            with st.popover("New join code", key=f"renew-{roster.codes.join}"):
                st.markdown("Students who have joined stay in the class.")
                if st.button("Renew the join code", key=f"renewing-{roster.codes.join}"):
                    roster.renew("join")
                    st.rerun()
        with st.popover("Teacher code"):
            st.code(roster.codes.teacher, language=None)
            st.markdown("A new one also changes the owner's link, and signs other browsers out.")
            if st.button("Renew the teacher code", key=f"renewing-{hash(roster.codes.teacher)}"):
                roster.renew("teacher", staying=visitor.visit().token)
                visitor.print_owner_link()
                st.rerun()
        if st.button("Sign out"):
            visitor.sign_out()
