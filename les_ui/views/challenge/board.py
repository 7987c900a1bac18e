"""What teacher and students both see of a challenge: its times and its leaderboards."""

from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from functools import partial
from zoneinfo import ZoneInfo

import pandas as pd
import streamlit as st

from les_core.classroom.challenges.challenge import Challenge, Part
from les_core.classroom.challenges.hand_ins import hand_ins_of
from les_core.classroom.challenges.marking import Figure, Figures
from les_core.classroom.challenges.marks import standings
from les_ui.figures.tables import html_table
from les_ui.session import visitor
from les_ui.widgets.tables import table_downloads

SCORE_NAMES = {"defence": "Attacks caught", "attack": "Images through"}


def own_zone() -> tzinfo:
    """The browser's, since a hosted server is seldom where its class is."""
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(st.context.timezone or "UTC")
    return UTC


def time_text(moment: datetime) -> str:
    return f"{moment.astimezone(own_zone()):%d %b %Y, %H:%M %Z}"


def deadline_text(challenge: Challenge) -> str:
    state = "Closed since" if challenge.is_over else "Open until"
    return f"{state} {time_text(challenge.rules.deadline)}."


def with_interval(figure: Figure) -> str:
    return f"{figure.value:.1%} ({figure.low:.0%} to {figure.high:.0%})"


def figures_text(part: Part, figures: Figures) -> str:
    alarms = f", false alarms {with_interval(figures.false_alarms)}" if figures.false_alarms else ""
    return f"{SCORE_NAMES[part]} {with_interval(figures.score)}{alarms}."


def show_leaderboard(challenge: Challenge, part: Part) -> None:
    roster, person = visitor.classroom(), visitor.person()
    ranked = standings(challenge, hand_ins_of(challenge), part, roster, person)
    st.subheader("Leaderboard", anchor=False)
    if not ranked:
        st.caption("Nothing has been scored yet.")
        return
    scores = [score.leaderboard.score.value for _, score in ranked]
    heads, rows = ["Place", "Name", SCORE_NAMES[part]], []
    heads += ["False alarms", "Parameters"] if part == "defence" else []
    for hand_in, score in ranked:
        figures = score.leaderboard
        place = scores.index(figures.score.value) + 1
        row = [place, roster.name_of(hand_in.person), with_interval(figures.score)]
        if figures.false_alarms:
            row += [f"{figures.false_alarms.value:.1%}", f"{hand_in.parameters:,}"]
        rows.append(row)
    people = [hand_in.person for hand_in, _ in ranked]
    st.html(html_table(heads, rows, [place for place, each in enumerate(people) if each == person]))
    table_downloads(partial(pd.DataFrame, rows, columns=heads), f"leaderboard-{part}")
