"""Several people at one computer, and browsers that keep no cookies."""

import json
import re
import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from driving import serving
from playwright.sync_api import expect
from support import ROOT, workspace

from les_core.base.workspace import CHECKPOINTS
from les_core.classroom.challenges.challenge import Challenge
from les_core.classroom.challenges.hand_ins import HandIns
from les_core.classroom.roster import Roster
from les_core.data.decode import to_png
from les_core.data.tiles import bundled_photos
from les_core.detectors.library import save_as

CLASS = ("--classroom", "--host", "127.0.0.1")
STORED = ROOT / "tests" / "stored-v2"
DETECTOR = CHECKPOINTS / "detectors" / "cifar10.safetensors"


@pytest.fixture
def create(les):
    def make(name):
        small = ["--images", "20", "--targets", "5", "--attack", "fgsm:4"]
        assert les("challenge", "create", name, "--deadline", "2999-01-01", *small)[0] == 0
        return Challenge.find(workspace(), name)

    return make


def test_a_shared_computer_without_a_reload(visit, home, tmp_path, create):
    challenge, files = create("Homework 1"), []
    for number, pixels in enumerate(challenge.arrays()["targets"]):
        files.append(tmp_path / f"{number}" / "attacked.png")
        files[-1].parent.mkdir()
        files[-1].write_bytes(to_png(pixels))
    with serving(home, *CLASS) as server:
        desk, teacher, code = visit(server), visit(server), server.code("Join")
        page, body = desk.page, desk.page.locator("body")
        teacher.join(server.code("Teacher"), path="classroom")
        desk.open("attack?view=Check+many&k=80")
        page.get_by_label("Your name").fill("Ada")
        page.get_by_label("Join code").fill(code)
        desk.button("Join").dblclick()
        desk.upload(bundled_photos()[0])
        desk.sees("of 1 flagged. At K = 80")
        desk.go("Lessons")
        desk.press("Just show me")
        page.locator(".outcome").first.wait_for()
        desk.go("Challenge")
        desk.press("Attack")
        desk.upload(*files)
        desk.sees("Hand in 5 files")
        other_tab = page.context.new_page()
        other_tab.goto(f"{server.url}/classroom")
        expect(other_tab.get_by_text("You are here as Ada")).to_be_visible()
        (adas,) = page.context.cookies()
        assert adas["httpOnly"]

        desk.go("Class")
        desk.press("Sign out")
        desk.press("Sign out of this browser")
        expect(other_tab.locator("h1")).to_have_text("Join the class")
        other_tab.close()
        desk.type_code(code, "Bo")
        desk.go("Attack lab")
        desk.press("Check many")
        desk.sees("Drop images on the left")
        expect(page.get_by_role("slider", name="K")).to_have_value("95")
        desk.go("Lessons")
        expect(page.locator(".outcome")).to_have_count(0)
        desk.go("Challenge")
        desk.press("Attack")
        expect(body).not_to_contain_text("attacked.png")
        desk.upload(*files)
        desk.press("Hand in 5 files")
        desk.sees("0 of 5 got through; 5 not fooling the classifier.")

        teacher.page.get_by_text("Students", exact=True).click()
        teacher.press("Refresh the list")
        teacher.pick("Student", "Bo")
        teacher.press("Rename")
        teacher.page.get_by_label("New name").fill("Bo B.")
        teacher.press("Save the name")
        teacher.press("Remove")
        teacher.press("Remove “Bo B.”")
        desk.sees("Join the class")
        desk.type_code(code, "Cy")
        desk.press("Attack")
        expect(body).not_to_contain_text("Received")
        page.context.add_cookies([adas])
        desk.open("classroom")
        desk.sees("Join the class")
    (handed_in,) = HandIns(challenge.folder).all()
    assert Roster(workspace()).removed[handed_in.person].name == "Bo B."


def test_a_hand_in_goes_to_the_challenge_on_screen(visit, home, create, detector, tmp_path):
    first = create("Homework 1")
    with serving(home, *CLASS) as server:
        ada = visit(server)
        ada.join(server.code("Join"), "Ada")
        roster = Roster(workspace())
        save_as(roster.workspace(*roster.members), detector, "mine")
        ada.go("Challenge")
        second = create("Homework 2")
        ada.press("Hand in")
        ada.sees("Received mine")
        assert [len(HandIns(each.folder).all()) for each in (first, second)] == [1, 0]
        first.delete()
        ada.click_twice(ada.button("Hand in"), 700)
        ada.sees("“Homework 1” has been deleted")
        assert not HandIns(second.folder).all()

        ada.press("Show the other challenges")
        ada.press("Attack")
        shutil.unpack_archive(ada.download("The kit", tmp_path / "kit.zip"), tmp_path)
        ada.press("Attack its images in the lab")
        ada.sees("The challenge's own cifar10-vgg and general judge it")
        ada.pick("Attack", "Adaptive")
        ada.page.get_by_role("button", name="Attack", exact=True).click()
        ada.press("Add to my hand-in")
        got_through = "Fooled and missed" in ada.page.locator(".outcome").inner_text()
        ada.page.get_by_role("link", name="Hand in what you have added (1)").click()
        ada.press("Hand in 1 file")
        ada.sees(f"{got_through:d} of 5 got through")
        ada.go("Train")
        ada.page.get_by_text("Import a detector").click()
        ada.upload(tmp_path / "detector.safetensors")
        expect(ada.page.get_by_role("combobox", name="Your runs")).to_have_value("detector")


@contextmanager
def course_page(folder):
    """Under another site's name than the app's."""
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with HTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield f"http://localhost:{site.server_port}"
        site.shutdown()


def test_in_a_course_page_s_frame(visit, home, tmp_path, create):
    create("Homework 1")
    with serving(home, *CLASS) as server, course_page(tmp_path) as site:
        page = visit(server, also_at=site).page
        frame = page.frame_locator("iframe")

        def show(address):
            (tmp_path / "index.html").write_text(
                f'<link rel="icon" href="data:,"><a href="{server.url}/classroom">The lab</a>'
                f'<iframe src="{address}" width="1300" height="700"></iframe>'
            )
            page.goto(f"{site}/?{hash(address)}")

        def join(code):
            frame.get_by_label("Your name").fill("Ada")
            frame.get_by_label("Join code").fill(code)
            frame.get_by_role("button", name="Join").click()

        show(server.owner_link)
        expect(frame.get_by_text("will not outlast a reload")).to_be_visible()
        frame.get_by_role("link", name="Class", exact=True).click()
        expect(frame.locator("h1")).to_have_text("The teacher's desk")
        frame.get_by_role("link", name="Studies", exact=True).click()
        with page.expect_download() as arriving:
            frame.get_by_role("link", name="The parts as CSV").click()
        assert arriving.value.suggested_filename == "layers-parts.csv"
        assert arriving.value.failure() is None

        show(f"{server.url}/challenge")
        for _ in range(2):
            page.reload()
            join(server.code("Join"))
            recovery = frame.locator("code").first.inner_text()
        frame.locator("input[type=file]").set_input_files(DETECTOR)
        expect(frame.get_by_text("Received cifar10")).to_be_visible()
        page.reload()
        join(server.code("Join"))
        expect(frame.get_by_role("alert")).to_contain_text("type your recovery code")
        join(recovery)
        expect(frame.get_by_text("Received cifar10")).to_be_visible()

        # A link from the course page brings the cookie along.
        page.goto(server.url)
        page.get_by_label("Join code").fill(recovery)
        page.get_by_role("button", name="Join").click()
        page.locator(".st-key-navigation").wait_for()
        page.goto(site)
        page.get_by_role("link", name="The lab").click()
        expect(page.get_by_text("You are here as Ada")).to_be_visible()
        forged = page.context.request.post(
            f"{server.url}/door", form={"code": server.code("Teacher")}, headers={"Origin": site}
        )
        assert forged.status == 403


def test_a_stored_class_served_to_the_public(visit, home, les):
    shutil.copytree(STORED / "home", home)
    with serving(home, "--public", "--host", "127.0.0.1") as server:
        status, _, error = les("app", "--no-browser")
        assert (status, f"already running at {server.url}" in error) == (2, True)
        student, stranger = visit(server), visit(server)
        cookie = json.loads((STORED / "students.json").read_text())["Student A"]["cookie"]
        name, value = cookie.split("=")
        student.page.context.add_cookies([{"name": name, "value": value, "url": server.url}])
        student.open("challenge")
        expect(student.page.locator(".rows .marked")).to_contain_text("Student A")
        assert student.page.evaluate("document.cookie") == ""
        student.go("Class")
        recovery = student.page.locator("code").inner_text()

        stranger.open("challenge")
        stranger.sees("Nothing has been scored yet")
        assert not re.search("Student|in class|your teacher", stranger.page.inner_text("body"))
        stranger.go("Train")
        stranger.page.get_by_text("Import a detector").click()
        stranger.upload(DETECTOR)
        stranger.go("Class")
        stranger.press("Type a recovery code, or the teacher code")
        stranger.type_code(recovery)
        stranger.sees("What you made as a visitor has come along: cifar10 2")
        student.open("train")
        expect(student.page.get_by_role("combobox", name="Your runs")).to_have_value("cifar10 2")
