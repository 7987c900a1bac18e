import re

from driving import serving
from playwright.sync_api import expect

from les_ui.widgets.shell import PAGES


def test_a_class(visit, home, detector):
    detector.save(home / "detectors" / "lesson one.safetensors")
    with serving(home, "--classroom", "--host", "127.0.0.1") as server:
        ada, bo, teacher = (visit(server) for _ in range(3))
        for script in PAGES.values():
            bo.open(script.stem.replace("start", ""))
            expect(bo.page.locator("h1")).to_have_text("Join the class")
            expect(bo.page.locator(".st-key-navigation")).to_have_count(0)
        bo.join("WRONG", "Bo")
        bo.sees("That is not the code")

        ada.join(server.code("Join"), "*Ada*", "train")
        ada.page.get_by_role("combobox", name="Data").click()
        expect(ada.page.get_by_role("option")).to_have_text(["photo-tiles"])
        ada.page.keyboard.press("Escape")
        ada.pick("Recipe", "hardened")
        ada.press("Train all stages")
        ada.page.reload()
        ada.sees("Your runs")

        teacher.join(server.code("Teacher"), path="classroom")
        teacher.sees("Students who have joined: 1")
        bo.join(server.code("Join"), "Bo", "train?run=my+hardened")
        bo.sees("Training first attacks real images")
        bo.press("Train all stages")
        bo.sees("Waiting in the training queue: place 1")
        bo.press("Cancel")
        bo.sees("This job was cancelled by you")
        bo.go("Class")
        bo.sees("You are here as Bo")

        teacher.sees("Students who have joined: 2")
        teacher.sees("*Ada*, training “my hardened”")
        teacher.press("Publish to the class")
        teacher.sees(f"{server.url}/threshold?detector=class+-+lesson+one")
        teacher.press("Cancel")
        teacher.press("Cancel training “my hardened”")
        ada.sees("This job was cancelled by the teacher")

        bo.open("energies?detector=lesson+one")
        bo.sees("The link's detector is not available")
        teacher.open("energies?detector=lesson+one")
        expect(teacher.page).to_have_url(re.compile("lesson.one%40"))  # Now it says whose it is.
        bo.open(teacher.page.url.removeprefix(f"{server.url}/"))
        bo.sees("Only its owner can evaluate it")
        teacher.go("Class")
        teacher.press("Withdraw")
        teacher.press("Withdraw “class - lesson one”")
        bo.go("Threshold")
        bo.sees("class - lesson one is no longer available")
        for visitor in (ada, bo, teacher):
            secrets = [cookie["value"] for cookie in visitor.page.context.cookies()]
            assert not any(
                secret in visitor.page.url
                for secret in [*secrets, server.code("Join"), server.code("Teacher")]
            )
