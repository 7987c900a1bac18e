"""The start page and Look inside, where a browser would add nothing."""

import re
import subprocess
import sys
from unittest.mock import ANY

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest
from support import ROOT, app_test

from les_core import load_detector
from les_core.evaluation.directions import Directions
from les_core.evaluation.spectra import grey_part
from les_core.workflows.showcase import Stop
from les_ui.figures.directions import Curve, variance_remark
from les_ui.figures.start import story
from les_ui.views.inside.fails import COLOUR_ONLY


def test_the_start_page_draws_without_torch():
    script = (
        "import sys; from support import app_test; page = app_test().run();"
        "assert not page.exception and page.button and 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=ROOT / "tests", check=True)


@pytest.mark.parametrize(
    ("fooled", "flagged", "words"),
    [
        (True, True, "Fooled and caught.*sees “dog”.*flags the twin"),
        (True, False, "Fooled and missed.*lets the twin pass"),
        (False, True, "The attack failed.*keeps its answer.*flags the twin"),
    ],
)
def test_the_story_follows_the_outcome(fooled, flagged, words):
    clean = Stop(eps=0, label="cat", confidence=1, fooled=False, energy=0.1, flagged=False)
    stop = clean.changed(eps=2, label="dog", fooled=fooled, flagged=flagged)
    assert re.search(words, story(stop, clean))
    assert ("says little" in story(stop, clean.changed(flagged=True))) == flagged


def test_the_remark_on_variances_as_worked_by_hand():
    natural = Curve("it", np.array([1000.0, 50, 0.5]))
    change = Curve("the change", np.array([8.0, 4, 4]))
    directions = Directions(np.eye(3).reshape(3, 3, 1, 1), natural.variances)
    remark = variance_remark(directions, np.reshape([0, 1, -3], (1, 3, 1, 1)), natural, change)
    assert re.findall(r"\*\*(.+?)\*\*", remark) == ["2,000", "2", "1 of 3", "90%"]
    assert remark.endswith("random ones would put 33%.")


def test_the_lessons_view_needs_no_image():
    script = (
        "from les_ui.views.inside.why import *; from les_ui.session import visitor;"
        "visitor.admit(); show_why_it_works('cifar10')"
    )
    page = AppTest.from_string(script, default_timeout=120).run()
    assert not page.exception
    assert "the variance of the photos spans" in page.markdown[0].value


def test_the_detector_that_is_said_to_miss_grey_does():
    kernel = load_detector(COLOUR_ONLY).layers[0][0]
    assert (grey_part(kernel) ** 2).sum() < 0.01 * (kernel**2).sum()
    page = app_test("inside")
    page.query_params.update(view="Why it fails", detector=COLOUR_ONLY)
    page.session_state["photo"] = "cat"
    assert not (page.run().exception or page.error)
    banners = re.findall(
        'class="outcome.*?<b>(.*?)</b>', str([b.proto.body for b in page.get("html")])
    )
    assert banners == ["A false alarm", ANY, "Fooled and missed", "Fooled and missed"]
