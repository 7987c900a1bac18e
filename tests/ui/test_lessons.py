"""The essay's text against the results that it describes, and the base-rate arithmetic."""

import re
import subprocess
import sys

import numpy as np
import pytest
from sklearn.metrics import precision_score
from support import ROOT, app_test

from les_core import load_classifier
from les_core.attacks.catalogue import STRENGTHS
from les_core.evaluation.uncertainty import false_alarm_range
from les_ui.figures.explorable import K_VALUES
from les_ui.figures.sketch import hundred_dots
from les_ui.views.lessons import example, stored
from les_ui.views.lessons.blocks import source
from les_ui.views.lessons.chapters import TEMPLATES, chapter
from les_ui.views.lessons.contents import TITLES
from les_ui.views.lessons.glossary import Reminders, terms
from les_ui.views.lessons.questions import QUESTIONS
from les_ui.views.lessons.slides import slides
from les_ui.widgets.base_rates import BaseRates, base_rate_figure
from les_ui.widgets.shell import PAGES

CHAPTERS = [chapter(key) for key in TITLES]
each_chapter = pytest.mark.parametrize("shown", CHAPTERS, ids=TITLES)


def through(attack, box):
    return stored.trial(attack, box).slipped_through(stored.evaluation().threshold()).mean()


MEASURES = {
    "filter_means": lambda kind: np.abs(example.arrays("filters")[kind]).mean((1, 2)),
    "weights": lambda: example.directions().weight_shares(stored.detector().layers[0][0]),
    "alarm_spread": lambda images: np.ptp(false_alarm_range(images, 95)),
    "through": through,
}


@each_chapter
def test_what_the_sentences_take_for_granted(shown):
    """An expression with `eps`, `layer` or `k` must hold for all of them."""
    settings = [
        {"eps": eps, "layer": number % 3, "k": k}
        for number, (eps, k) in enumerate(zip(STRENGTHS, (50, 70, 80, 95, 99), strict=True))
    ]
    claims = [claim for part in (shown, *shown.sections, shown.exercise) for claim in part.holds]
    assert claims
    for claim in claims:
        holds = TEMPLATES.compile_expression(claim)
        assert all(holds(**MEASURES, **setting) for setting in settings), claim


def test_the_answers_are_those_that_the_prose_goes_on_from():
    assert {key: question.find()[0] for key, question in QUESTIONS.items()} == {
        "noise-flips": 0,
        "attack-flips": 2,
        "transfer-flips": 1,
        "faint-caught": 1,
        "noise-flagged": 2,
        "depth-helps": 0,
        "louder-layer": 1,
        "strongest-direction": 2,
        "grey-caught": 0,
        "auc-and-k": 1,
        "threshold-wobble": 2,
        "alarm-is-real": 2,
        "cheapest-moves": 2,
        "jpeg-caught": 0,
        "adaptive-passes": 2,
        "attacks-that-work": 0,
        "none-of-twenty": 2,
        "hardened-passes": 2,
    }


@each_chapter
def test_a_chapter_has_all_its_parts(shown):
    prose = " ".join(f"{each.text} {each.point} {each.after}" for each in shown.sections)
    assert 300 <= len(prose.split()) <= 500
    asked = [section.question for section in shown.sections if section.question]
    assert asked == [key for key, each in QUESTIONS.items() if each.chapter == shown.title]
    assert len(asked) in (2, 3)
    assert shown.reading
    assert {each.page for each in shown.tries} <= set(PAGES)
    assert all(source(each.code).startswith("def ") for each in shown.sections if each.code)


def test_each_term_is_explained_where_it_first_appears():
    pieces = []
    for shown in CHAPTERS:
        pieces.append(shown.goal)
        for section in shown.sections:
            pieces.append(section.text)
            if question := QUESTIONS.get(section.question):
                pieces += [question.text, *question.answer()]
            pieces += [section.point, section.after]
        pieces += [shown.exercise.task, shown.exercise.answer]
    essay = " ".join(" ".join(pieces).split())
    for term in terms():
        first = re.search(rf"(\*\*)?{term.uses}", essay, re.IGNORECASE)
        assert first[1], f"{term.name}: {essay[first.start() - 40 : first.end() + 20]}"
    for bold in re.findall(r"\*\*[^*?]+\*\*", re.sub(r"\d\. \*\*[^*]+\*\*", "", essay)):
        assert any(re.fullmatch(term.definition, bold, re.IGNORECASE) for term in terms()), bold


def test_a_later_chapter_recalls_a_term_once():
    marked = Reminders("why").added_to("PGD8 raises the energy, `energy` and PGD2 too. Margin.")
    assert re.findall(r">([^<]+)</span>", marked) == ["PGD8", "energy"]


def test_the_example_is_of_the_bundled_models():
    """If not, run scripts/lesson_example.py."""
    assert example.header().detector == stored.detector().fingerprint
    assert example.header().classifier == load_classifier(example.CLASSIFIER).fingerprint


def test_no_figure_waits_for_torch():
    script = """
import sys
from les_ui.views.lessons import blocks, chapters, contents, reader
for key in contents.TITLES:
    for section in chapters.chapter(key).sections:
        blocks.figure(section.figure)
sys.exit("torch" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("key", TITLES)
def test_a_link_opens_the_view_that_it_names(key):
    for each in chapter(key).tries:
        page = app_test(PAGES[each.page].stem, **each.link).run()
        assert not (page.exception or page.toast)
        views = [group.value for group in page.button_group if group.key.startswith("widget-view")]
        assert views == ([each.link["view"]] if views else [])


def test_the_plan_links_to_steps_that_exist():
    linked = re.findall(r"lesson=([\w.-]+)", (ROOT / "docs/lesson-plan.md").read_text("utf-8"))
    assert linked
    assert set(linked) <= set(slides())


def test_base_rates_agree_with_counting_a_crowd():
    """A crowd of the test images, with nine natural ones to each attacked one."""
    rates = stored.base_rates(2)
    energies = np.concatenate([rates.adversarial, np.tile(rates.natural, 9)])
    attacked = np.arange(len(energies)) < len(rates.adversarial)
    alarms = (
        energies > np.percentile(stored.detector().calibration.astype(float), K_VALUES)[:, None]
    )
    assert rates.precision(10, 95) == pytest.approx(precision_score(attacked, alarms[90]))
    bills = 100 * (attacked & ~alarms).sum(1) + 10 * (alarms & ~attacked).sum(1)
    assert rates.relative_costs(10, 100, 10) == pytest.approx(bills / (100 * attacked.sum()))
    assert rates.cheapest_k(10, 100, 10) == K_VALUES[bills.argmin()]


@pytest.mark.parametrize("attacked", [0.0, 9.0], ids=["never flagged", "always flagged"])
def test_base_rates_at_the_extremes(attacked):
    rates = BaseRates(np.ones(3), np.full(1, attacked), np.linspace(2, 3, len(K_VALUES)))
    frames = [frame for part in base_rate_figure(rates).parts for frame in part["frames"]]
    assert not any("nan" in frame or "inf" in frame for frame in frames)
    assert ("no alarms" in frames) == (not attacked)
    assert rates.precision_range(1000, 95).endswith("to 100.0%")


def test_a_hundred_dots():
    paths = re.findall(r'd="([^"]*)"', hundred_dots({"a": 0.018, "b": 0.455, "c": 0.527}))
    dots = [sum(int(float(run)) + 1 for run in re.findall(r"h([\d.]+)", path)) for path in paths]
    assert dots == [2, 45, 53]
