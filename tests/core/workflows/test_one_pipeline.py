"""A figure does not depend on the route by which it was asked for."""

import json
import shutil

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import workspace

from les_core import (
    Attack,
    Lab,
    LesError,
    evaluate,
    load_classifier,
    load_detector,
    read_test_images,
)
from les_core.classifiers.library import find_classifier
from les_core.data.decode import from_pixels
from les_core.data.everyday import EverydayChange
from les_core.data.origin import Origin
from les_core.detectors.scored import ScoredSet
from les_core.evaluation.suites import CONDITIONS
from les_core.workflows.evaluation import evaluate_on_data
from les_ui.session import uploads

MODEL = "cifar10-vgg"
FIGURES = ["roc_auc", "detection_rate", "false_alarm_rate", "attack_success"]


def saved(folder, images, pattern):
    folder.mkdir()
    for number, pixels in enumerate(images):
        from_pixels(pixels).save(folder / pattern.format(number))
    return folder


def roughness(images):
    return images.double().diff(dim=3).abs().mean((1, 2, 3))


@pytest.mark.parametrize("name", ["cifar10-hardened", "general", "fourier"])
def test_every_route_gives_one_threshold(name, les, tiles, tile_folder, tmp_path):
    detector, paths = load_detector(name), sorted(tile_folder.iterdir())
    out = tmp_path / "moved.safetensors"
    assert les("calibrate", tile_folder, "--detector", name, "--out", out)[0] == 0
    files = [(path.name, path.read_bytes()) for path in paths[::-1] + paths[:5]]
    page = uploads.score(ScoredSet(detector, is_for_threshold=True), files, 1000)
    routes = [
        load_detector(out),
        page.calibrated(Origin(kind="uploads")),
        detector.recalibrated(np.unique(tiles, axis=0)[:80]),
        evaluate(name, tiles[:30], {"noise": tiles[:30] ^ 1}, calibration=tile_folder),
    ]
    thresholds = [route.threshold(90) for route in routes]
    assert thresholds == pytest.approx([thresholds[0]] * 4, rel=1e-5)


def test_copies_of_one_image_are_no_calibration(tiles):
    with pytest.raises(LesError, match=r"20 distinct.* gave 1"):
        evaluate("cifar10", tiles[:30], {"noise": tiles[:30] ^ 1}, calibration=tiles[[0] * 30])


def test_the_command_and_python_agree_on_a_built_in_attack(les):
    chosen = ["--detector", "cifar10", "--classifier", MODEL, "--data", "photo-tiles"]
    attack = ["--attack", "fgsm:1", "--images", 40, "-k", 80]
    _, row = json.loads(les("evaluate", *chosen, *attack, "--json")[1])
    assert row["box"] == "white"
    clean, _ = read_test_images(count=40)
    own = evaluate("cifar10", clean, {"it": Attack.of("fgsm", eps=1)}, classifier=MODEL, k=80)
    assert [row[key] for key in FIGURES] == pytest.approx(own.table()[FIGURES].iloc[0].tolist())


@pytest.mark.parametrize("pattern", ["{}.png", "{}_adv.png", "adv-{:03}.bmp", "eps1_{}.png"])
def test_files_are_paired_by_their_numbers(pattern, tiles, tmp_path):
    images, model = tiles[:25], load_classifier(MODEL)
    clean = saved(tmp_path / "clean", images, "{}.png")
    attacked, labels = saved(tmp_path / "attacked", images ^ 1, pattern), model.predict(images)
    expected = (model.predict(images ^ 1) != labels).mean()
    for natural, changed in [(clean, attacked), (clean, images ^ 1), (images, attacked)]:
        for truth in (None, labels):
            result = evaluate("cifar10", natural, {"a": changed}, classifier=model, labels=truth)
            assert result.table()["attack_success"][0] == pytest.approx(expected)


def test_an_ambiguous_pairing_is_refused(tiles, tmp_path):
    clean = saved(tmp_path / "clean", tiles[:25], "{}.png")
    others = saved(tmp_path / "others", tiles[:25] ^ 1, "{}7.png")
    for attacked, words in [
        (others, "cannot be paired"),
        (tiles[24::-1] ^ 1, "look like other clean images"),
    ]:
        with pytest.raises(LesError, match=words):
            evaluate("cifar10", clean, {"a": attacked}, classifier=MODEL)
    with pytest.raises(LesError, match="order is not known"):
        evaluate("cifar10", tiles[:25], {"a": others}, classifier=MODEL)


def test_the_adaptive_attack_aims_at_the_given_k(les):
    chosen = ["--detector", "cifar10", "--data", "photo-tiles", "--recalibrate", "--images", 12]
    status, output, _ = les("evaluate", *chosen, "--attack", "adaptive", "-k", 50, "--json")
    _, row = json.loads(output)
    assert (status, row["k"], row["box"]) == (0, 50, "white")
    assert row["detection_rate"] < 0.2


def figures_with(change, tiles):
    attacks = {"noise": tiles[:24] ^ 3, "aware": Attack.of("adaptive", steps=12)}
    result = evaluate(
        lambda images: change(roughness(images)),
        tiles[:24],
        attacks,
        classifier=MODEL,
        calibration=tiles[100:160],
        k=80,
    )
    return result.table()[FIGURES].to_numpy()


@pytest.fixture(scope="module")
def plain_figures(tiles):
    return figures_with(lambda scores: scores, tiles)


@settings(max_examples=5)
@given(
    shift=st.sampled_from([-5.0, 0.0, 1.0, 1e3]),
    scale=st.sampled_from([1e-9, 1.0, 1e6]),
    squash=st.sampled_from([torch.log, torch.tanh, lambda scores: torch.sigmoid(15 + scores)]),
)
def test_no_figure_depends_on_the_scale_of_scores(tiles, plain_figures, shift, scale, squash):
    found = figures_with(lambda scores: scale * (shift + squash(scores)), tiles)
    np.testing.assert_allclose(found, plain_figures, atol=0.005)


def test_scores_just_under_one_keep_their_order(tiles, plain_figures):
    found = figures_with(lambda scores: 1 - 1e-10 * (1 - scores), tiles)
    np.testing.assert_allclose(found, plain_figures, atol=0.005)


def test_a_change_that_fools_by_itself_is_no_success(tiles):
    lab, change = (
        Lab.for_image((32, 32), detector="cifar10"),
        EverydayChange(name="jpeg", amount=10),
    )
    results = [
        lab.changed(lab.attack(tile, Attack.of("fgsm", eps=1)), change) for tile in tiles[:9]
    ]
    by_itself = [each for each in results if each.change_alone_fools and each.label_changed]
    assert by_itself
    assert not any("Fooled" in each.outcome(np.inf) for each in by_itself)


def test_a_compared_run_gets_its_threshold_from_the_compared_data(detector, monkeypatch):
    monkeypatch.setitem(CONDITIONS, "comparison", CONDITIONS["comparison"][:1])
    compared = evaluate_on_data(workspace(), detector, "photo-tiles", 20, CONDITIONS["comparison"])
    assert compared.header.calibrated_on == compared.header.data != detector.by_size.origin


def test_a_baseline_finds_its_own_classifier_or_says_so(les, tiles, tile_folder, tmp_path):
    """The user's model has the name of a bundled one, and other weights."""
    own = tmp_path / f"{MODEL}.safetensors"
    shutil.copy(find_classifier(workspace(), "cifar10-resnet"), own)
    out = tmp_path / "lid.safetensors"
    fitting = ["--kind", "lid", "--data", tile_folder, "--substitute", own, "--out", out]
    status, _, notes = les("train", *fitting)
    assert status == 0
    assert "images of folder my tiles" in notes
    image = tile_folder / "00.png"
    status, _, notes = les("detect", image, "--detector", out)
    assert (status, "none here has its weights" in notes) == (2, True)
    assert "other weights" in les("detect", image, "--detector", out, "--classifier", MODEL)[2]
    assert "energy" in les("detect", image, "--detector", out, "--classifier", own, "--json")[1]
