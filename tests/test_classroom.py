from unittest.mock import Mock

import pytest
from support import wait_until

from les_core import LesError, paths, preset
from les_core.classroom import links, room
from les_core.classroom.dispatch import Dispatcher
from les_core.classroom.queue import FairQueue
from les_core.detector.library import detector_names, own_detector_names, save_as
from les_core.jobs.runs import Plan, Run
from les_core.tables import as_text


def test_first_requests_go_before_second_ones():
    queue = FairQueue("test", 4)
    tickets = [queue.join(visitor) for visitor in "aabc"]
    assert [queue.place(ticket) for ticket in tickets] == [0, 3, 1, 2]
    with pytest.raises(LesError, match="already have 2"):
        queue.join("a")
    with pytest.raises(LesError, match="full"):
        queue.join("d")
    with pytest.raises(KeyError), queue.turn(tickets[0]):
        raise KeyError
    assert [queue.place(ticket) for ticket in tickets] == [None, 2, 0, 1]


def test_codes_decide_the_role():
    current = room.Room()
    current.admit("a", f" {current.join_code.lower()} ")
    current.admit("b", current.teacher_code)
    for wrong in ("", "é", current.join_code[:-1]):
        with pytest.raises(LesError, match="not the code"):
            current.admit("c", wrong)
    assert current.roles == {"a": "student", "b": "teacher"}


def test_visitors_see_their_own_and_the_published_only(detector, monkeypatch):
    current = room.Room(roles={"ada": "student", "bo": "student", "t": "teacher"})

    def become(token):
        monkeypatch.setattr(paths, "visitor_home", lambda: current.home(token))

    bundled = set(detector_names())
    for token, name in (("ada", "hers"), ("t", "private"), ("t", "shown")):
        become(token)
        save_as(detector, name)
    room.publish("shown")
    become("bo")
    assert (set(detector_names()) - bundled, own_detector_names()) == ({"class - shown"}, [])
    become("ada")
    assert set(detector_names()) - bundled == {"class - shown", "hers"}


def test_a_link_says_whose_detector_it_means(detector, monkeypatch):
    current = room.Room(roles={"ada": "student", "bo": "student", "t": "teacher"})
    texts = {}
    for token in ("t", "bo", "ada"):
        monkeypatch.setattr(paths, "visitor_home", lambda token=token: current.home(token))
        save_as(detector, "my fast")
        texts[token] = links.link_text("my fast")
        assert links.linked_detector(texts[token]) == "my fast"
    assert links.linked_detector(texts["t"]) == "class - my fast"
    assert links.linked_detector(texts["bo"]) not in detector_names()
    assert links.linked_detector(links.link_text("cifar10")) == "cifar10"


def test_a_new_server_takes_over_running_and_waiting_jobs(home):
    plan = Plan(data="photo-tiles", substitute="cifar10-resnet", recipe=preset("paper-sgd"))
    running, waiting = Run.create(plan), Run.create(plan)
    running.job.start(running.order())
    earlier, later = Dispatcher(), Dispatcher()
    earlier.queue.join("someone ahead")
    earlier.submit(waiting.job, waiting.order(), "bo")
    later.adopt(home)
    try:
        assert list(later.tickets) == [running.folder]
        assert later.status(waiting.job).state == "interrupted"
    finally:
        earlier.cancel(waiting.job)
        later.cancel(running.job)
    assert later.status(running.job).state == "cancelled"


def test_limits(home, detector, monkeypatch):
    with pytest.raises(LesError, match="64 channels"):
        room.check_recipe(preset("fast").with_stages(width=(8, 8, 65)))
    for number in range(room.MAX_OWN_DETECTORS):
        save_as(detector, f"d{number}")
    with pytest.raises(LesError, match="Delete one"):
        room.check_space(home, adding_detector=True)
    monkeypatch.setattr(room, "MAX_DISK_BYTES", -1)
    with pytest.raises(LesError, match="disk space"):
        room.check_space(home, adding_detector=False)


def test_jobs_wait_their_turn():
    dispatcher, plan = (
        Dispatcher(),
        Plan(data="photo-tiles", substitute="cifar10-resnet", recipe=preset("paper-sgd")),
    )
    first, second, third = runs = [Run.create(plan) for _ in range(3)]
    for run in runs:
        dispatcher.submit(run.job, run.order(), run.name)
    wait_until(lambda: first.job.status().state == "running")
    assert dispatcher.status(third.job).task.endswith("place 2")
    dispatcher.cancel(second.job)
    dispatcher.cancel(first.job)
    wait_until(lambda: third.job.status().state == "running")
    dispatcher.cancel(third.job)
    assert [dispatcher.status(run.job).state for run in runs] == ["cancelled"] * 3


def test_csv_cells_stay_text():
    assert [as_text(cell) for cell in ("=1+1", " @x", "a=b", -1.5)] == [
        "'=1+1",
        "' @x",
        "a=b",
        -1.5,
    ]


def test_a_time_limit_stops_the_job():
    dispatcher = Dispatcher()
    run = Run.create(
        Plan(data="photo-tiles", substitute="cifar10-resnet", recipe=preset("paper-sgd"))
    )
    dispatcher.submit(run.job, run.order().changed(seconds=0.5), "ada")
    wait_until(lambda: not dispatcher.tickets)
    assert "stops after 0.5 s" in dispatcher.status(run.job).error


def test_uploads_are_dropped_once_their_tab_has_stayed_closed(monkeypatch):
    from les_ui import private

    stores = {name: {"uploads": [name]} for name in ("open", "closed", "back")}
    monkeypatch.setattr(private, "_stores", stores)
    active, gone_since = {"open"}, {}
    runtime = Mock(is_active_session=active.__contains__)
    private.sweep(runtime, gone_since, 0)
    active.add("back")
    private.sweep(runtime, gone_since, private.GRACE_SECONDS)
    assert set(stores) == {"open", "back"}
    runtime.clear_user_info_for_session.assert_called_once_with("closed")
