import io
import json
import os
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score
from support import ROOT, wait_until, workspace

from les_core import LesError, load_detector
from les_core.attacks.catalogue import Attack
from les_core.attacks.run import run_attack
from les_core.base.storage import write_atomically
from les_core.classroom.challenges import hand_ins as keeping
from les_core.classroom.challenges.challenge import Challenge, now, parse_deadline
from les_core.classroom.challenges.entries import Entry, images_entry
from les_core.classroom.challenges.hand_ins import HandIns
from les_core.classroom.challenges.marking import budget_threshold, challenge_lab, score_entry
from les_core.classroom.challenges.marks import class_rows, standings
from les_core.classroom.roster import Roster
from les_core.classroom.votes import BallotBox
from les_core.data.dataset import image_ids
from les_core.data.decode import read_image, to_pixels, to_png
from les_core.data.sources import read_split
from les_core.detectors.les.detector import LesDetector

STORED = ROOT / "tests" / "stored-class-v1"


@pytest.fixture
def roster():
    current = Roster(workspace())
    for name in ("Ada", "Bo", "Cy"):
        current.admit(name, current.codes.join, name)
    return current


def member(roster, name):
    return next(each for each in roster.members.values() if each.name == name)


def scaled(detector, factor):
    *early, (kernel, bias) = detector.layers
    return replace(
        detector, layers=(*early, (kernel * np.float32(factor), bias * np.float32(factor)))
    )


def table(text):
    return pd.read_csv(io.StringIO(text), keep_default_na=False)


def test_no_hidden_image_is_one_that_students_have(challenge):
    arrays = challenge.arrays()
    public = [
        read_split(workspace(), "photo-tiles", part, 32).images for part in ("test", "calibration")
    ]
    # A flat tile is its own mirror image.
    sets = [
        {*image_ids(images[np.ptp(images, axis=(2, 3)).max(1) > 8]).tolist()}
        for images in (np.concatenate(public), *(v for k, v in arrays.items() if k != "labels"))
    ]
    assert len(set().union(*sets)) == sum(map(len, sets))
    with zipfile.ZipFile(io.BytesIO(challenge.kit())) as kit:
        assert sum(name.endswith(".png") for name in kit.namelist()) == len(arrays["targets"]) == 20


def test_a_detector_is_scored_by_its_weights_alone(challenge, detector):
    energies = {k: detector.energy(v).numpy() for k, v in challenge.arrays().items() if v.ndim == 4}
    fourth_loudest = sorted(energies["calibration"])[-4]  # 5% of 60 lie above it
    score = score_entry(challenge, Entry(detector))
    for half, figures in (("leaderboard", score.leaderboard), ("marks", score.marks)):
        clean, attacked = energies[f"{half}.clean"], energies[f"{half}.attacked"]
        for figure, values in ((figures.score, attacked), (figures.false_alarms, clean)):
            test = binomtest(int((values > fourth_loudest).sum()), len(values))
            assert tuple(dict(figure).values()) == pytest.approx(
                (test.statistic, *test.proportion_ci())
            )
        truth = [0] * len(clean) + [1] * len(attacked)
        assert figures.roc_auc.value == pytest.approx(roc_auc_score(truth, [*clean, *attacked]))
    assert score.marks.score.value > 0.2
    alarmist = replace(detector.by_size, energies=detector.by_size.energies * 0)
    assert score_entry(challenge, Entry(replace(scaled(detector, 4), by_size=alarmist))) == score
    assert score_entry(challenge, Entry(scaled(detector, 0))).marks.score.value == 0


@pytest.mark.parametrize(("count", "budget", "allowed"), [(30, 5, 1), (20, 0.1, 0), (1000, 0.7, 7)])
def test_the_threshold_never_spends_more_than_the_budget(count, budget, allowed):
    assert (np.arange(count) > budget_threshold(np.arange(count), budget)).sum() == allowed


def test_images_are_judged_on_their_pixels(challenge, les, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert les("challenge", "kit", "--out", "kit.zip")[0] == 0
    shutil.unpack_archive("kit.zip")
    command = challenge.attack_command.split()[1:]
    reports = json.loads(les(*command, "--attack", "adaptive", "--set", "steps=25", "--json")[1])
    winners = [row for row in reports if row["fooled"] and not row["adversarial"]]
    assert winners

    def through(images):
        files = [("any name", to_png(each)) for each in images]
        return round(20 * score_entry(challenge, images_entry(challenge, files)).marks.score.value)

    assert through(to_pixels(read_image(row["output"])) for row in reports[::-1]) == len(winners)
    image, clean = (to_pixels(read_image(winners[0][key])) for key in ("output", "path"))
    assert through([image] * 3) == 1
    image[0, 0, 0] = int(clean[0, 0, 0]) + (4 if clean[0, 0, 0] < 128 else -4)
    assert through([image]) == through(challenge.arrays()["targets"]) == 0
    with pytest.raises(LesError, match=r"small\.png: it is 32×16"):
        images_entry(challenge, [("small.png", to_png(image[:, :16]))])
    with pytest.raises(LesError, match="at most 200 images"):
        through([image] * 201)


def test_hand_ins_are_limited_kept_and_marked(challenge, roster, detector, monkeypatch):
    kept, ada, bo = HandIns(challenge.folder), member(roster, "Ada"), member(roster, "Bo")

    def try_one(factor):
        with suppress(LesError):
            kept.add(ada, Entry(scaled(detector, factor)), f"{factor}")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(try_one, range(2, 8)))
    first, last = kept.all()
    assert kept.add(ada, Entry(scaled(detector, int(last.file))), "again") == last
    with pytest.raises(LesError, match="free in 60 minutes"):
        HandIns(challenge.folder).add(ada, Entry(detector), "third")
    monkeypatch.setattr(keeping, "now", lambda: now() + timedelta(minutes=61))
    spoilt = kept.add(ada, Entry(detector), "spoilt")
    kept.work_path(spoilt).write_bytes(b"")
    kept.add(bo, Entry(scaled(detector, int(first.file))), "copy")
    challenge.move_deadline(keeping.now())
    challenge = Challenge.read(challenge.folder)
    with pytest.raises(LesError, match="deadline has passed"):
        kept.add(bo, Entry(detector), "late")

    restarted = HandIns(challenge.folder)
    restarted.score_in_background()
    wait_until(lambda: all(map(restarted.result, restarted.all())))
    board = standings(challenge, restarted, "defence", roster, bo.id)
    assert {each.file for each, _ in board} == {last.file, "copy"}
    assert standings(challenge, restarted, "defence", roster, roster.person("a stranger")) == []
    rows = {r.name: r for r in class_rows(challenge, restarted, roster) if r.part == "defence"}
    assert (rows["Ada"].file, rows["Ada"].hand_ins) == (last.file, 3)
    assert "spoilt is not a usable detector" in rows["Ada"].problem
    assert rows["Ada"].identical_to == ["Bo (handed in later)", "the bundled cifar10"]
    assert (rows["Bo"].identical_to[0], rows["Cy"].score) == ("Ada (handed in first)", None)


def test_a_hand_in_whose_receipt_finds_no_room_is_not_one(challenge, roster, detector, monkeypatch):
    def full_after_one(descriptor, writes=iter([True])):  # noqa: B008
        if not next(writes, False):
            raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_after_one)
    with pytest.raises(LesError, match="not handed in"):
        HandIns(challenge.folder).add(member(roster, "Ada"), Entry(detector), "mine")
    assert not any((challenge.folder / "hand-ins").iterdir())


def test_a_folder_gets_the_same_table_and_bad_files_are_named(
    challenge, roster, detector, les, tmp_path
):
    HandIns(challenge.folder).add(member(roster, "Ada"), Entry(detector), "mine")
    served = table(les("challenge", "marks")[1])
    (folder := tmp_path / "collected" / "Bo_12_file").mkdir(parents=True)
    detector.save(folder.parent / "=Ada.safetensors")
    detector.recalibrated(challenge.arrays()["targets"]).save(folder / "renamed.bin")
    (folder / "one.png").write_bytes(to_png(challenge.arrays()["targets"][0]))
    (folder / "cut.png").write_bytes(b"\x89PNG")
    (folder / ".DS_Store").touch()
    (folder.parent / "Cy.pt").write_bytes(b"\x80\x04K\x01.")
    (folder.parent / "Di").mkdir()
    load_detector("general").save(folder.parent / "Ed.safetensors")
    scaled(detector, 1e37).save(folder.parent / "Flo.safetensors")
    status, out, notes = les("challenge", "mark", folder.parent)
    marked = table(out)
    assert (status, list(marked)) == (1, list(served))
    assert list(marked.name) == ["'=Ada", "Bo_12_file", "Bo_12_file", "Cy", "Di", "Ed", "Flo"]
    figures = list(marked)[1:13]
    assert list(marked.loc[0, figures]) == list(served.loc[0, figures])
    assert marked.identical_to[0] == "Bo_12_file; the bundled cifar10"
    assert marked.remark[2].startswith("0 of 20 got through; 1 not fooling")
    for cause in ("cut.png", "Cy.pt is not a usable", "Di holds no", "the cap is", "overflow"):
        assert cause in notes


def marked_rows(challenge, roster, part):
    rows = class_rows(Challenge.read(challenge.folder), HandIns(challenge.folder), roster)
    return {row.name: row for row in rows if row.part == part}


def test_the_same_weights_with_other_padding_are_no_repeat(challenge, roster, detector):
    kept, ada = HandIns(challenge.folder), member(roster, "Ada")
    padded = replace(detector, recipe=detector.recipe.changed(padding=True))
    worse, better = kept.add(ada, Entry(padded), "padded"), kept.add(ada, Entry(detector), "plain")
    assert (
        kept.score(worse)
        != kept.score(better)
        == marked_rows(challenge, roster, "defence")["Ada"].score
    )


def test_a_near_copy_is_named_and_own_work_is_not(challenge, roster):
    kept, targets = HandIns(challenge.folder), challenge.arrays()["targets"]
    classifier = challenge_lab(challenge).classifier
    labels, attack = classifier.predict(targets), Attack.of("pgd", eps=3)
    own, other = (run_attack(attack, classifier, targets, labels, seed=seed) for seed in (1, 2))
    touched = own[::-1].copy()
    touched[:, 0, 0, 0] = targets[::-1, 0, 0, 0]
    stored = LesDetector.read(ROOT / "tests/stored-v2/home/detectors/my fast 3.safetensors")
    work = {
        "Ada": (own, stored),
        "Bo": (touched, scaled(stored, 1.0001)),
        "Cy": (other, load_detector("cifar100")),
    }
    for name, pieces in work.items():
        for piece in pieces:
            kept.add(member(roster, name), Entry(piece), name)
    for part, given in (("attack", []), ("defence", ["the bundled cifar100"])):
        matches = [row.identical_to for row in marked_rows(challenge, roster, part).values()]
        assert matches == [["Bo (handed in later)"], ["Ada (handed in first)"], given]


GRADESCOPE = "assignment_1_export/submission"
DOWNLOADS = {
    "Canvas": (
        ["learnera_101_9001_mine.safetensors", "learnera_101_9002_01.png"],
        "learnerb_LATE_102_9003_both.zip",
        ["learnera", "learnerb"],
    ),
    "Moodle": (
        [f"Léa Ö_11_assignsubmission_file/{name}" for name in ("mine.safetensors", "01.png")],
        "李 B_12_assignsubmission_file/both.zip",
        ["Léa Ö", "李 B"],
    ),
    "Gradescope": (
        [f"{GRADESCOPE}_1/{name}" for name in ("mine.safetensors", "01.png")],
        f"{GRADESCOPE}_2/both.zip",
        ["Learner A", "submission_2"],
    ),
    "a file or a folder": (
        ["all/A/mine.safetensors", "all/A/01.png"],
        "all/B/both.zip",
        ["A", "B"],
    ),
}


@pytest.mark.parametrize("layout", DOWNLOADS)
def test_a_platform_s_download_is_two_students_with_two_parts_each(
    challenge, detector, les, tmp_path, layout
):
    loose, packed, names = DOWNLOADS[layout]
    image, folder = to_png(challenge.arrays()["targets"][0]), tmp_path / "download"
    for name, content in zip([*loose, packed], [detector.to_bytes(), image, b""], strict=True):
        write_atomically(folder / name, content)
    with zipfile.ZipFile(folder / packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("work/mine.safetensors", load_detector("cifar100").to_bytes())
        archive.writestr("work/01.png", image)
        archive.writestr("work/report.txt", "How I did it")
        archive.writestr("__MACOSX/._01.png", "")
    if layout == "Gradescope":
        about = "submission_1:\n  :submitters:\n  - :name: Learner A\n"
        (folder / f"{GRADESCOPE}_metadata.yml").write_text(about)
    _, out, notes = les("challenge", "mark", folder)
    marked = table(out)
    scored = marked[marked.part != ""]
    assert [*zip(scored.name, scored.part, strict=True)] == [*product(names, ("defence", "attack"))]
    assert layout in notes and "2 students" in notes and "work/report.txt is not a" in notes
    assert "2 marked as detectors" in notes and "2 read as images" in notes
    assert ("Canvas calls it late" in out) == (layout == "Canvas")


def test_standard_output_is_utf_8_whatever_the_terminal(challenge, roster):
    roster.rename(member(roster, "Ada").id, "李 Ö")
    command = [Path(sys.executable).with_name("les"), "challenge", "marks"]
    run = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert "李 Ö" in list(table(run.stdout.decode()).name)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--deadline 2001-01-01", "has passed"),
        ("--deadline 01/02/2999", "Give the deadline as"),
        ("--attack adaptive", "same images"),
        ("--change jpeg:0", "from 5 to 100"),
        ("--change fog", "--change takes"),
        ("--budget 0", "at least 0.1"),
        ("--only both", "'defence' or 'attack'"),
        ("--data cifar10", "les download"),
        ("", "already"),
    ],
)
def test_a_bad_challenge_is_refused(challenge, les, flags, cause):
    status, _, error = les("challenge", "create", "ONE", "--deadline", "2999-01-01", *flags.split())
    assert status == 2
    assert cause in error
    assert Challenge.all(workspace()) == [challenge]


def test_the_commands_make_and_end_a_challenge_on_a_folder(les, tile_folder):
    flags = ["--data", tile_folder, "--attack", "fgsm:4", "--change", "none", "--only", "defence"]
    assert (
        "26 images a set"
        in les("challenge", "create", "Two", "--deadline", "2999-01-01", *flags)[2]
    )
    assert str(tile_folder) not in Challenge.find(workspace(), None).header.pack()
    assert "closed since" in les("challenge", "deadline", "now")[1]
    assert les("challenge", "delete", "two")[0] == 0
    assert les("challenge", "list")[1] == ""
    assert parse_deadline("2030-05-31T18:00+02:00") == datetime(2030, 5, 31, 16, tzinfo=UTC)


def test_version_1_of_a_class_still_opens(home, les):
    shutil.copytree(STORED / "classroom", home / "classroom")
    (folder,) = home.glob("classroom/challenges/*/")
    models = ROOT / "tests" / "stored-v1" / "home"
    shutil.copy(
        models / "classifiers/my-cifar10-mobilenet.safetensors", folder / "classifier.safetensors"
    )
    current = Roster(workspace())
    assert current.person(current.admit("new", "SAMPLETEACHER").token) == "teacher"
    token = current.admit("other", current.members[current.person("cookie")].recovery_code).token
    vote = BallotBox(current.folder / "vote.json").vote
    assert (vote.counts, vote.choice_of(current.person(token))) == ([0, 1], 1)
    kept = HandIns(folder)
    assert [bool(kept.result(each)) for each in kept.all()] == [True, True]
    expected = (STORED / "marks.csv").read_text("utf-8-sig")
    assert les("challenge", "marks")[1] == expected
    shutil.rmtree(folder / "scores")
    assert les("challenge", "marks")[1] == expected
