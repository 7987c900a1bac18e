"""Keeping hand-ins. One is on the disk before it is acknowledged, and is scored afterwards."""

import logging
import math
import os
import secrets
import threading
from contextlib import suppress
from datetime import timedelta
from functools import cache
from pathlib import Path
from queue import SimpleQueue

import numpy as np
from pydantic import AwareDatetime, Field

from les_core.base.errors import LesError
from les_core.base.storage import Header, write_atomically
from les_core.base.wording import counted, printable
from les_core.classroom.challenges.challenge import Challenge, Part, now
from les_core.classroom.challenges.entries import Entry, detector_entry, images_entry
from les_core.classroom.challenges.likeness import traits_of
from les_core.classroom.challenges.marking import Score, score_entry
from les_core.classroom.people import Member

HOUR = timedelta(hours=1)
MAX_TOTAL_BYTES = 2_000_000_000
NOT_KEPT = "It was not handed in: the server's disk is full or unwritable. Tell its owner."

log = logging.getLogger(__name__)


class HandIn(Header):
    FORMAT = "hand-in"

    key: str = Field(pattern=r"^[\w-]+$")  # the stem of its files
    person: str
    name: str
    part: Part
    file: str
    time: AwareDatetime
    digest: str
    parameters: int | None
    length: int


class HandIns:
    """Of one challenge. Its files never change, so each is read once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.damaged: dict[str, str] = {}  # why a receipt cannot be read, by key
        self._read: dict[str, HandIn] = {}
        self._results: dict[str, Score | str] = {}
        self._traits: dict[str, np.ndarray] = {}
        self._queued: set[str] = set()
        self._reading, self._taking, self._scoring = (threading.Lock() for _ in range(3))

    def all(self) -> list[HandIn]:
        """Oldest first. Another process may have added some."""
        with self._reading:
            names: list[str] = []
            with suppress(FileNotFoundError):
                names = os.listdir(self.folder / "hand-ins")  # noqa: PTH208
            keys = {name.removesuffix(".json") for name in names if name.endswith(".json")}
            for key in keys - self._read.keys() - self.damaged.keys():
                self._load(key)
            return sorted(self._read.values(), key=lambda each: each.time)

    def of(self, person: str, part: Part) -> list[HandIn]:
        return [each for each in self.all() if (each.person, each.part) == (person, part)]

    def in_last_hour(self, person: str, part: Part) -> list[HandIn]:
        return [each for each in self.of(person, part) if each.time > now() - HOUR]

    def add(self, member: Member, entry: Entry, file: str) -> HandIn:
        """Handing in the last one again changes nothing, and costs nothing."""
        time, content = now(), entry.to_bytes()
        with self._taking:
            rules = (challenge := Challenge.read(self.folder)).rules
            if not challenge.is_in_time(time):
                raise LesError("It was not handed in: the deadline has passed.")
            if (own := self.of(member.id, entry.part)) and self._repeats(entry, own[-1]):
                return own[-1]
            if len(recent := self.in_last_hour(member.id, entry.part)) >= rules.per_hour:
                wait = math.ceil((recent[-rules.per_hour].time + HOUR - time).total_seconds() / 60)
                raise LesError(
                    f"It was not handed in: you have {counted(rules.per_hour, 'hand-in')} an hour. "
                    f"The next is free in {counted(wait, 'minute')}."
                )
            if sum(each.length for each in self.all()) + len(content) > MAX_TOTAL_BYTES:
                raise LesError("It was not handed in: this challenge is full. Tell whoever set it.")
            hand_in = HandIn(
                key=f"{member.id}-{secrets.token_hex(4)}",
                person=member.id,
                name=member.name,
                part=entry.part,
                file=printable(file)[:200],
                time=time,
                digest=entry.digest,
                parameters=entry.parameters,
                length=len(content),
            )
            self._keep(hand_in, content)
        return hand_in

    def result(self, hand_in: HandIn) -> Score | str | None:
        """Its score, or why it has none. None while it waits."""
        return self._results.get(hand_in.key)

    def score(self, hand_in: HandIn) -> Score | str:
        with self._scoring:
            if hand_in.key not in self._results:
                self._results[hand_in.key] = self._score(hand_in)
            return self._results[hand_in.key]

    def score_in_background(self) -> None:
        """Also what an earlier server acknowledged, and did not live to score."""
        for hand_in in self.all():
            if hand_in.key not in self._results and hand_in.key not in self._queued:
                self._queued.add(hand_in.key)
                with _opening:
                    _waiting().put((self, hand_in))

    def entry(self, hand_in: HandIn) -> Entry:
        challenge, path = Challenge.read(self.folder), self.work_path(hand_in)
        if hand_in.part == "defence":
            entry = detector_entry(challenge, path, hand_in.file)
        else:
            entry = images_entry(challenge, [(hand_in.file, path.read_bytes())])
        if entry.digest != hand_in.digest:
            raise LesError("Its file has changed since it was handed in.")
        return entry

    def traits(self, hand_in: HandIn) -> np.ndarray | None:
        """What it does, to be compared with others. None if it cannot be read or run."""
        if hand_in.key not in self._traits:
            with suppress(LesError, OSError):
                challenge = Challenge.read(self.folder)
                self._traits[hand_in.key] = traits_of(challenge, self.entry(hand_in))
        return self._traits.get(hand_in.key)

    def work_path(self, hand_in: HandIn) -> Path:
        suffix = "safetensors" if hand_in.part == "defence" else "npy"
        return self.folder / "hand-ins" / f"{hand_in.key}.{suffix}"

    def _repeats(self, entry: Entry, last: HandIn) -> bool:
        with suppress(LesError, OSError):  # One that is damaged may be handed in again.
            return entry.digest == last.digest and entry.repeats(self.entry(last))
        return False

    def _receipt_path(self, key: str) -> Path:
        return self.folder / "hand-ins" / f"{key}.json"

    def _score_path(self, key: str) -> Path:
        return self.folder / "scores" / f"{key}.json"

    def _load(self, key: str) -> None:
        try:
            self._read[key] = HandIn.unpack((path := self._receipt_path(key)).read_bytes(), path)
        except LesError as error:
            self.damaged[key] = str(error)
        with suppress(LesError, OSError):  # A score that is lost is made again.
            self._results[key] = Score.unpack((path := self._score_path(key)).read_bytes(), path)

    def _keep(self, hand_in: HandIn, content: bytes) -> None:
        """The receipt comes last: without it, the work was never handed in."""
        work = self.work_path(hand_in)
        try:
            write_atomically(work, content)
            write_atomically(self._receipt_path(hand_in.key), hand_in.pack().encode())
        except LesError as error:
            log.warning("%s", error)
            with suppress(OSError):
                work.unlink()
            raise LesError(NOT_KEPT) from error
        _flush_names(work.parent)
        _flush_names(self.folder)

    def _score(self, hand_in: HandIn) -> Score | str:
        """A failure is not stored, so the next start tries again."""
        try:
            challenge = Challenge.read(self.folder)
            score = score_entry(challenge, self.entry(hand_in))
        except LesError as error:
            return str(error).replace(f"{self.folder}{os.sep}", "The challenge's ")
        except Exception as error:  # One hand-in must not stop the scoring of the others.
            log.exception("Hand-in %s could not be scored.", hand_in.key)
            return f"It could not be scored ({type(error).__name__}). Tell the server's owner."
        if challenge.images_path.exists():
            with suppress(LesError):  # On a full disk, it is known until the server stops.
                write_atomically(self._score_path(hand_in.key), score.pack().encode())
        return score


def _flush_names(folder: Path) -> None:
    """Against a power cut. Windows cannot open a folder."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@cache
def _waiting() -> SimpleQueue[tuple[HandIns, HandIn]]:
    """One thread scores for every challenge, so that pages keep their share of the processor."""
    queue: SimpleQueue[tuple[HandIns, HandIn]] = SimpleQueue()

    def keep_scoring() -> None:
        while True:
            hand_ins, hand_in = queue.get()
            hand_ins.score(hand_in)

    threading.Thread(target=keep_scoring, daemon=True).start()
    return queue


_opening = threading.Lock()
_open = cache(HandIns)


def hand_ins_of(challenge: Challenge) -> HandIns:
    """The one that every page of this process shares."""
    with _opening:
        return _open(challenge.folder)
