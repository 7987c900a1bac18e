"""A class that does anything, in any order, over a few browsers, against a plain dictionary."""

import re
import shutil
import tempfile
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from les_core import LesError
from les_core.base.workspace import Workspace
from les_core.classroom.challenges import hand_ins
from les_core.classroom.challenges.challenge import Challenge, challenges_folder, now
from les_core.classroom.challenges.entries import Entry
from les_core.classroom.challenges.hand_ins import HandIns
from les_core.classroom.challenges.marks import class_rows, standings
from les_core.classroom.roster import Roster
from les_core.classroom.tokens import new_token
from les_core.detectors.library import own_detector_names, saved_path

BROWSERS, NAMES = st.integers(0, 2), st.sampled_from(["Ada", "Bo", "Cy"])
PICK = st.integers(0, 5)
START = now()


@dataclass(eq=False)
class Person:
    name: str = ""
    code: str = ""
    is_guest: bool = True
    is_removed: bool = False
    uploads: set = field(default_factory=set)


def one_of(options, pick):
    return list(options)[pick % len(options)]


class AnyOrder(RuleBasedStateMachine):
    def __init__(self, template, root, clock):
        super().__init__()
        self.template, self.clock, self.ticks = template, clock, count(1)
        self.owner = Workspace(*[Path(tempfile.mkdtemp(dir=root))] * 3)
        self.roster, self.kept = Roster(self.owner), {}
        self.tokens, self.spent = [new_token() for _ in range(3)], []
        # The test's own account.
        self.holders, self.named = [Person() for _ in range(3)], []
        self.deadlines, self.handed_in = {}, {}

    def tick(self):
        number = next(self.ticks)
        self.clock[0] = START + timedelta(hours=number)
        return number

    def present(self):
        return [each for each in self.named if not each.is_removed]

    def is_taken(self, name, is_guest):
        return any((each.name, each.is_guest) == (name, is_guest) for each in self.present())

    def stored(self, person):
        return next(m for m in self.roster.members.values() if m.recovery_code == person.code)

    def id_in(self, browser):
        return self.roster.person(self.tokens[browser])

    def hand_over(self, browser, token, person):
        if not (before := self.holders[browser]).name and person.name:
            person.uploads |= before.uploads
        if token != self.tokens[browser]:
            self.spent.append(self.tokens[browser])
        self.tokens[browser], self.holders[browser] = token, person

    def enrol(self, browser, person):
        person.code = self.roster.members[self.id_in(browser)].recovery_code
        self.named += [person] if person not in self.named else []

    @initialize()
    def begin(self):
        self.create()
        self.join(0, "Ada")

    @rule(browser=BROWSERS, name=NAMES)
    def join(self, browser, name):
        before, arguments = self.holders[browser], (self.roster.codes.join, name)
        if self.is_taken(name, False) and (before.name, before.is_guest) != (name, False):
            with pytest.raises(LesError, match="under that name"):
                self.roster.admit(self.tokens[browser], *arguments)
            return
        person = before if before.name == name else Person(name)
        person.is_guest = False
        self.hand_over(browser, self.roster.admit(self.tokens[browser], *arguments).token, person)
        self.enrol(browser, person)

    @rule(browser=BROWSERS, name=NAMES)
    def give_a_name(self, browser, name):
        if not (self.holders[browser].name or self.is_taken(name, True)):
            self.roster.give_name(self.tokens[browser], name)
            self.holders[browser].name = name
            self.enrol(browser, self.holders[browser])

    @rule(browser=BROWSERS)
    def sign_out(self, browser):
        self.roster.sign_out(self.tokens[browser])
        self.hand_over(browser, new_token(), Person())

    @precondition(present)
    @rule(pick=PICK)
    def remove(self, pick):
        person = one_of(self.present(), pick)
        self.roster.remove(self.stored(person).id)
        person.is_removed = True
        for browser in [place for place, each in enumerate(self.holders) if each is person]:
            self.hand_over(browser, new_token(), Person())

    @precondition(present)
    @rule(pick=PICK, name=NAMES)
    def rename(self, pick, name):
        person = one_of(self.present(), pick)
        if name != person.name and self.is_taken(name, person.is_guest):
            with pytest.raises(LesError, match="someone else's"):
                self.roster.rename(self.stored(person).id, name)
        else:
            self.roster.rename(self.stored(person).id, name)
            person.name = name

    @precondition(lambda self: self.named)
    @rule(browser=BROWSERS, pick=PICK)
    def recover(self, browser, pick):
        person, token = one_of(self.named, pick), self.tokens[browser]
        if person.is_removed:
            with pytest.raises(LesError, match=r"not the code|Too many"):
                self.roster.admit(new_token(), person.code)
        else:
            self.hand_over(browser, self.roster.admit(token, person.code).token, person)

    @rule(browser=BROWSERS)
    def upload(self, browser):
        name = f"upload {self.tick()}"
        path = saved_path(self.roster.workspace(self.id_in(browser)), name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        self.holders[browser].uploads.add(name)

    @precondition(lambda self: self.deadlines)
    @rule(browser=BROWSERS, pick=PICK)
    def hand_in(self, browser, pick):
        folder, number = one_of(self.deadlines, pick), self.tick()
        if not (member := self.roster.members.get(self.id_in(browser))):
            return
        # How many of the kit's images are answered shows in the mark's remark.
        images = self.template.arrays()["targets"][: 1 + number % 19].copy()
        images[0, 0, 0, :8] ^= np.unpackbits(np.uint8(number))
        if self.clock[0] > self.deadlines[folder]:
            with pytest.raises(LesError, match="deadline"):
                self.hand_ins(folder).add(member, Entry(images), f"{number}")
        else:
            self.hand_ins(folder).add(member, Entry(images), f"{number}")
            own = self.handed_in[folder].setdefault(self.holders[browser], [])
            own.append((self.clock[0], f"{number}", 20 - len(images)))

    @precondition(lambda self: len(self.deadlines) < 2)
    @rule()
    def create(self):
        folder = challenges_folder(self.owner) / f"{self.tick()}"
        shutil.copytree(self.template.folder, folder)
        self.handed_in[folder], self.deadlines[folder] = {}, None
        self.move_deadline(len(self.deadlines) - 1, 100)

    @precondition(lambda self: self.deadlines)
    @rule(pick=PICK)
    def delete(self, pick):
        Challenge.read(folder := one_of(self.deadlines, pick)).delete()
        del self.deadlines[folder], self.handed_in[folder]

    @precondition(lambda self: self.deadlines)
    @rule(pick=PICK, hours=st.sampled_from([-2.5, -0.5, 100]))
    def move_deadline(self, pick, hours):
        folder = one_of(self.deadlines, pick)
        self.deadlines[folder] = self.clock[0] + timedelta(hours=hours)
        Challenge.read(folder).move_deadline(self.deadlines[folder])

    @rule()
    def restart(self):
        self.roster, self.kept = Roster(self.owner), {}

    def hand_ins(self, folder):
        return self.kept.setdefault(folder, HandIns(folder))

    @invariant()
    def nobody_holds_another_s_work(self):
        assert not any(map(self.roster.person, self.spent))
        for browser, person in enumerate(self.holders):
            own = self.id_in(browser)
            assert set(own_detector_names(self.roster.workspace(own))) == person.uploads
            assert self.roster.name_of(own) == (person.name or "A visitor")
            for folder, handed_in in self.handed_in.items():
                receipts = [each.file for each in self.hand_ins(folder).of(own, "attack")]
                assert receipts == [file for _, file, _ in handed_in.get(person, [])]

    @invariant()
    def the_marks_are_the_dictionary_s(self):
        for folder, handed_in in self.handed_in.items():
            challenge, kept, expected = Challenge.read(folder), self.hand_ins(folder), {}
            for person in {*handed_in, *(each for each in self.present() if not each.is_guest)}:
                own = handed_in.get(person, [])
                in_time = [each[1:] for each in own if each[0] <= self.deadlines[folder]]
                file, unanswered = in_time[-1] if in_time else ("", 0)
                expected[person] = (
                    person.name,
                    file,
                    unanswered,
                    len(own),
                    len(in_time) < len(own),
                )
            rows = [row for row in class_rows(challenge, kept, self.roster) if row.part == "attack"]
            assert sorted(map(facts, rows)) == sorted(expected.values())
            for row in rows:
                is_namesake = sum(each.name == row.name for each in rows) > 1
                assert ("have this name" in row.problem) == is_namesake
            for browser, viewer in enumerate(self.holders):
                board = standings(challenge, kept, "attack", self.roster, self.id_in(browser))
                assert {each.file for each, _ in board} == {
                    file
                    for person, (_, file, *_) in expected.items()
                    if file and not person.is_removed and (person.is_guest or not viewer.is_guest)
                }


def facts(row):
    unanswered = re.search(r"(\d+) with no image", row.remark)
    is_late = "after the deadline" in row.remark
    return row.name, row.file, int(unanswered[1]) if unanswered else 0, row.hand_ins, is_late


def test_nothing_is_crossed_in_any_order(made, tmp_path, monkeypatch):
    clock = [START]
    monkeypatch.setattr(hand_ins, "now", lambda: clock[0])
    header = made.header.changed(rules=made.rules.changed(parts=["attack"]))
    shutil.copytree(made.folder, tmp_path / "template")
    (template := Challenge(tmp_path / "template", header)).save()
    run_state_machine_as_test(
        lambda: AnyOrder(template, tmp_path, clock),
        settings=settings(max_examples=60, stateful_step_count=40),
    )
