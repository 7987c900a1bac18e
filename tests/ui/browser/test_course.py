"""A lecture and its homework, from the door to the marks, on one server that is killed midway."""

import base64
import re
import zipfile

import cv2
import numpy as np
import pandas as pd
import psutil
from driving import PHONE, serving
from playwright.sync_api import expect
from support import workspace

from les_core import load_detector
from les_core.base.workspace import CHECKPOINTS
from les_core.classroom.roster import Roster
from les_core.detectors.library import save_as
from les_ui.views.lessons.questions import QUESTIONS

FLAGS = ("--classroom", "--host", "127.0.0.1")
DETECTORS = CHECKPOINTS / "detectors"
ODD_NAME = "=<b>Zoë</b> *x*"


def qr_code(visitor):
    source = visitor.page.locator(".invitation img").get_attribute("src")
    content = np.frombuffer(base64.b64decode(source.partition(",")[2]), np.uint8)
    return cv2.QRCodeDetectorAruco().detectAndDecode(cv2.imdecode(content, 0))[0]


def vote(teacher, ada, zoe):
    question = next(iter(QUESTIONS.values()))
    right = question.answer()[0]
    wrong = next(option for option in question.options if option != right)
    bars = teacher.page.locator(".tally b")
    ada.sees("No question is open")
    teacher.go("Vote")
    assert qr_code(teacher) == f"{teacher.server.url}/vote"
    teacher.click_twice(teacher.button("Open the vote"), 150)
    ada.press(wrong)
    ada.click_twice(ada.button(right), 50)
    zoe.press(wrong)
    zoe.page.reload()
    zoe.sees(f"Counted: {wrong}")
    expect(bars).to_have_text([str(int(each in (right, wrong))) for each in question.options])
    assert not re.search("Ada|Zoë|✓", teacher.page.inner_text("body"))
    expect(ada.page.locator(".tally")).to_have_count(0)
    teacher.click_twice(teacher.button("Reveal the answer"), 150)
    ada.sees(f"Right. The answer: {right}")
    zoe.sees(f"Not quite. The answer: {right}")
    expect(teacher.page.locator(".tally .right")).to_contain_text(right)


def set_challenge(teacher):
    teacher.go("Class")
    teacher.expand("Set a challenge")
    teacher.press("Create the challenge")
    teacher.sees("Give a name")
    for label, value in {"Images in each half": 24, "Hand-ins an hour": 2}.items():
        teacher.page.get_by_role("spinbutton", name=label).fill(str(value))
        teacher.page.keyboard.press("Enter")
    teacher.page.get_by_role("textbox", name="Name", exact=True).fill("Homework 1")
    teacher.page.keyboard.press("Enter")
    teacher.settle()
    teacher.click_twice(teacher.button("Create the challenge"), 100)
    teacher.sees("0 hand-ins from 0 students")


def test_a_course(visit, home, tmp_path):
    with serving(home, *FLAGS, LES_DATA_DIR=str(home / "none")) as server:
        teacher, zoe = visit(server, timezone_id="Asia/Tokyo"), visit(server)
        ada = visit(server, viewport=PHONE)
        codes = server.code("Join"), server.code("Teacher")
        teacher.join(codes[1], path="classroom")
        assert qr_code(teacher) == server.url
        ada.join(codes[0].lower(), "Ada", "vote")
        zoe.join(codes[0], " ada ")
        zoe.sees("Someone has joined under that name")
        zoe.join(codes[0], ODD_NAME, "vote")
        vote(teacher, ada, zoe)

        set_challenge(teacher)
        teacher.sees("23:59 JST")
        ada.open("challenge")
        ada.sees("14:59 UTC")
        ada.upload(DETECTORS / "general.safetensors")
        ada.sees("the cap is 20,000")
        ada.upload(DETECTORS / "cifar10.safetensors")
        expect(ada.page.locator(".rows .marked")).to_contain_text("Ada")
        ada.press("Attack")
        with zipfile.ZipFile(ada.download("The kit", tmp_path / "kit.zip")) as kit:
            kit.extractall(tmp_path / "kit")
        ada.upload(*sorted((tmp_path / "kit" / "images").iterdir())[:3])
        ada.click_twice(ada.button("Hand in 3 files"), 50)
        ada.sees("0 of 20 got through; 3 not fooling the classifier; 17 with no image within ε")
        ada.sees("You have 1 hand-in left")
        ada.open("classroom")
        recovery = ada.page.locator("code").inner_text()
        ada.page.close()

        roster, (cookie,) = Roster(workspace()), zoe.page.context.cookies()
        own = roster.workspace(roster.person(cookie["value"]))
        save_as(own, load_detector("cifar100"), "my own")
        zoe.go("Challenge")
        zoe.pick("One of your detectors", "my own")
        zoe.click_twice(zoe.button("Hand in"), 50)
        zoe.sees("Received my own")
        expect(zoe.page.locator(".rows .marked")).to_contain_text(ODD_NAME)
        assert not zoe.page.get_by_text("Your mark.").count()
        # As on a full disk, no file can take this many bytes.
        unlimited = server.process.rlimit(psutil.RLIMIT_FSIZE)
        server.process.rlimit(psutil.RLIMIT_FSIZE, (50_000, unlimited[1]))
        zoe.upload(DETECTORS / "cifar10.safetensors")
        zoe.sees("It was not handed in")
        server.process.rlimit(psutil.RLIMIT_FSIZE, unlimited)
        zoe.upload(DETECTORS / "cifar10.safetensors")
        zoe.sees("Received cifar10.safetensors")
        for each in (teacher, zoe):
            each.page.goto("about:blank")

    with serving(home, *FLAGS, port=server.port) as server:
        assert (server.code("Join"), server.code("Teacher")) == codes
        zoe.open("challenge")
        zoe.upload(DETECTORS / "photo.safetensors")
        zoe.sees("you have 2 hand-ins an hour")
        teacher.open("classroom")
        teacher.sees("4 hand-ins from 2 students")
        teacher.press("Deadline")
        teacher.press("End it now")
        teacher.sees("Closed since")
        table = pd.read_csv(teacher.download("Marks as CSV", tmp_path / "marks.csv"))
        defence = table[table.part == "defence"].set_index("name")
        assert list(defence.index) == [f"'{ODD_NAME}", "Ada"]
        assert defence.identical_to.iloc[0] == "Ada (handed in first); the bundled cifar10"
        assert defence.score.nunique() == 1
        teacher.page.get_by_text("Show the marks").click()
        expect(teacher.page.locator(".rows")).to_contain_text(ODD_NAME)

        teacher.page.get_by_text("Codes", exact=True).click()
        teacher.press("New join code")
        teacher.press("Renew the join code")
        expect(teacher.page.locator(".invitation b")).not_to_have_text(codes[0])
        elsewhere = visit(server)
        elsewhere.join(codes[0], "Late", "challenge")
        elsewhere.sees("That is not the code")
        elsewhere.type_code(recovery)
        elsewhere.sees(f"Your mark. Attacks caught {defence.score['Ada']:.1%}")
        elsewhere.go("Class")
        elsewhere.press("Type a recovery code, or the teacher code")
        elsewhere.sees("You are here as Ada")
        elsewhere.type_code(codes[1])
        elsewhere.sees("The teacher's desk")
        teacher.press("Teacher code")
        teacher.press("Renew the teacher code")
        elsewhere.sees("Join the class")
        teacher.open("classroom")
        teacher.sees("The teacher's desk")
