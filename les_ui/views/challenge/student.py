"""The Challenge page: the task, handing in, and the results."""

import streamlit as st

from les_core.base.errors import LesError
from les_core.base.wording import counted, some
from les_core.classroom.challenges.challenge import Challenge, Part
from les_core.classroom.challenges.entries import (
    MAX_BYTES,
    Entry,
    detector_entry,
    images_entry,
    uploaded_detector_entry,
)
from les_core.classroom.challenges.hand_ins import NOT_KEPT, HandIn, HandIns, hand_ins_of
from les_core.classroom.challenges.marking import Score
from les_core.classroom.challenges.marks import counting_scores
from les_core.classroom.people import Member
from les_core.detectors.library import find_detector, own_detector_names
from les_ui.session import uploads, visitor, work
from les_ui.session.choices import choose_button
from les_ui.session.messages import escape_markdown, showing_errors
from les_ui.views.challenge.board import deadline_text, figures_text, show_leaderboard, time_text
from les_ui.views.student import name_form
from les_ui.widgets.challenge_menu import select_challenge, tray_key
from les_ui.widgets.pictures import show_banner
from les_ui.widgets.shell import PAGES
from les_ui.widgets.tables import download_link

SHOWN_HAND_INS = 5
LATE = (
    "It is kept, but does not count: the deadline was moved to before it arrived. Your last "
    "hand-in before the deadline counts."
)


def show_challenge() -> None:
    row = st.container(horizontal=True, vertical_alignment="center")
    row.title("Challenge", anchor=False, width="content")
    if not (challenge := select_challenge(row, Challenge.all(visitor.workspace()), width=260)):
        return
    key = challenge.folder.name
    with row:
        parts: dict[str, str] = {part: part.capitalize() for part in challenge.rules.parts}
        chosen = choose_button("Part", "part", parts, slot=f"part-{key}")
        st.markdown(deadline_text(challenge), width="content")
    part: Part = "attack" if chosen == "attack" else "defence"
    hand_ins_of(challenge).score_in_background()
    task, board = st.columns(2, gap="large")
    with task:
        (_show_defence_task if part == "defence" else _show_attack_task)(challenge)
        if member := visitor.member():
            _show_own_work(challenge, part, member)
        elif visitor.is_student():
            st.markdown("To hand in, give a name.")
            name_form()
        else:
            st.caption("Others hand in here. The marks are on the Class page.")
    with board:
        if visitor.is_student():
            show_leaderboard(challenge, part)
            st.button("Refresh", icon=":material/refresh:", type="tertiary")
        else:
            _live_leaderboard(challenge, part)


@st.fragment(run_every=work.CLASS_POLL_SECONDS)
def _live_leaderboard(challenge: Challenge, part: Part) -> None:
    if challenge not in Challenge.all(visitor.workspace()):
        st.rerun()
    show_leaderboard(challenge, part)


def _show_defence_task(challenge: Challenge) -> None:
    rules, header = challenge.rules, challenge.header
    changes = ", ".join(change.title for change in rules.changes)
    st.markdown(
        f"Hand in a detector of at most **{rules.max_parameters:,} parameters**. Its score is the "
        f"share it catches of hidden attacks on {header.size}-pixel images of "
        + escape_markdown(f"{header.data}: {', '.join(each.title for each in rules.attacks)}. ")
        + f"The server sets the threshold, for **{rules.budget:g}% false alarms** on clean images"
        + (f", some of them changed harmlessly ({changes})." if changes else ".")
    )
    st.caption(
        "The leaderboard uses one half of the hidden images. Your mark uses the other, and is "
        "shown after the deadline. Brackets hold 95% intervals."
    )


def _show_attack_task(challenge: Challenge) -> None:
    rules, header = challenge.rules, challenge.header
    st.markdown(
        f"Change each of the kit's {counted(rules.targets, 'image')} by at most **ε = {rules.eps}**"
        f" of 255, so that the classifier ({escape_markdown(header.classifier)}) gives another "
        f"label and the kit's detector, at K = {rules.k:g}, does not flag it. Your score is the "
        "share that do both. A first attempt, inside the unpacked kit:"
    )
    st.code(challenge.attack_command, language=None, wrap_lines=True)
    with st.container(horizontal=True):
        download_link("The kit", challenge.kit, "kit.zip")
        if st.button("Attack its images in the lab", icon=":material/science:"):
            st.session_state.source = "Challenge"
            st.switch_page(PAGES["Attack lab"], query_params={"view": "Attack one image"})


def _show_own_work(challenge: Challenge, part: Part, member: Member) -> None:
    hand_ins = hand_ins_of(challenge)
    if challenge.is_over:
        st.info("The deadline has passed, so no more hand-ins are taken.")
    else:
        with st.container(), showing_errors():
            (_detector_form if part == "defence" else _images_form)(challenge, member)
        left = max(0, challenge.rules.per_hour - len(hand_ins.in_last_hour(member.id, part)))
        st.caption(
            f"Your last hand-in counts. You have {counted(left, 'hand-in')} left this hour. To "
            "come back from another browser, note the recovery code on the Class page."
        )
    own = hand_ins.of(member.id, part)
    waiting = any(hand_ins.result(each) is None for each in own)
    if challenge.is_over and not waiting:
        counting = counting_scores(challenge, hand_ins, part).get(member.id)
        mark = figures_text(part, counting[1].marks) if counting else "You have none in this part."
        show_banner("Your mark.", mark, "good" if counting else "")
    for each in own[::-1][:SHOWN_HAND_INS]:
        _show_receipt(each, hand_ins.result(each) if challenge.is_in_time(each.time) else LATE)
    if waiting:
        _await_scores(hand_ins, own)


@st.fragment(run_every=work.CLASS_POLL_SECONDS)
def _await_scores(hand_ins: HandIns, own: list[HandIn]) -> None:
    if all(hand_ins.result(each) is not None for each in own):
        st.rerun()


def _show_receipt(hand_in: HandIn, result: Score | str | None) -> None:
    outcome = result or "It is safely kept, and waits to be scored."
    if isinstance(result, Score):
        outcome = result.remark or f"Leaderboard: {figures_text(hand_in.part, result.leaderboard)}"
    with st.container(border=True):
        received = f"Received {hand_in.file} on {time_text(hand_in.time)}."
        st.markdown(f"**{escape_markdown(received)}**  \n{escape_markdown(outcome)}")


def _detector_form(challenge: Challenge, member: Member) -> None:
    workspace = visitor.workspace()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox(
            "One of your detectors", own_detector_names(workspace), placeholder="Train one first"
        )
        key = f"hand-in-{challenge.folder.name}-{name}"
        pressed = st.button("Hand in", key=key, type="primary", disabled=not name)
    label = "Or a detector file, which is handed in as it arrives"
    files = uploads.take(label, challenge.folder.name, max_upload_size=MAX_BYTES // 10**6)
    if pressed and name:
        _hand_in(
            challenge, member, detector_entry(challenge, find_detector(workspace, name), name), name
        )
    elif files:
        # Taken off only afterwards, so that a click meanwhile does not lose the hand-in.
        try:
            if len(files) > 1:
                raise LesError("Hand in one detector file at a time.")
            entry = uploaded_detector_entry(challenge, *files[0])
            _hand_in(challenge, member, entry, files[0][0])
        except OSError as error:
            raise LesError(NOT_KEPT) from error
        finally:
            files.clear()


def _images_form(challenge: Challenge, member: Member) -> None:
    """Files arrive in several rounds on a slow line, so they are gathered and then handed in."""
    label, key = "Your images: PNG files, or one .zip, .npy or .npz", tray_key(challenge)
    if files := uploads.file_uploader(label, key, MAX_BYTES).files:
        names = some([name for name, _ in files])
        st.caption(escape_markdown(f"Not handed in yet: {names}"))
        if st.button(f"Hand in {counted(len(files), 'file')}", f"hand-in-{key}", type="primary"):
            _hand_in(challenge, member, images_entry(challenge, list(files)), names)
            uploads.empty(key)
            st.rerun()


def _hand_in(challenge: Challenge, member: Member, entry: Entry, file: str) -> None:
    hand_ins = hand_ins_of(challenge)
    before = hand_ins.of(member.id, entry.part)
    hand_in = hand_ins.add(member, entry, file)
    hand_ins.score_in_background()
    if hand_in in before:
        st.toast("That is your last hand-in already.")
