"""The leaderboard and the table of marks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

import numpy as np

from les_core.base.errors import LesError
from les_core.base.progress import Progress, silent
from les_core.base.wording import counted, printable
from les_core.base.workspace import CHECKPOINTS, Workspace
from les_core.classroom.challenges.challenge import Challenge, Part
from les_core.classroom.challenges.entries import Entry
from les_core.classroom.challenges.hand_ins import HandIn, HandIns
from les_core.classroom.challenges.likeness import Gallery, traits_of
from les_core.classroom.challenges.marking import Score
from les_core.classroom.people import as_read
from les_core.classroom.roster import Roster
from les_core.detectors.les.detector import LesDetector

if TYPE_CHECKING:
    import pandas as pd

FIGURES = ("score", "false_alarms", "roc_auc")
BOUNDS = {"": "value", "_low": "low", "_high": "high"}
COLUMNS = (
    *("name", "part"),
    *(figure + bound for figure in FIGURES for bound in BOUNDS),
    *("leaderboard_score", "parameters", "handed_in", "hand_ins", "file", "identical_to"),
    *("remark", "problem"),
)

Standing = tuple[HandIn, Score]


@dataclass(frozen=True, eq=False)
class Work:
    time: datetime
    traits: np.ndarray


@dataclass(eq=False)
class Row:
    person: str
    name: str
    part: Part | None = None
    file: str = ""
    hand_ins: int = 0
    parameters: int | None = None
    score: Score | None = None
    counting: Work | None = None
    works: list[Work] = field(default_factory=list)  # with those that do not count
    identical_to: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def remark(self) -> str:
        return " ".join(filter(None, [self.score.remark if self.score else "", *self.remarks]))

    @property
    def problem(self) -> str:
        return " ".join(self.problems)


@dataclass(frozen=True)
class Order:
    """How a match says who was first."""

    earlier: str = "handed in first"
    later: str = "handed in later"
    unsure_within: timedelta = timedelta(0)

    def naming(self, name: str, theirs: datetime, own: datetime) -> str:
        if abs(theirs - own) <= self.unsure_within:
            return name
        return f"{name} ({self.earlier if theirs < own else self.later})"


def counting_scores(challenge: Challenge, hand_ins: HandIns, part: Part) -> dict[str, Standing]:
    """Everyone's last hand-in that came in time and has a score."""
    return {
        each.person: (each, score)
        for each in hand_ins.all()
        if each.part == part and challenge.is_in_time(each.time)
        if isinstance(score := hand_ins.result(each), Score)
    }


def standings(
    challenge: Challenge, hand_ins: HandIns, part: Part, roster: Roster, viewer: str
) -> list[Standing]:
    """Best on the leaderboard's half first. Only the class sees the class."""
    seen = [
        standing
        for person, standing in counting_scores(challenge, hand_ins, part).items()
        if person in roster.members
        if roster.is_enrolled(viewer) or not roster.is_enrolled(person)
    ]
    return sorted(seen, key=lambda pair: (-pair[1].leaderboard.score.value, pair[0].time))


def class_rows(
    challenge: Challenge, hand_ins: HandIns, roster: Roster, progress: Progress = silent
) -> list[Row]:
    """A row for each student and part, and for whoever else has handed in."""
    every, known = hand_ins.all(), roster.removed | roster.members
    for done, hand_in in enumerate(every):
        progress("Marking", done, len(every))
        hand_ins.score(hand_in)
        hand_ins.traits(hand_in)
    names = {each.id: each.name for each in roster.members.values() if not each.guest}
    names |= {e.person: known[e.person].name if e.person in known else e.name for e in every}
    rows = []
    for part in challenge.rules.parts:
        counting = counting_scores(challenge, hand_ins, part)
        for person, name in names.items():
            rows.append(row := Row(person, name, part))
            own = [each for each in every if (each.person, each.part) == (person, part)]
            _fill(row, challenge, hand_ins, own, counting.get(person))
            if person not in roster.members:
                row.remarks.append("They have been removed.")
            elif not roster.is_enrolled(person):
                row.remarks.append("They came without a join code.")
    cross_check(rows, challenge, roster.owner, Order())
    for key, why in hand_ins.damaged.items():
        person = key.partition("-")[0]
        rows.append(Row(person, names.get(person, key), problems=[why]))
    return rows


def _fill(
    row: Row, challenge: Challenge, hand_ins: HandIns, own: list[HandIn], standing: Standing | None
) -> None:
    counts, row.score = standing or (None, None)
    row.hand_ins = len(own)
    for each in own:
        result, traits = hand_ins.score(each), hand_ins.traits(each)
        work = Work(each.time, np.empty((0, 0)) if traits is None else traits)
        row.works.append(work)
        if each == counts:
            row.file, row.parameters, row.counting = each.file, each.parameters, work
            row.problems.clear()
        elif isinstance(result, str) and challenge.is_in_time(each.time):
            when = f"{each.time:%Y-%m-%d %H:%M %Z}"
            row.problems.append(f"{each.file}, handed in at {when}: {result}")
    if late := sum(not challenge.is_in_time(each.time) for each in own):
        row.remarks.append(f"Kept but not counted: {counted(late, 'hand-in')} after the deadline.")


def cross_check(rows: list[Row], challenge: Challenge, workspace: Workspace, order: Order) -> None:
    """Point out rows that share a name, and work that several have."""
    namesakes = Counter((as_read(row.name), row.part) for row in rows)
    for row in rows:
        if row.part and (count := namesakes[as_read(row.name), row.part]) > 1:
            row.problems.append(f"{count} rows of this part have this name. Check which counts.")
    for part in challenge.rules.parts:
        own = [row for row in rows if row.part == part]
        if works := [(row, work) for row in own for work in row.works if work.traits.size]:
            gallery = Gallery(part, [work.traits for _, work in works])
            _name_matches(works, gallery, order)
            for words, traits in _given(challenge, workspace) if part == "defence" else ():
                for row, work in (works[index] for index in gallery.alike(traits)):
                    if work is row.counting:
                        row.identical_to.append(words)


def _name_matches(works: list[tuple[Row, Work]], gallery: Gallery, order: Order) -> None:
    """In both rows, also where one of the two has handed in something else since."""
    matches: dict[tuple[Row, Row], str] = {}
    for row, work in works:
        if work is not row.counting:
            continue
        first: dict[Row, datetime] = {}
        for holder, copy in (works[index] for index in gallery.alike(work.traits)):
            first[holder] = min(copy.time, first.get(holder, copy.time))
        for other in (each for each in first if each.person != row.person):
            for one, two in ((row, other), (other, row)):
                matches[one, two] = order.naming(two.name, first[two], first[one])
    for (row, _), words in sorted(matches.items(), key=lambda match: match[1]):
        row.identical_to.append(words)


def _given(challenge: Challenge, workspace: Workspace) -> Iterator[tuple[str, np.ndarray]]:
    """The detectors that every student has."""
    places = {"the challenge's detector": challenge.detector_path}
    for word, root in (("bundled", CHECKPOINTS), ("published", workspace.published)):
        places |= {f"the {word} {p.stem}": p for p in sorted(root.glob("detectors/*.safetensors"))}
    for words, path in places.items():
        with suppress(LesError):
            yield words, traits_of(challenge, Entry(LesDetector.read(path)))


def marks_table(rows: Sequence[Row]) -> pd.DataFrame:
    import pandas as pd

    records = [_record(row) for row in sorted(rows, key=lambda row: row.name.casefold())]
    return pd.DataFrame(records, columns=COLUMNS, dtype=object)


def _record(row: Row) -> dict[str, Any]:
    record: dict[str, Any] = {
        "name": printable(row.name),
        "part": row.part,
        "parameters": str(row.parameters or ""),  # Beside an empty cell, it would become a float.
        "handed_in": row.counting and row.counting.time.isoformat(timespec="seconds"),
        "hand_ins": row.hand_ins,
        "file": printable(row.file),
        "identical_to": printable("; ".join(row.identical_to)),
        "remark": printable(row.remark),
        "problem": printable(row.problem),
    }
    if row.score:
        record["leaderboard_score"] = round(row.score.leaderboard.score.value, 4)
        for key in FIGURES:
            if figure := getattr(row.score.marks, key):
                record |= {key + end: round(getattr(figure, at), 4) for end, at in BOUNDS.items()}
    return record
