"""Long work as a page shows it: background jobs, and attacks that run while the visitor waits."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from les_core.base.errors import LesError
from les_core.base.progress import Progress
from les_core.classroom import room
from les_core.classroom.dispatch import Dispatcher
from les_core.classroom.queue import FairQueue
from les_core.jobs.job import Job, JobRequest, Status
from les_ui.figures.words import duration
from les_ui.session import visitor
from les_ui.session.messages import escape_markdown, showing_errors

POLL_SECONDS = 0.7
CLASS_POLL_SECONDS = 2.0
REDRAW_SECONDS = 0.15

attack_queue = FairQueue("attack", 80)
# A double click runs the page twice at once. Held from looking at a job to starting it.
launching = threading.RLock()


def dispatcher() -> Dispatcher:
    return visitor.classroom().dispatcher


def side_job(name: str) -> Job:
    return Job(visitor.workspace().home / "jobs" / name)


def check_room() -> None:
    """Refuse now what `launch` would refuse, before anything is changed for it."""
    visitor.check_space()
    dispatcher().queue.check_room(visitor.person())


def launch(job: Job, request: JobRequest) -> None:
    """Asking again for a job that is under way does nothing."""
    with launching:
        if is_running(job):
            return
        check_room()
        if visitor.is_student():
            request = request.changed(seconds=room.JOB_SECONDS)
        if visitor.in_class():
            dispatcher().submit(job, request, visitor.person())
        else:
            job.start(request)


def is_running(job: Job) -> bool:
    return dispatcher().status(job).state == "running"


def follow(job: Job, live: Callable[[Status], None] = lambda status: None) -> None:
    """Progress and a Cancel button while it runs, and afterwards why it stopped, if it did."""
    running = is_running(job)
    pause = CLASS_POLL_SECONDS if visitor.in_class() else POLL_SECONDS

    @st.fragment(run_every=pause if running else None)
    def draw() -> None:
        with showing_errors():
            status = dispatcher().status(job)
            if running and status.state != "running":
                st.rerun()
            _show_status(job, status)
            live(status)

    draw()


def _show_status(job: Job, status: Status) -> None:
    if status.state == "running":
        left = f", about {duration(status.seconds_left)} left" if status.seconds_left else "…"
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.progress(status.fraction, escape_markdown(status.task + left))
            if st.button("Cancel", key=f"cancel-{hash(job)}"):
                dispatcher().cancel(job, "you")
                st.rerun()
    elif status.state == "failed":
        st.error(escape_markdown(status.error))
    elif status.state != "idle":
        by = f" by {status.cancelled_by}" if status.cancelled_by else ""
        st.info(f"This job was {status.state}{by}. What it had finished is kept.")


@contextmanager
def waiting(seconds: float | None = None) -> Iterator[Progress]:
    """A bar and a Cancel button. Any click makes Streamlit raise at the bar's next update."""
    slot = st.empty()
    began = drawn = time.monotonic()
    bar = None

    def report(task: str, done: int, total: int) -> None:
        nonlocal drawn, bar
        now = time.monotonic()
        if seconds and now - began > seconds:
            raise LesError(f"An attack here stops after {seconds:g} s. Ask for fewer steps.")
        if now - drawn < REDRAW_SECONDS:
            return
        if bar is None:
            row = slot.container(horizontal=True, vertical_alignment="bottom")
            bar = row.progress(0.0)
            st.session_state.waits = st.session_state.get("waits", 0) + 1
            row.button("Cancel", key=f"cancel-{st.session_state.waits}", on_click=_note_cancel)
        bar.progress(min(1, done / max(1, total)), escape_markdown(task))
        drawn = now

    try:
        yield report
    except LesError:
        slot.empty()
        raise
    slot.empty()


@contextmanager
def attack_turn(needless: Callable[[], bool]) -> Iterator[Progress]:
    """Attacks run one at a time, in the server itself: no upload is handed to a job."""
    place_note = st.empty()

    def show_place(place: int) -> None:
        place_note.info(f"Waiting in the attack queue: place {place}")
        if needless():
            attack_queue.leave(ticket)

    def unless_cancelled(task: str, done: int, total: int) -> None:
        if attack_queue.place(ticket) is None:
            raise LesError(f"This attack was cancelled by {visitor.serving().host}.")
        progress(task, done, total)

    ticket = attack_queue.join(visitor.person(), "an attack")
    with attack_queue.turn(ticket, show_place):
        place_note.empty()
        with waiting(room.ATTACK_SECONDS if visitor.is_student() else None) as progress:
            yield unless_cancelled


def _note_cancel() -> None:
    st.session_state.cancelled = True


def was_cancelled() -> bool:
    return bool(st.session_state.pop("cancelled", False))


def stop_if_cancelled() -> None:
    """For a view that starts work as soon as it is drawn."""
    if was_cancelled():
        st.info("Cancelled.")
        st.button("Go on")
        st.stop()
