from unittest.mock import Mock

import pytest
from support import workspace

from les_core import LesError
from les_core.classroom.roster import Roster
from les_ui.session import visits


@pytest.fixture
def tabs(monkeypatch):
    """Four visitors' tabs, each with an upload."""
    roster = Roster(workspace())
    names = ("open", "closed", "back", "signed out")
    held = {name: visits.Visit(name, roster.person(name), True, {"uploads": 1}) for name in names}
    monkeypatch.setattr(visits, "_visits", dict(held))
    monkeypatch.setattr(visits, "internals", Mock())
    return roster, held


def test_uploads_are_dropped_once_their_tab_has_stayed_closed_or_their_owner_left(tabs):
    (roster, held), connected = tabs, {"open", "signed out"}
    visits.internals.is_connected = connected.__contains__
    roster.sign_out("signed out")
    visits.sweep(roster, 0)
    assert [name for name in held if held[name].memory] == ["open", "closed", "back"]
    connected.add("back")
    visits.sweep(roster, visits.GRACE_SECONDS)
    assert [name for name in held if held[name].memory] == ["open", "back"]
    assert visits.internals.close_session.call_count == 2


def test_a_full_server_turns_away_only_new_visitors(tabs, monkeypatch):
    roster, held = tabs
    monkeypatch.setattr(visits, "MAX_VISITORS", len(held))
    with pytest.raises(LesError, match="full"):
        visits.begin(visits.Visit("new", "new", True), roster)
    for person in (held["open"].person, "teacher"):
        visits.begin(visits.Visit("second tab", person, True), roster)
