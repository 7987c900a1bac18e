import os
import shutil
import socket
import time

import pytest
from support import ROOT, workspace

from les_core import LesError
from les_core.classroom import idle, roster
from les_core.classroom.people import TEACHER, guests_folder
from les_core.classroom.roster import Roster
from les_core.classroom.serving import Serving
from les_core.classroom.votes import BallotBox
from les_core.detectors.library import own_detector_names
from les_core.jobs.runs import Run


@pytest.fixture
def current():
    return Roster(workspace())


def join(current, name, token="any"):
    return current.admit(token, current.codes.join, name).token


def test_codes_and_members_outlast_a_restart_until_renewed(current):
    first = current.codes
    ada = current.admit("a", f" {first.join.lower()} ", " Ada  L. ").token
    desk, phone = (current.admit(each, first.teacher).token for each in ("desk", "phone"))
    for wrong in ("é", "\ud800", first.join[:-1]):
        with pytest.raises(LesError, match="not the code"):
            current.admit("c", wrong, "Cy")
    later = Roster(workspace())
    (member,) = later.members.values()
    assert (later.codes, member.name, later.person(ada)) == (first, "Ada L.", member.id)
    tablet = later.admit("tablet", member.recovery_code).token
    later.renew("join")
    assert (later.codes.teacher, later.codes.owner) == (first.teacher, first.owner)
    later.renew("teacher", staying=desk)
    last = Roster(workspace())
    for old in (first.join, first.teacher, first.owner):
        with pytest.raises(LesError, match="not the code"):
            last.admit("d", old, "Di")
    assert list(map(last.person, (tablet, desk, phone, "a"))) == [member.id, TEACHER, None, None]
    assert last.browsers.server == current.browsers.server
    assert not last.folder.stat().st_mode & 0o077
    (last.folder / "codes.json").unlink()
    assert Roster(workspace()).person(desk) is None


@pytest.mark.parametrize(
    "name", ["", " \u200b", "x" * 41, "a\0b", "\u202eadA", "A\u200bDA", "ＡＤＡ"]
)
def test_a_name_is_printable_and_nobody_else_s(current, name):
    current.admit("a", current.codes.join, "Ada")
    with pytest.raises(LesError, match="name"):
        current.admit("b", current.codes.join, name)
    assert len(current.members) == 1


def test_names_that_never_return_do_not_fill_a_server(current, monkeypatch):
    monkeypatch.setattr(roster, "MAX_VISITORS", 1)
    current.give_name("a", "../Ada")
    home = current.workspace(current.person("a")).home
    assert home.parent == guests_folder(workspace())
    hand_in_as(current, home.name)
    with pytest.raises(LesError, match="full"):
        current.give_name("b", "Bo")
    join(current, "../Ada")
    with pytest.raises(LesError, match="full"):
        join(current, "Cy", "c")
    os.utime(home, (0, 0))
    idle.remove_idle(current, hours=1)
    current.give_name("b", "Bo")
    assert current.name_of(current.person("a")) == "../Ada"


def hand_in_as(current, person):
    (receipts := current.folder / "challenges" / "any" / "hand-ins").mkdir(parents=True)
    (receipts / f"{person}-0.json").touch()


def test_the_cookie_of_someone_whom_an_earlier_release_removed_leads_nowhere(current):
    hand_in_as(current, current.person("kept cookie"))
    assert Roster(workspace()).person("kept cookie") is None


def test_a_student_whose_browser_forgot_them_gets_their_name_back_until_they_have_work(current):
    ada = current.person(join(current, "Ada"))
    with pytest.raises(LesError, match="recovery code"):
        join(current, "Ada", "reloaded")
    again = current.admit("reloaded", current.codes.join, "ada", lost={ada})
    assert current.person(again.token) == ada
    hand_in_as(current, ada)
    with pytest.raises(LesError, match="recovery code"):
        current.admit("other", current.codes.join, "Ada", lost={ada})


def test_what_a_visitor_made_comes_along(current):
    join(current, "Ada")
    (ada,) = current.members.values()
    own, visiting = current.workspace(ada.id), current.workspace(current.person("v"))
    for each in (own, visiting):
        shutil.copytree(ROOT / "tests/stored-v1/home", each.home)
    admission = current.admit("v", ada.recovery_code)
    assert admission.brought == ("finished 2", "one stage 2", "own photos 2")
    assert Run(own, "finished 2").finished and len(Run(own, "one stage 2").stages()) == 1
    assert (own.home / "evaluations" / "finished 2.standard.safetensors").exists()
    assert len(own_detector_names(own)) == 4 and not visiting.home.exists()


def test_guessing_is_braked_even_with_new_cookies(current, monkeypatch):
    for browser in range(30):
        with pytest.raises(LesError, match="not the code"):
            current.admit(str(browser), "GUESS", "Eve", "192.0.2.1")
    with pytest.raises(LesError, match="Too many wrong codes"):
        current.admit("new", current.codes.teacher, "Eve", "192.0.2.1")
    assert current.admit("ada", current.codes.join, "Ada", "192.0.2.2").is_new
    later = time.time() + 61
    monkeypatch.setattr(time, "time", lambda: later)
    token = current.admit("new", current.codes.teacher, "", "192.0.2.1").token
    assert current.person(token) == TEACHER


def test_only_idle_visitors_lose_their_files(current):
    for name in ("named", "handed in"):
        current.give_name(name, name)
    tokens = {each: each for each in ("idle", "back", "named", "handed in")}
    tokens["student"] = join(current, "Ada")
    own = {name: current.workspace(current.person(token)) for name, token in tokens.items()}
    for each in own.values():
        (each.home / "runs").mkdir(parents=True)
        os.utime(each.home, (0, time.time() - 2 * 3600))
    hand_in_as(current, current.person("handed in"))
    idle.remove_idle(current, hours=2.1)
    assert all(each.home.exists() for each in own.values())
    idle.note_visit(own["back"])
    idle.remove_idle(current, hours=1.9)
    assert [name for name in own if own[name].home.exists()] == ["back", "student"]
    assert {member.name for member in current.members.values()} == {"Ada", "handed in"}


def test_a_vote_counts_each_person_once_and_only_while_it_is_open(tmp_path):
    box = BallotBox(tmp_path / "vote.json")
    box.open("q", "Which?", ("a", "b", "c"))
    first = box.vote.id
    for person, option in (("ada", 0), ("bo", 2), ("ada", 2), ("cy", 1)):
        box.cast(first, f"person {person}", option)
    box.open("q", "Which?", ("a", "b", "c"))
    assert BallotBox(box.path).vote.counts == [0, 1, 2]
    assert "person" not in box.path.read_text()
    box.reveal(first, ("c", "Because."))
    with pytest.raises(LesError, match="not counted"):
        box.cast(first, "di", 0)
    box.open("next", "And now?", ("a", "b"))
    with pytest.raises(LesError, match="not counted"):
        box.cast(first, "di", 0)
    box.close(first)
    assert box.vote.counts == [0, 0]
    box.close(box.vote.id)
    assert BallotBox(box.path).vote is None


def test_addresses():
    assert Serving().addresses("::1", 80, "les/") == ["http://[::1]:80/les"]
    assert Serving().own_address("0.0.0.0", 80) == "http://127.0.0.1:80"
    assert Serving(url="https://example.org").addresses("0.0.0.0", 80) == ["https://example.org"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--classroom --public", "not both"),
        ("--idle-hours 3", "goes with --public"),
        ("--public --idle-hours 0", "above 0"),
        ("--url example.org", "such as https://"),
        ("--port BUSY", "Cannot listen"),
    ],
)
def test_les_app_refuses_before_it_prints_a_secret(les, monkeypatch, flags, cause):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    with socket.create_server(("127.0.0.1", 0)) as busy:
        status, out, error = les("app", *flags.replace("BUSY", str(busy.getsockname()[1])).split())
    assert (status, out) == (2, "")
    assert cause in error
