"""Setting challenges, and their marks, on the teacher's desk."""

from datetime import datetime, time, timedelta
from functools import partial

import streamlit as st

from les_core.attacks.catalogue import CATALOGUE, DETECTOR_AWARE, EPS, STRENGTHS, Attack
from les_core.base.errors import LesError
from les_core.base.wording import counted
from les_core.classroom.challenges.challenge import LIMITS, PARTS, Challenge, Rules, now
from les_core.classroom.challenges.hand_ins import hand_ins_of
from les_core.classroom.challenges.marks import Row, class_rows, marks_table
from les_core.classroom.people import MAX_NAME
from les_core.data.everyday import EverydayChange
from les_core.data.sources import native_size
from les_core.detectors.library import DEFAULT_DETECTOR, detector_names
from les_ui.figures.tables import html_table
from les_ui.session import visitor, work
from les_ui.session.messages import escape_markdown, showing_errors
from les_ui.views.challenge.board import deadline_text, own_zone, time_text, with_interval
from les_ui.views.course import confirmed
from les_ui.widgets.model_menus import select_roles
from les_ui.widgets.selection import select_data
from les_ui.widgets.tables import table_downloads

DEFAULTS = {name: field.default for name, field in Rules.model_fields.items()}
ATTACKS = {
    attack.title: attack
    for kind in CATALOGUE.values()
    if kind.family != DETECTOR_AWARE
    for attack in (
        [Attack.of(kind.name, eps=eps) for eps in STRENGTHS]
        if kind.has_eps
        else [Attack.of(kind.name)]
    )
}
AMOUNTS = {
    "jpeg": (95, 85, 75),
    "noise": (1, 2, 4),
    "resize": (75,),
    "blur": (0.5,),
    "sharpen": (50,),
}
CHANGES = {
    change.title: change
    for name, amounts in AMOUNTS.items()
    for change in (EverydayChange(name=name, amount=amount) for amount in amounts)
}


def show_challenges() -> None:
    st.subheader("Challenges", anchor=False)
    challenges = Challenge.all(visitor.workspace())
    for challenge in challenges:
        with st.container(border=True, key=f"challenge-{challenge.folder.name}"), showing_errors():
            _show_one(challenge)
    # A new key closes the form, and empties it, once it has made a challenge.
    round_key = f"new-{st.session_state.get('challenges-made', 0)}"
    with st.container(key=round_key), st.expander("Set a challenge"), showing_errors():
        _creating(round_key)


def _show_one(challenge: Challenge) -> None:
    key, name, hand_ins = challenge.folder.name, challenge.rules.name, hand_ins_of(challenge)
    hand_ins.score_in_background()
    every = hand_ins.all()
    waiting = sum(hand_ins.result(each) is None for each in every)
    st.markdown(
        f"**{escape_markdown(name)}**. {deadline_text(challenge)} {counted(len(every), 'hand-in')} "
        f"from {counted(len({each.person for each in every}), 'student')}"
        + (f", of which {waiting} wait to be scored." if waiting else ".")
    )
    rows = partial(class_rows, challenge, hand_ins, visitor.classroom())
    with st.container(horizontal=True):
        label = "Marks" if challenge.is_over else "Marks so far"
        table_downloads(lambda: marks_table(rows()), f"marks-{key}", label)
        with st.popover("Deadline", key=f"deadline-{key}-{challenge.rules.deadline.timestamp()}"):
            deadline = _deadline_input(f"moved-{key}", challenge.rules.deadline)
            st.caption(
                "Students see their marks as soon as it has passed. Hand-ins that came after it "
                "are kept, and do not count."
            )
            moved = st.button("Move the deadline", key=f"move-{key}")
            if moved or st.button("End it now", key=f"end-{key}", disabled=challenge.is_over):
                challenge.move_deadline(deadline if moved else now())
                st.rerun()
        if confirmed("Delete", f"“{name}”", key, "Its hand-ins and marks are lost for good."):
            challenge.delete()
            st.rerun()
    # Behind a switch, since this page is often on the projector.
    if challenge.is_over and st.toggle("Show the marks", key=f"marks-{key}"):
        with work.waiting() as progress:
            marked = sorted(rows(progress), key=lambda row: row.name.casefold())
        heads = ["Name", "Part", "Mark", "Handed in", "Identical to", "Notes"]
        st.html(html_table(heads, map(_cells, marked)))


def _cells(row: Row) -> list[str]:
    mark = with_interval(row.score.marks.score) if row.score else "none"
    handed_in = time_text(row.counting.time) if row.counting else ""
    notes = " ".join([*row.remarks, *row.problems])
    return [row.name, row.part or "", mark, handed_in, "; ".join(row.identical_to), notes]


def _deadline_input(key: str, value: datetime) -> datetime:
    zone = own_zone()
    local = value.astimezone(zone)
    with st.container(horizontal=True):
        day = st.date_input("Last day", local.date(), key=f"day-{key}", format="YYYY-MM-DD")
        hour = st.time_input(f"Time ({zone})", local.time(), key=f"hour-{key}")
    return datetime.combine(day, hour, zone)


def _creating(key: str) -> None:
    def number(label: str, setting: str, **more: str) -> float:
        low, high = map(type(DEFAULTS[setting]), LIMITS.get(setting, (EPS.low, EPS.high)))
        value: float = st.number_input(
            label, low, high, DEFAULTS[setting], key=f"{setting}-{key}", **more
        )  # type: ignore[call-overload]
        return value

    def some_of(label: str, setting: str, options: dict[str, object]) -> list[object]:
        default = [each.title for each in DEFAULTS[setting]]
        chosen = st.multiselect(label, list(options), default, key=f"{setting}-{key}")
        return [options[title] for title in chosen]

    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input(
            "Name", max_chars=MAX_NAME, placeholder="Homework 1", key=f"name-{key}"
        )
        parts = st.pills(
            "Parts",
            PARTS,
            default=PARTS,
            selection_mode="multi",
            format_func=str.capitalize,
            key=f"parts-{key}",
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        data = select_data("challenge", "cifar10")
        models = select_roles("challenge", ["attacker", "classifier"], native_size(data or ""))
    in_a_week = datetime.now(own_zone()).date() + timedelta(days=7)
    settings: dict[str, object] = {
        "deadline": _deadline_input(key, datetime.combine(in_a_week, time(23, 59), own_zone())),
        "changes": some_of("Harmless changes", "changes", dict(CHANGES)),
    }
    with st.container(horizontal=True):
        settings["budget"] = number("False alarms, in %", "budget", format="%g")
        settings["per_hour"] = number("Hand-ins an hour", "per_hour")
        settings["images"] = number("Images in each half", "images")
    detector = DEFAULT_DETECTOR
    if "defence" in parts:
        settings["attacks"] = some_of("Attacks to catch", "attacks", dict(ATTACKS))
        settings["max_parameters"] = number("Cap on parameters", "max_parameters")
    if "attack" in parts:
        with st.container(horizontal=True):
            names = detector_names(visitor.workspace())
            detector = st.selectbox(
                "Detector to get past", names, names.index(detector), help="Students get a copy."
            )
            settings["eps"] = number("Their ε (in 1/255)", "eps")
            settings["targets"] = number("Images to attack", "targets")
    if (
        st.button("Create the challenge", key=f"create-{key}", type="primary", disabled=not data)
        and data
    ):
        if not parts:
            raise LesError("Choose at least one part.")
        rules = Rules.checked(name=name, parts=parts, **settings)
        with st.spinner("Loading the models…"):
            from les_core.classroom.challenges.creating import create_challenge
        with work.waiting() as progress:
            create_challenge(
                visitor.workspace(), rules, data, detector=detector, **models, progress=progress
            )
            st.session_state["challenges-made"] = st.session_state.get("challenges-made", 0) + 1
        st.rerun()
