"""The controls off the main path."""

import re
import shutil

from driving import serving
from playwright.sync_api import expect
from support import ROOT, workspace

from les_core.jobs.runs import Run


def test_each_kind_of_view_draws(server, visit):
    visitor = visit(server)
    links = [
        "energies?detector=general&box=white",
        "threshold?detector=general&box=white",
        "studies?study=cost",
        "studies?view=Compare+runs",
        "break_it?view=Everyday+changes&detector=cifar10",
        "break_it?view=A+whole+test+set",
    ]
    for link in links:
        visitor.open(link)
        assert not visitor.page.get_by_test_id("stAlertContentError").count(), link
        visitor.page.locator(".sketch, .outcome, .heat").first.wait_for()


def test_stage_by_stage_then_stress_and_a_study(visit, tmp_path, tile_folder):
    def use_folder():
        visitor.pick("Data", "A folder of images")
        visitor.page.get_by_role("textbox", name="Folder").fill(str(tile_folder))
        visitor.page.keyboard.press("Enter")
        visitor.settle()

    with serving(tmp_path / "home") as server:
        visitor = visit(server)
        frozen = visitor.page.locator(".st-key-stages .card.frozen")
        visitor.open("train")
        visitor.page.get_by_role("slider", name="Training").press("Home")
        expect(visitor.page.locator(".card b")).to_have_text(["training", "waiting", "waiting"])
        visitor.pick("Recipe", "paper-sgd")
        visitor.sees("The stages will take about")
        visitor.pick("Recipe", "fast")
        use_folder()
        visitor.press("Stage 1 only")
        visitor.press("Stage 2 only")
        expect(frozen).to_have_count(2)
        visitor.press("Redo a stage")
        visitor.press("Redo stage 1 of “my fast”")
        visitor.sees("Stage 2 only")
        expect(frozen).to_have_count(1)
        visitor.press("Resume")
        visitor.sees("Finished, evaluated and saved")
        expect(frozen).to_have_count(3)
        visitor.click_twice(visitor.button("Tune all layers together"), 40)
        visitor.sees("Before and after tuning")
        before, after = (Run(workspace(), name).stages() for name in ("my fast", "my fast tuned"))
        assert (len(before), len(after), len(Run.all(workspace()))) == (3, 4, 2)
        assert (before[0].layers[0][0] == before[2].layers[0][0]).all()
        assert (before[0].layers[0][0] != after[3].layers[0][0]).any()
        visitor.press("Delete")
        visitor.press("Delete “my fast tuned” for good")

        visitor.open("break_it?view=A+whole+test+set")
        use_folder()
        visitor.press("Evaluate")
        expect(visitor.page.locator(".heat")).to_contain_text("my fast")
        visitor.open("studies?study=percentile")
        use_folder()
        visitor.press("Run on the quick budget")
        visitor.sees("Your last run, on folder my tiles")
        visitor.sees("Clean images accepted")

        visitor.go("Train")
        visitor.press("Delete")
        visitor.press("Delete “my fast” for good")
        visitor.sees("Training first attacks real images")
        assert not list((tmp_path / "home").rglob("my fast*"))


def test_back_keeps_the_threshold_page_in_step(server, visit):
    visitor = visit(server)
    page, slider = visitor.page, visitor.page.locator(".k-control input")

    def shows(k):
        visitor.sees(re.compile(f"Every attack at K = {k}$"))
        visitor.shows_k(k)

    visitor.open("threshold?k=90.0")
    shows("90")
    entries, box = page.evaluate("history.length"), slider.bounding_box()
    page.mouse.move(box["x"] + 0.8 * box["width"], box["y"] + box["height"] / 2)
    page.mouse.down()
    for share in (0.6, 0.4, 0):
        page.mouse.move(box["x"] + share * box["width"], box["y"] + box["height"] / 2, steps=3)
        visitor.settle()
    page.mouse.up()
    shows("50")
    assert page.evaluate("history.length") == entries + 1
    for _ in range(2):
        slider.press("End")
        shows("100")
        page.go_back()
        shows("50")
    # Back before the server has answered the drag.
    for _ in range(3):
        slider.press("End")
        page.go_back()
        shows("50")
        visitor.settle()
        shows("50")


def test_a_double_click_acts_once(visit, home):
    shutil.copytree(ROOT / "tests/stored-v1/home", home)
    for name in ("third", "fourth"):
        Run.create(workspace(), Run(workspace(), "one stage").plan, name)
    with serving(home) as server:
        visitor = visit(server)
        visitor.open("train")
        # The second click comes before the page has been redrawn, and then after.
        for name, pause in (("fourth", 40), ("third", 1500)):
            visitor.press("Delete")
            visitor.click_twice(visitor.button(f"Delete “{name}” for good"), pause)
        # That last click may have met a link of the run that took the place.
        visitor.go("Train")
        for pause in (40, 1500):
            visitor.click_twice(visitor.button("Train all stages"), pause)
        assert {run.name for run in Run.all(workspace())} == {"finished", "one stage", "my fast"}
        expect(visitor.page.get_by_test_id("stAlertContentError")).to_have_count(0)
