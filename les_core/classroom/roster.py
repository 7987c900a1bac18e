"""Who may come in, and whom each browser's token points at. It outlasts a restart."""

import logging
import secrets
import shutil
import threading
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

from les_core.base.errors import LesError
from les_core.base.storage import Header, write_atomically
from les_core.base.workspace import Workspace
from les_core.classroom.codes import Brake, Codes, WrongCode, matches, new_code
from les_core.classroom.dispatch import Dispatcher
from les_core.classroom.people import (
    TEACHER,
    Member,
    as_read,
    guests_folder,
    students_folder,
    tidy_name,
)
from les_core.classroom.room import bring_along
from les_core.classroom.tokens import Browsers, mark_of, new_token

MAX_VISITORS = 200
MAX_BROWSERS = 10

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Admission:
    token: str  # in place of the one that the browser came with
    is_new: bool = False
    brought: tuple[str, ...] = ()  # what they had made as a visitor, under its present names


class Roster:
    """Whenever a browser changes hands, it gets a new token and its old one is retired."""

    def __init__(self, owner: Workspace) -> None:
        self.owner = owner
        self.folder = owner.home / "classroom"
        self.dispatcher = Dispatcher()
        self._lock = threading.RLock()
        has_codes = (self.folder / "codes.json").exists()
        self.codes = self._lasting_codes()
        self.browsers = self._stored_browsers()
        self.removed = self._stored_members("removed")  # those whose hand-ins are still marked
        self._entrants = self.entrants()
        self._index(self._stored_members("members"))
        if self.browsers.owner and not has_codes:
            self._retire(*self.browsers.owner)

    def person(self, token: str) -> str | None:
        """None for a retired token. One that is not known is that of a visitor without a name."""
        return self.person_marked(mark_of(token))

    def person_marked(self, mark: str) -> str | None:
        return self._pointers.get(mark, mark)

    def is_enrolled(self, person: str) -> bool:
        """The owner, or someone who came in with the join code."""
        return person == TEACHER or (person in self.members and not self.members[person].guest)

    def name_of(self, person: str) -> str:
        member = self.members.get(person)
        return member.name if member else "You" if person == TEACHER else "A visitor"

    def workspace(self, person: str) -> Workspace:
        if person == TEACHER:
            return self.owner
        root = students_folder if self.is_enrolled(person) else guests_folder
        return replace(self.owner, home=root(self.owner) / person)

    def entrants(self) -> set[str]:
        """Everyone who has handed in."""
        receipts = self.folder.glob("challenges/*/hand-ins/*.json")
        return {path.name.partition("-")[0] for path in receipts}

    def admit(
        self, token: str, code: str, name: str = "", address: str = "", lost: Container[str] = ()
    ) -> Admission:
        """By a join code with a name, a recovery code or the teacher code.

        `lost` are the students whose browser has forgotten them.
        """
        if not code.strip():
            raise LesError("Type the code.")
        with self._lock, self._brake.attempt(token, address):
            if matches(code, self.codes.teacher) or matches(code, self.codes.owner):
                return self.admit_owner(token)
            for member in self.members.values():
                if matches(code, member.recovery_code):
                    return self._point(token, member)
            if not matches(code, self.codes.join):
                raise WrongCode("That is not the code. Check it, and type it again.")
            return self._join(token, tidy_name(name), lost)

    def admit_owner(self, token: str) -> Admission:
        with self._lock:
            if self.person(token) == TEACHER:
                return Admission(token)
            fresh = new_token()
            self.browsers = self.browsers.adding_owner(mark_of(fresh))
            return Admission(fresh, brought=self._hand_over(token, TEACHER))

    def give_name(self, token: str, name: str) -> None:
        """On a public server. The visitor stays the same person, so their work goes on."""
        with self._lock:
            if (person := self.person(token)) != mark_of(token) or person in self.members:
                return
            self._check_place(guest=True)
            self._save(self._newcomer(person, name, guest=True).changed(browsers=[person]))
            with suppress(OSError):  # The folder's time says how long they have been idle.
                self.workspace(person).home.mkdir(parents=True, exist_ok=True)

    def rename(self, person: str, name: str) -> None:
        with self._lock:
            if not (member := self.members.get(person)):
                raise LesError("That person has been removed.")
            if (other := self._named(name, guest=member.guest)) and other.id != person:
                raise LesError(f"{other.name} is someone else's name. Add an initial.")
            self._save(member.changed(name=tidy_name(name)))

    def sign_out(self, token: str) -> None:
        with self._lock:
            member, mark = self.members.get(self.person(token) or ""), mark_of(token)
            self._retire(mark)
            if member:
                with suppress(LesError):  # The token is retired all the same.
                    self._save(member.changed(browsers=[m for m in member.browsers if m != mark]))

    def remove(self, person: str) -> None:
        """With their runs and detectors. Their hand-ins are the challenge's."""
        with self._lock:
            if not (member := self.members.get(person)):
                return
            home = self.workspace(person).home
            self.dispatcher.cancel_all(person, "the server")
            if person in self.entrants():
                self.removed[person] = gone = member.changed(recovery_code="", browsers=())
                self._write_if_possible(f"removed/{person}.json", gone)
            (self.folder / "members" / f"{person}.json").unlink(missing_ok=True)
            self._retire(*member.browsers)
            self._index({key: each for key, each in self.members.items() if key != person})
            shutil.rmtree(home, ignore_errors=True)

    def remove_guests_without_work(self) -> None:
        with self._lock:
            entrants = self.entrants()
            for person, member in self.members.items():
                if member.guest and not (person in entrants or self._has_files(person)):
                    self.remove(person)

    def renew(self, which: Literal["join", "teacher"], staying: str = "") -> None:
        """Students stay. A new teacher code signs the owner out, but for the token that stays."""
        with self._lock:
            keys = ["join"] if which == "join" else ["teacher", "owner"]
            codes = self.codes.changed(**{key: getattr(Codes(), key) for key in keys})
            leaving = set(self.browsers.owner) - {mark_of(staying)} if which == "teacher" else ()
            self._write("browsers.json", browsers := self.browsers.retiring(tuple(leaving)))
            self._write("codes.json", codes)
            self.codes, self.browsers = codes, browsers
            self._index(self.members)

    def _join(self, token: str, name: str, lost: Container[str]) -> Admission:
        """Under another name than the browser's present one, it is someone else who joins."""
        present = self.members.get(self.person(token) or "")
        is_same = present is not None and as_read(present.name) == as_read(name)
        if present and is_same and not present.guest:
            return Admission(token)
        holder = self._named(name, guest=False)
        if holder and holder.id in lost and not self._has_work(holder.id):
            return self._point(token, holder)
        student = self._newcomer(secrets.token_hex(10), name, guest=False)
        self._check_place(guest=False)
        if not (present and is_same):
            return replace(self._point(token, student), is_new=True)
        self.dispatcher.cancel_all(present.id, "you, on joining the class")
        as_guest = self.workspace(present.id)
        admission = self._point(token, present.changed(guest=False))
        return replace(admission, brought=bring_along(as_guest, self.workspace(present.id)))

    def _point(self, token: str, member: Member) -> Admission:
        if self.person(token) == member.id and member == self.members[member.id]:
            return Admission(token)
        marks = (*member.browsers, mark_of(fresh := new_token()))
        self._save(member.changed(browsers=marks[-MAX_BROWSERS:]))
        self.browsers = self.browsers.retiring(marks[:-MAX_BROWSERS])
        return Admission(fresh, brought=self._hand_over(token, member.id))

    def _hand_over(self, token: str, person: str) -> tuple[str, ...]:
        """Without a name, nobody could come back for what they made, so it goes with them."""
        visitor = mark_of(token)
        is_nameless = self.person(token) == visitor and visitor not in self.members
        self.sign_out(token)
        if not is_nameless:
            return ()
        self.dispatcher.cancel_all(visitor, "you, on signing in")
        return bring_along(self.workspace(visitor), self.workspace(person))

    def _newcomer(self, person: str, name: str, *, guest: bool) -> Member:
        if self._named(name, guest=guest):
            raise LesError(
                "Someone has joined under that name. If it was you, type your recovery code as "
                "the code; whoever runs the server can look it up. If not, add an initial."
            )
        code = new_code(16)
        return Member(id=person, name=tidy_name(name), recovery_code=code, browsers=(), guest=guest)

    def _named(self, name: str, *, guest: bool) -> Member | None:
        """Guests and students are kept apart, or a stranger could try out who is in the class."""
        same_kind = (each for each in self.members.values() if each.guest == guest)
        return next((each for each in same_kind if as_read(each.name) == as_read(name)), None)

    def _has_work(self, person: str) -> bool:
        return self._has_files(person) or person in self.entrants()

    def _has_files(self, person: str) -> bool:
        return self.workspace(person).home.exists()

    def _check_place(self, *, guest: bool) -> None:
        """A guest whose files went for idleness keeps their name and marks, but no place."""
        holders = [each.id for each in self.members.values() if each.guest == guest]
        if guest and sum(map(self._has_files, holders)) >= MAX_VISITORS:
            raise LesError(f"The server is full, at {MAX_VISITORS} names. Try again later.")
        if not guest and len(holders) >= MAX_VISITORS:
            raise LesError(f"The class is full, at {MAX_VISITORS} students. Tell your teacher.")

    def _retire(self, *marks: str) -> None:
        self.browsers = self.browsers.retiring(marks)
        self._index(self.members)
        self._write_if_possible("browsers.json", self.browsers)

    def _save(self, member: Member) -> None:
        try:
            self._write(f"members/{member.id}.json", member)
        except LesError as error:
            log.warning("%s", error)
            raise LesError("The server's disk cannot be written. Tell whoever runs it.") from error
        self._index(self.members | {member.id: member})

    def _index(self, members: dict[str, Member]) -> None:
        """Replaced whole, so that pages read it without the lock."""
        # A visitor's id is their first token's mark, which must not lead to it once they have left.
        pointers: dict[str, str | None] = dict.fromkeys([*members, *self.removed, *self._entrants])
        pointers |= {mark: each.id for each in members.values() for mark in each.browsers}
        pointers |= dict.fromkeys(self.browsers.owner, TEACHER)
        self.members, self._pointers = members, pointers | dict.fromkeys(self.browsers.retired)

    @cached_property
    def _brake(self) -> Brake:
        return Brake()

    def _lasting_codes(self) -> Codes:
        path = self.folder / "codes.json"
        if not path.exists():
            self._write_if_possible(path.name, codes := Codes.first())
            return codes
        try:
            return Codes.unpack(path.read_bytes(), path)
        except LesError as error:
            raise LesError(f"{error} To get new codes, delete the file.") from error

    def _stored_browsers(self) -> Browsers:
        path = self.folder / "browsers.json"
        if not path.exists():
            return Browsers(server=mark_of(self.codes.owner)[:8])
        try:
            return Browsers.unpack(path.read_bytes(), path)
        except LesError as error:
            raise LesError(f"{error} If you delete it, everyone signs in again.") from error

    def _stored_members(self, kind: str) -> dict[str, Member]:
        members = {}
        for path in sorted(self.folder.glob(f"{kind}/*.json")):
            try:
                member = Member.unpack(path.read_bytes(), path)
                members[member.id] = member
            except LesError as error:
                log.warning("%s", error)
        return members

    def _write(self, name: str, content: Header) -> None:
        keep_private(self.folder)
        write_atomically(self.folder / name, content.pack().encode())

    def _write_if_possible(self, name: str, content: Header) -> None:
        try:
            self._write(name, content)
        except LesError as error:
            log.warning("%s It will hold only until the server stops.", error)


def keep_private(folder: Path) -> None:
    """Other accounts on the machine must not read codes or hidden images."""
    with suppress(OSError):  # The write that follows says what is wrong.
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)


_opening = threading.Lock()
_open = cache(Roster)


def roster_of(owner: Workspace) -> Roster:
    """The one that every page of this process shares."""
    with _opening:
        return _open(owner)
