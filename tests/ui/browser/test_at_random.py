"""An impatient visitor, who clicks, double-clicks, reloads and goes back on every page."""

import os
import random
import re
import shutil

from driving import serving
from support import ROOT, workspace

from les_core.jobs.runs import Run
from les_ui.widgets.shell import CLASS_PAGES, PAGES

SEED = int(os.environ.get("LES_TEST_SEED", "0"))
MOVES = ("click", "click", "click", "double click", "double click", "reload", "back")
CONTROLS = (
    ":is([data-testid=stMain], [data-testid=stPopoverBody]) "
    ":is(button:enabled, summary, input[type=range], "
    "[data-testid=stRadio] label), [role=option]"
)
# These open a window of the system's, or destroy what the test looks for, as they should.
AVOIDED = re.compile("for good|Upload|Take Photo")
SPOT_OF_ONE = """(controls, share) => {
  const control = controls[Math.floor(share * controls.length)];
  control?.scrollIntoView({ block: "center" });
  const box = control?.getBoundingClientRect();
  return box && [box.x + box.width / 2, box.y + box.height / 2];
}"""


def make_move(visitor, move, chance):
    page = visitor.page
    if move == "reload":
        page.reload()
        page.locator("h1").first.wait_for()
        visitor.settle()
    elif move == "back":
        page.go_back()
        if not page.url.startswith(visitor.server.url):
            page.go_forward()
        page.locator("h1").first.wait_for()
    else:
        controls = page.locator(CONTROLS).filter(visible=True, has_not_text=AVOIDED)
        # At a spot, whatever covers it, and without giving the page time to settle.
        if spot := controls.evaluate_all(SPOT_OF_ONE, chance.random()):
            page.mouse.click(*spot, click_count=1 if move == "click" else 2, delay=30)


def test_no_error_and_no_run_lost(visit, home):
    shutil.copytree(ROOT / "tests/stored-v1/home", home)
    runs, detectors = set(Run.all(workspace())), set((home / "detectors").iterdir())
    chance = random.Random(SEED)
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(home / "no models")}
    with serving(home, **offline) as server:
        visitor = visit(server)
        visitor.open()
        for name in [name for name in PAGES if name not in CLASS_PAGES]:
            visitor.page.keyboard.press("Escape")
            visitor.go(name)
            moves = chance.sample(MOVES, len(MOVES))
            for move in moves:
                make_move(visitor, move, chance)
            visitor.settle()
            errors = visitor.page.get_by_test_id("stAlertContentError").all_inner_texts()
            assert errors == [], (name, moves)
        assert "Traceback" not in server.log.read_text()
    assert runs <= set(Run.all(workspace()))
    assert detectors <= set((home / "detectors").iterdir())
