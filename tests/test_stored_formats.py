"""What earlier releases wrote still opens, whole."""

import json
import shutil

import numpy as np
import pytest
from support import ROOT, stored_evaluation, wait_until, workspace

from les_core import load_classifier, load_detector
from les_core.classifiers.library import classifier_names
from les_core.detectors.library import own_detector_names
from les_core.jobs.runs import Run
from les_core.studies.stored import read_table

STORED, LATER = ROOT / "tests" / "stored-v1", ROOT / "tests" / "stored-v2"


@pytest.fixture(autouse=True)
def stored_home(home):
    for stored in (STORED, LATER):
        shutil.copytree(stored / "home", home, dirs_exist_ok=True)


@pytest.mark.parametrize(
    ("stored", "expected"),
    [(s, row) for s in (STORED, LATER) for row in json.loads((s / "expected.json").read_text())],
)
def test_detectors_give_the_same_verdicts(les, stored, expected):
    image = stored / expected["path"]
    (row,) = json.loads(les("detect", image, "--detector", expected["detector"], "--json")[1])
    assert row["energy"] == pytest.approx(expected["energy"], rel=1e-4)
    assert row["threshold"] == expected["threshold"]
    assert row["adversarial"] == (expected["energy"] > expected["threshold"])


def test_everything_is_found_and_fits_together(tiles):
    assert own_detector_names(workspace()) == ["finished", "my fast 3", "own photos"]
    assert "my-cifar10-mobilenet" in classifier_names(workspace())
    assert load_classifier("my-cifar10-mobilenet").probabilities(tiles[:2]).shape == (2, 10)
    detector, run = load_detector("finished"), Run(workspace(), "finished")
    evaluation = stored_evaluation("finished")
    assert run.finished
    assert run.plan.recipe == detector.recipe
    assert np.array_equal(run.stages()[-1].layers[-1][0], detector.layers[-1][0])
    assert evaluation.header.detector == detector.fingerprint
    assert np.array_equal(evaluation.calibration, detector.calibration)
    assert len(evaluation.table()) == 18
    assert set(read_table(STORED / "study" / "layers.csv")["layer"]) == {1, 2, 3}


def test_the_later_run_fits_together_and_the_class_keeps_its_marks(les):
    detector, run = load_detector("my fast 3"), Run(workspace(), "my fast 3")
    assert run.finished and run.has_trained(detector)
    assert run.job.status().state == "idle"
    assert stored_evaluation("my fast 3").header.detector == detector.fingerprint
    assert les("challenge", "marks")[1] == (LATER / "marks.csv").read_text("utf-8-sig")


def test_a_stopped_run_resumes():
    run = Run(workspace(), "one stage")
    (first,) = run.stages()
    run.job.start(run.request(one_stage=True))
    wait_until(lambda: run.job.status().state != "running")
    assert np.array_equal(run.stages()[1].layers[0][0], first.layers[0][0])
