from concurrent.futures import ThreadPoolExecutor

import pytest
from support import wait_until, workspace

from les_core import LesError, load_detector, preset
from les_core.base.tables import as_text
from les_core.classroom import decoding, links, room
from les_core.classroom.dispatch import Dispatcher
from les_core.classroom.queue import FairQueue
from les_core.classroom.roster import Roster
from les_core.detectors.library import detector_names, own_detector_names, save_as
from les_core.jobs.runs import Plan, Run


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


@pytest.fixture
def people():
    """The workspaces of a student, a visitor without a code, and the teacher."""
    roster = Roster(workspace())
    ada = roster.person(roster.admit("ada", roster.codes.join, "Ada").token)
    return roster.workspace(ada), roster.workspace(roster.person("bo")), roster.owner


def test_visitors_see_their_own_and_the_published_only(detector, people):
    ada, bo, teacher = people
    bundled = set(detector_names(teacher))
    for person, name in ((ada, "hers"), (teacher, "private"), (teacher, "shown")):
        save_as(person, detector, name)
    room.publish(teacher, "shown")
    assert (set(detector_names(bo)) - bundled, own_detector_names(bo)) == ({"class - shown"}, [])
    assert set(detector_names(ada)) - bundled == {"class - shown", "hers"}
    with pytest.raises(LesError, match="Only a published"):
        save_as(ada, detector, "Class - other")


def test_a_link_says_whose_detector_it_means(detector, people):
    ada, bo, teacher = people
    for person in people:
        save_as(person, detector, "my fast")
        assert links.linked_detector(person, links.link_text(person, "my fast")) == "my fast"
    assert links.linked_detector(ada, links.link_text(teacher, "my fast")) == "class - my fast"
    assert links.linked_detector(ada, links.link_text(bo, "my fast")) not in detector_names(ada)
    assert links.linked_detector(ada, links.link_text(ada, "cifar10")) == "cifar10"


def test_a_new_server_takes_over_running_and_waiting_jobs(home):
    plan = Plan(data="photo-tiles", substitute="cifar10-resnet", recipe=preset("paper-sgd"))
    running, waiting = Run.create(workspace(), plan), Run.create(workspace(), plan)
    running.job.start(running.request())
    earlier, later = Dispatcher(), Dispatcher()
    earlier.queue.join("someone ahead")
    earlier.submit(waiting.job, waiting.request(), "bo")
    later.adopt(home)
    try:
        assert list(later.tickets) == [running.folder]
        assert later.status(waiting.job).state == "interrupted"
    finally:
        earlier.cancel(waiting.job, "you")
        later.cancel(running.job, "you")
    assert later.status(running.job).state == "cancelled"


def test_limits(home, detector, monkeypatch):
    with pytest.raises(LesError, match="64 channels"):
        room.check_recipe(preset("fast").with_stages(width=(8, 8, 65)))
    for number in range(room.MAX_OWN_DETECTORS):
        save_as(workspace(), detector, f"d{number}")
    with pytest.raises(LesError, match="Delete one"):
        room.check_space(workspace(), adding_detector=True)
    monkeypatch.setattr(room, "MAX_DISK_BYTES", -1)
    with pytest.raises(LesError, match="disk space"):
        room.check_space(workspace(), adding_detector=False)


def test_jobs_wait_their_turn():
    dispatcher, plan = (
        Dispatcher(),
        Plan(data="photo-tiles", substitute="cifar10-resnet", recipe=preset("paper-sgd")),
    )
    first, second, third = runs = [Run.create(workspace(), plan) for _ in range(3)]
    for run in runs:
        dispatcher.submit(run.job, run.request(), run.name)
    wait_until(lambda: first.job.status().state == "running")
    assert dispatcher.status(third.job).task.endswith("place 2")
    dispatcher.cancel(second.job, "you")
    dispatcher.cancel(first.job, "you")
    wait_until(lambda: third.job.status().state == "running")
    dispatcher.cancel(third.job, "you")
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
        workspace(),
        Plan(data="photo-tiles", substitute="cifar10-resnet", recipe=preset("paper-sgd")),
    )
    dispatcher.submit(run.job, run.request().changed(seconds=0.5), "ada")
    wait_until(lambda: not dispatcher.tickets)
    assert "stops after 0.5 s" in dispatcher.status(run.job).error


def test_a_finished_detector_is_limited_by_its_size_and_not_by_its_training(monkeypatch):
    general = load_detector("general")
    with pytest.raises(LesError, match="training takes at most"):
        room.check_recipe(general.recipe)
    room.check_finished(general)
    monkeypatch.setattr(room, "MAX_PARAMETERS", general.parameters - 1)
    with pytest.raises(LesError, match="parameters"):
        room.check_finished(general)


def test_a_short_upload_is_decoded_between_the_images_of_a_long_one():
    order, is_waiting = [], lambda: len(decoding._queue.tickets()) > 1

    def pictures(name, count):
        for number in range(count):
            if (name, number) == ("long", 0):
                wait_until(is_waiting)
            order.append(name)
            yield number

    with ThreadPoolExecutor() as pool:
        long = pool.submit(list, decoding.in_turn(pictures("long", 20)))
        wait_until(decoding._queue.tickets)
        assert list(decoding.in_turn(pictures("short", 1))) == [0]
    assert (len(long.result()), order.index("short")) == (20, 1)
