"""A live vote: the ballot on a student's phone, and the bars on the projector."""

from html import escape

import streamlit as st

from les_core.base.errors import LesError
from les_core.base.wording import counted
from les_core.classroom.votes import BallotBox, Vote, ballot_box
from les_ui.session import visitor, work
from les_ui.session.messages import escape_markdown
from les_ui.views.course import class_address, show_invitation
from les_ui.widgets.pictures import show_verdict

PROJECTOR_SECONDS = 0.25


def _box() -> BallotBox:
    return ballot_box(visitor.classroom().owner)


def show_ballot() -> None:
    with st.container(width=640):
        st.title("Vote", anchor=False)
        _ballot()


@st.fragment(run_every=work.CLASS_POLL_SECONDS)
def _ballot() -> None:
    person = visitor.person()
    if late := st.session_state.pop("late-ballot", None):
        st.toast(late)
    if (vote := _box().vote) is None:
        st.info("No question is open. The next one appears here by itself.")
        return
    _show_question(vote)
    own = vote.choice_of(person)
    if vote.answer:
        right, why = vote.answer
        show_verdict(right, why, None if own is None else vote.options[own])
        _show_tally(vote, own)
        return
    with st.container(key="ballot"):
        for place, option in enumerate(vote.options):
            st.button(
                escape_markdown(option),
                key=f"vote-{vote.id}-{place}",
                type="primary" if place == own else "secondary",
                width="stretch",
                on_click=_cast,
                args=(vote.id, place),
            )
    st.markdown(
        "Tap your answer. Your name is not shown."
        if own is None
        else f"Counted: **{escape_markdown(vote.options[own])}**. You can still change it."
    )


def _cast(vote_id: str, option: int) -> None:
    try:
        _box().cast(vote_id, visitor.person(), option)
    except LesError as error:
        st.session_state["late-ballot"] = str(error)


def show_projector() -> None:
    from les_ui.views.lessons.questions import QUESTIONS

    box = _box()
    vote = box.vote
    bars, door = st.columns([3, 1], gap="large")
    with door:
        show_invitation(f"{class_address()}/vote")
    with bars:
        st.title("Vote", anchor=False)
        keys = list(QUESTIONS)
        if vote is None:
            asked = st.session_state.get("asked")
            key = st.selectbox(
                "Question",
                keys,
                (keys.index(asked) + 1) % len(keys) if asked in keys else 0,
                format_func=lambda key: f"{QUESTIONS[key].chapter}: {QUESTIONS[key].text}",
            )
            question = QUESTIONS[key]
            _show_question(preview := Vote(key=key, text=question.text, options=question.options))
            st.caption(escape_markdown(" · ".join(preview.options)))
            if st.button("Open the vote", type="primary"):
                box.open(key, question.text, question.options)
                st.rerun()
        else:
            st.session_state.asked = vote.key
            _show_question(vote)
        _live_tally(_stage(vote))
        if vote is None:
            return
        if vote.answer:
            show_verdict(*vote.answer, None)
        # Close never takes Reveal's place, or a double click would press both.
        with st.container(horizontal=True):
            can_reveal = vote.key in QUESTIONS and not vote.answer
            if st.button(
                "Reveal the answer",
                key=f"reveal-{vote.id}",
                type="primary",
                disabled=not can_reveal,
            ):
                box.reveal(vote.id, QUESTIONS[vote.key].answer())
                st.rerun()
            if st.button("Close the vote", key=f"close-{vote.id}"):
                box.close(vote.id)
                st.rerun()


def _stage(vote: Vote | None) -> tuple[str, bool] | None:
    return (vote.id, bool(vote.answer)) if vote else None


@st.fragment(run_every=PROJECTOR_SECONDS)
def _live_tally(drawn: tuple[str, bool] | None) -> None:
    """The teacher may steer from another tab, or from their phone."""
    visitor.check_present()
    if _stage(vote := _box().vote) != drawn:
        st.rerun()
    if vote:
        _show_tally(vote)


def _show_question(vote: Vote) -> None:
    st.html(f'<p class="question">{escape(vote.text)}</p>')


def _show_tally(vote: Vote, own: int | None = None) -> None:
    bars, total = [], len(vote.ballots)
    for place, (option, count) in enumerate(zip(vote.options, vote.counts, strict=True)):
        style = "" if not vote.answer else "right" if option == vote.answer[0] else "wrong"
        label = f"{'✓ ' * (style == 'right')}{escape(option)}{' (yours)' * (place == own)}"
        bars.append(
            f'<div class="{style}"><p><span>{label}</span> <b>{count}</b></p> <div class="track">'
            f'<div style="width: {count / max(total, 1):.1%}"></div></div></div>'
        )
    st.html(f'<div class="tally">{"".join(bars)}<p>{counted(total, "vote")}</p></div>')
