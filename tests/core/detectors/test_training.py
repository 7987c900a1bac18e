import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from support import workspace
from torch.nn import functional

from les_core import Attack, LesError, load_classifier, preset, train_detector
from les_core.attacks.cache import AttackCache
from les_core.attacks.catalogue import PGD
from les_core.base.ranking import roc_auc
from les_core.data.dataset import ImageSet
from les_core.data.everyday import EVERYDAY_CHANGES, EverydayChange
from les_core.detectors.examples import Examples
from les_core.detectors.les.fitting import fit
from les_core.detectors.les.layer import TrainableLayer, patch_whitening
from les_core.detectors.les.losses import LOSSES
from les_core.detectors.les.pairs import make_pairs
from les_core.detectors.les.presets import MIXED, PRESETS
from les_core.detectors.les.recipe import Copy
from les_core.detectors.les.trace import TrainedStage
from les_core.detectors.les.training import train_stage
from les_core.evaluation.suites import conditions_for
from les_core.workflows.evaluation import Bench, evaluate_on_data


@pytest.fixture(scope="module")
def pairs(tiles, short_recipe):
    return make_pairs(
        ImageSet(tiles), load_classifier("cifar10-resnet"), short_recipe, AttackCache()
    )


def train_all(recipe, pairs):
    stages = []
    for _ in recipe.stages:
        stages.append(train_stage(recipe, pairs, stages))
    return stages


def test_whitened_patches_have_unit_covariance(tiles):
    pixels = torch.from_numpy(tiles) / 255 + 0.02 * torch.randn(
        tiles.shape, generator=torch.Generator()
    )
    patches = functional.unfold(pixels, 3).transpose(0, 1).flatten(1)
    whitened = patch_whitening(pixels, torch.Generator()) @ patches
    np.testing.assert_allclose(whitened.cov(), np.eye(27), atol=0.1)


@pytest.mark.parametrize("padding", [False, True])
@pytest.mark.parametrize("batch_norm", [False, True])
def test_folding_and_resuming_keep_the_function(tiles, padding, batch_norm):
    pixels, recipe = (
        torch.from_numpy(tiles[:20]) / 255,
        MIXED.changed(padding=padding, batch_norm=batch_norm),
    )
    layer, other = (
        TrainableLayer(pixels, 0, recipe, torch.Generator().manual_seed(n)) for n in (1, 2)
    )
    layer(pixels)
    expected = layer.eval()(pixels)
    plain = functional.conv2d(pixels, *map(torch.tensor, layer.folded()), padding=int(padding))
    other.resume_from(*layer.folded())
    for output in (plain, other(pixels)):
        torch.testing.assert_close(output, expected, atol=2e-3, rtol=1e-3)


def test_losses_by_hand():
    energies, attacked = torch.tensor([0.3, 0.3]), torch.tensor([False, True])
    assert LOSSES["squared"](energies, attacked, 0.1, 0.9).tolist() == pytest.approx([0.04, 0.36])
    # 0.3 is the targets' geometric mean, where the odds are even.
    assert LOSSES["logistic"](energies, attacked, 0.1, 0.9).tolist() == pytest.approx(
        [np.log(2)] * 2, abs=1e-4
    )


def test_earlier_layers_stay_frozen_until_a_joint_stage(short_recipe, pairs):
    recipe = short_recipe.with_stages(width=(4, 6, 0))
    first, second, joint = train_all(recipe, pairs)
    assert np.array_equal(first.layers[0][0], second.layers[0][0])
    assert not np.allclose(first.layers[0][0], joint.layers[0][0])
    np.testing.assert_allclose(joint.trace.energies[0], second.trace.energies[-1], rtol=1e-2)
    assert len(joint.layers) == 2
    assert roc_auc(*joint.trace.energies[-1]) > 0.95


def test_the_same_seed_gives_the_same_file(short_recipe, tmp_path):
    files = [
        train_detector(recipe=short_recipe.changed(seed=s), cache=tmp_path).to_bytes()
        for s in (1, 1, 2)
    ]
    assert files[0] == files[1] != files[2]


def test_a_run_at_chance_is_kept_and_marked():
    recipe = preset("paper-sgd").with_stages(steps=(4, 4, 4)).changed(images=160, epsilons=(1,))
    assert "at chance" in train_detector(recipe=recipe).warning


def test_divergence_names_the_way_out(pairs):
    with pytest.raises(LesError, match=r"diverged in stage 1.*learning rate"):
        train_all(preset("paper-sgd").with_stages(rate=(500, 1, 1)), pairs)


def test_crops_and_copies_keep_pairs_together(tiles, short_recipe):
    recipe = short_recipe.changed(
        attack=Attack.of("noise"),
        epsilons=(1, 3),
        copies=[Copy(change=EverydayChange(name="resize", amount=100), false_alarm_weight=7)],
    )
    pairs = make_pairs(
        ImageSet(tiles[:96]), load_classifier("cifar10-resnet"), recipe, AttackCache()
    )
    (natural, attacked), weights = pairs.draw(200, 12, torch.Generator())
    strengths = (natural.int() - attacked).abs().amax((1, 2, 3))
    assert natural.shape == (200, 3, 12, 12)
    assert set(zip(strengths.tolist(), weights[0].tolist(), strict=True)) == {
        (1, 1),
        (3, 1),
        (3, 7),
    }
    assert pairs.probe.shape[1] + pairs.training.shape[1] == 96 + 48


@pytest.mark.parametrize("name", EVERYDAY_CHANGES)
def test_everyday_changes_are_slight_and_repeatable(name, tiles):
    change = EverydayChange(name=name, amount=EVERYDAY_CHANGES[name].control.default)
    assert 0 < np.abs(change(tiles[:20]).astype(float) - tiles[:20]).mean() < 8
    assert np.array_equal(change(tiles[:20]), change(tiles[:20]))


@pytest.mark.parametrize("name", PRESETS)
def test_presets_stay_small(name):
    assert sum(np.prod(shape) + shape[0] for shape in preset(name).shapes) <= (
        100_000 if name == "general" else 25_000
    )


@pytest.mark.parametrize("name", [name for name in PRESETS if name != "general"])
def test_every_recipe_runs(name, tile_folder):
    recipe = preset(name).changed(images=24, batch=4)
    recipe = recipe.with_stages(steps=[2] * len(recipe.stages))
    detector = train_detector(tile_folder, recipe, substitute="cifar10-resnet")
    assert [kernel.shape for kernel, _ in detector.layers] == recipe.shapes
    assert (len(detector.traces), len(detector.calibration)) == (len(recipe.stages), 32)


def test_a_value_for_each_layer_leaves_the_tuning_stage_alone():
    recipe = preset("thorough").with_stages(width=(4, 5, 6))
    assert (recipe.widths, recipe.stages[3]) == ([4, 5, 6], preset("thorough").stages[3])


def test_a_newcomer_s_first_detector(real_data):
    cache, substitute = workspace().cache, load_classifier("cifar10-resnet")
    detector = train_detector(cache=cache)
    bench = Bench.load(workspace(), "photo-tiles", 32, 600, cache=cache)
    conditions = conditions_for([PGD[2], PGD[4], Attack.of("grey-pgd")], ["black"])
    assert detector.recipe.is_stage_wise
    assert 0.03 <= detector.flags(bench.test.images).float().mean() <= 0.08
    own = bench.evaluate(detector, conditions).table()
    assert 0.03 <= own["false_alarm_rate"][0] <= 0.08
    assert own["detection_rate"][1] >= 0.95

    moved = evaluate_on_data(workspace(), detector, "cifar10", 200, conditions, recalibrate=True)
    first, second, third = (moved.trial(1).separation(layer) for layer in range(3))
    assert third > 1.2 * second > 1.2**2 * first > 0
    assert (moved.table()["detection_rate"] >= [0.85, 0.95, 0.9]).all()

    # On the tiles, only a tuned detector hears faint and grey attacks.
    recipe = detector.recipe.tuned()
    examples = Examples(workspace(), "photo-tiles", recipe, substitute, AttackCache(cache))
    tuned = fit(examples, [TrainedStage(detector.layers, trace) for trace in detector.traces])
    table = bench.evaluate(tuned, conditions).table()
    assert 0.03 <= table["false_alarm_rate"][0] <= 0.08
    assert (table["detection_rate"] >= [0.7, 0.95, 0.85]).all()


@pytest.mark.parametrize(
    "settings",
    [
        {"natural_target": 5},
        {"stages": []},
        {"images": 0},
        {"epsilons": [0]},
        {"seed": -1},
        {"natural_target": float("nan")},
    ],
)
def test_impossible_recipes(settings):
    with pytest.raises(LesError, match="Impossible setting"):
        preset("fast").changed(**settings)


def test_a_strided_pointwise_layer_trains_without_spoiling_memory():
    """In a process of its own, where glibc checks every block that is freed."""
    script = (
        "from les_core import preset;"
        "from les_core.workflows.replay import replay_first_stage;"
        "recipe = preset('paper').with_stages(width=(5, 4, 6), kernel=(1, 3, 3), stride=(2, 1, 1));"
        "assert replay_first_stage(recipe, whitened=True).moments[-1].roc_auc > 0"
    )
    checks = {"OMP_NUM_THREADS": "1", "MALLOC_CHECK_": "3", "LD_PRELOAD": "libc_malloc_debug.so.0"}
    checks["GLIBC_TUNABLES"] = ""  # A larger heap could hide a stray write.
    subprocess.run([sys.executable, "-c", script], env=os.environ | checks, check=True, timeout=120)
