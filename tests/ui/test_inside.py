"""The start page and Look inside, where a browser would add nothing."""

import json
import re
import subprocess
import sys
from unittest.mock import ANY

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest
from support import ROOT, app_test

from les_core import load_detector
from les_core.base.workspace import CHECKPOINTS
from les_core.evaluation.directions import Directions
from les_core.evaluation.spectra import grey_part
from les_core.workflows.showcase import Stop
from les_ui.figures.directions import Curve, variance_remark
from les_ui.figures.start import story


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


def test_the_paper_s_detector_misses_grey():
    kernel = load_detector("cifar10-paper").layers[0][0]
    assert (grey_part(kernel) ** 2).sum() < 0.01 * (kernel**2).sum()
    page = app_test("inside")
    page.query_params.update(view="Why it fails")
    assert not (page.run().exception or page.error)
    banners = re.findall(
        'class="outcome.*?<b>(.*?)</b>', str([b.proto.body for b in page.get("html")])
    )
    assert banners == ["A false alarm", ANY, "Fooled and missed", "Fooled and missed"]


def drawn(page):
    return [json.loads(each.proto.json) for each in page.get("bidi_component")]


@pytest.mark.parametrize("name", sorted(path.stem for path in CHECKPOINTS.glob("detectors/*")))
def test_what_is_said_is_what_is_drawn(name):
    page = app_test("inside", detector=name, view="Through the layers").run()
    picture, sentence = drawn(page)[0]["html"], page.markdown[0].value
    averages = np.reshape(re.findall(r'average <b class="\w+">([\d.]+)', picture), (-1, 2))
    clean, attacked = averages.astype(float).T
    said_louder = {int(layer) - 1 for layer in re.findall(r"layer (\d)", sentence)}
    assert (
        {*np.flatnonzero(clean > attacked)} <= said_louder <= {*np.flatnonzero(clean >= attacked)}
    )
    verdicts = re.findall(r'(average|windows is) <span class="\w+">([\d.]+)', picture)
    loudest = re.findall(r'loudest <b class="\w+">([\d.]+)', picture) or averages[-1]
    for (step, energy), low, high in zip(verdicts, averages[-1], loudest, strict=True):
        assert (step == "average") == (name != "general")
        assert 0.9 * float(low) - 0.006 <= float(energy) <= float(high) + 0.006

    page = app_test("inside", detector=name, view="Why it fails").run()
    sentences = [each.value for each in page.markdown if "Where layer 1 listens" in each.value]
    charts = [each["body"] for each in drawn(page) if "Energy against layer" in each["body"]]
    assert len(sentences) == 4
    for sentence, chart in zip(sentences, charts, strict=True):
        # The last points of the reference, the change, the image and the threshold.
        _, change, _, threshold = map(int, re.findall(r'(\d+)" stroke=', chart))
        is_above = "above the threshold" in sentence
        assert change <= threshold if is_above else change >= threshold
        is_loud = float(re.search(r"\*\*([\d.,]+)%", sentence)[1].replace(",", "")) >= 25
        assert ("not the whole detector" in sentence) == (is_loud != is_above)
