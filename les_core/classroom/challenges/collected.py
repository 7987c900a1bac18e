"""Marking files that were collected elsewhere. Each is accounted for, and nothing is stored."""

import io
import logging
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from les_core.base.errors import LesError
from les_core.base.progress import Progress, silent
from les_core.base.wording import counted, some
from les_core.base.workspace import Workspace
from les_core.classroom.challenges.challenge import Challenge
from les_core.classroom.challenges.entries import (
    MAX_UNPACKED_BYTES,
    Entry,
    check_size,
    images_entry,
    uploaded_detector_entry,
)
from les_core.classroom.challenges.likeness import traits_of
from les_core.classroom.challenges.marking import score_entry
from les_core.classroom.challenges.marks import Order, Row, Work, cross_check
from les_core.classroom.challenges.platforms import PLAIN, Submission, find_submissions
from les_core.data.decode import plain_causes
from les_core.data.pictures import ARCHIVE_MAGIC, archive_members, is_clutter, is_meant_as_image

# Unpacking a download gives its files times that are moments apart.
BY_FILE_TIME = Order("older file", "newer file", timedelta(minutes=1))

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Piece:
    """A file, or a member of a zip."""

    name: str
    content: bytes
    time: datetime

    @property
    def is_image(self) -> bool:
        return is_meant_as_image(self.name, len(self.content), lambda: io.BytesIO(self.content))


def folder_rows(
    challenge: Challenge, folder: Path, workspace: Workspace, progress: Progress = silent
) -> list[Row]:
    root, submissions = find_submissions(folder)
    rows, tally = list[Row](), Counter[str]()
    for done, (person, submission) in enumerate(submissions.items()):
        progress("Marking", done, len(submissions))
        own = list(_student_rows(challenge, partial(Row, person), submission, root, tally))
        for row in own if submission.is_late else ():
            row.remarks.append("Canvas calls it late.")
        rows += own
    cross_check(rows, challenge, workspace, BY_FILE_TIME)
    layouts = dict.fromkeys(each.layout for each in submissions.values())
    log.info(
        "Read %s as %s: %s. Their files, with those in zips: %s.",
        root,
        " and ".join(each if each == PLAIN else f"a {each} download" for each in layouts),
        counted(len(submissions), "student"),
        ", ".join(f"{count:,} {fate}" for fate, count in tally.items()) or "none",
    )
    return rows


def _student_rows(
    challenge: Challenge,
    new_row: Callable[..., Row],
    submission: Submission,
    root: Path,
    tally: Counter[str],
) -> Iterator[Row]:
    """Their images are one hand-in. Any other file is taken for a detector."""
    name, images = submission.name, list[Piece]()
    pieces = [piece for place in submission.places for piece in _pieces(place, root)]
    if not pieces:
        yield new_row(name, problems=[f"{submission.places[0].name} holds no files."])
    for piece in pieces:
        if isinstance(piece, Piece) and piece.is_image:
            tally["read as images"] += 1
            images.append(piece)
            continue
        row = new_row(name, hand_ins=1)
        with _noting_problems(row):
            if isinstance(piece, LesError):
                raise piece
            row.file = piece.name
            entry = uploaded_detector_entry(challenge, piece.name, piece.content)
            _score(row, challenge, entry, piece.time)
        tally["marked as detectors" if row.score else "not usable"] += 1
        yield row
    if images:
        row = new_row(name, "attack", some([each.name for each in images]), hand_ins=1)
        with _noting_problems(row):
            files = ((each.name, each.content) for each in images)
            entry = images_entry(challenge, files, lambda error: row.problems.append(str(error)))
            _score(row, challenge, entry, max(each.time for each in images))
        yield row


@contextmanager
def _noting_problems(row: Row) -> Iterator[None]:
    try:
        yield
    except LesError as error:
        row.problems.append(str(error))


def _score(row: Row, challenge: Challenge, entry: Entry, time: datetime) -> None:
    row.score = score_entry(challenge, entry)
    row.part, row.parameters = entry.part, entry.parameters
    row.counting = Work(time, traits_of(challenge, entry))
    row.works = [row.counting]


def _pieces(place: Path, root: Path) -> Iterator[Piece | LesError]:
    for path in sorted(place.rglob("*")) if place.is_dir() else [place]:
        name = path.relative_to(root).as_posix()
        if path.is_dir() or is_clutter(name):
            continue
        try:
            if not path.is_file():
                raise LesError(f"{name} is a broken link, or no ordinary file.")
            check_size(name, (about := path.stat()).st_size)
            time = datetime.fromtimestamp(about.st_mtime, UTC)
            yield from _unpacked(Piece(name, path.read_bytes(), time))
        except LesError as error:
            yield error
        except OSError as error:
            yield LesError(f"{name}: {error.strerror}.")


def _unpacked(file: Piece) -> Iterator[Piece | LesError]:
    if not file.content.startswith(ARCHIVE_MAGIC) or file.name.lower().endswith(".npz"):
        yield file
        return
    with plain_causes(file.name):
        archive = zipfile.ZipFile(io.BytesIO(file.content))
        members = archive_members(archive, file.name, MAX_UNPACKED_BYTES)
    if not members:
        raise LesError(f"{file.name} holds no files.")
    for member, inner in members.items():
        try:
            with plain_causes(name := f"{file.name}/{inner}"):
                piece = Piece(name, archive.read(member), file.time)
            if piece.content.startswith(ARCHIVE_MAGIC) and not inner.lower().endswith(".npz"):
                raise LesError(f"{name} is an archive inside an archive. Unpack the outer one.")
            yield piece
        except LesError as error:
            yield error
