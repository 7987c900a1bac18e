"""What the start page and Look inside are drawn from, and what their fixed sentences claim."""

import numpy as np
import pytest

from les_core import load_detector
from les_core.data.decode import from_pixels
from les_core.detectors.les.presets import preset
from les_core.workflows.anatomy import Anatomy
from les_core.workflows.replay import replay_first_stage, tile_directions, tile_pairs
from les_core.workflows.showcase import Showcase


@pytest.fixture(scope="module")
def showcase():
    return Showcase.read()


def test_the_stored_showcase_is_what_the_models_say_today(showcase, resnet18):
    header, twins = showcase.header, showcase.twins
    detector = load_detector(header.detector)
    for stop, pixels, chances in zip(
        header.stops, twins, resnet18.probabilities(twins), strict=True
    ):
        verdict = detector.judge(from_pixels(pixels), header.k)
        assert np.abs(pixels.astype(int) - showcase.photo).max() == stop.eps
        assert (stop.label, stop.flagged) == (
            resnet18.classes[chances.argmax()],
            verdict.adversarial,
        )
        assert stop.fooled == (stop.label != header.stops[0].label)
        assert [stop.confidence, stop.energy, header.threshold] == pytest.approx(
            [chances.max(), verdict.energy, verdict.threshold], rel=1e-3
        )


@pytest.mark.parametrize("name", ["general", "cifar10", "cifar10-paper"])
def test_the_channels_add_up_to_the_detector_s_own_energy(showcase, name):
    # Attacked in one corner only, where a windowed energy is far from the plain mean.
    pixels = showcase.photo.copy()
    pixels[:, :70, :70] = showcase.twins[-1, :, :70, :70]
    detector = load_detector(name)
    anatomy = Anatomy.of(detector, pixels)
    expected = detector.layer_energies(pixels[None])[0].numpy()
    assert [*anatomy.averages[:-1], anatomy.energy] == pytest.approx(expected, rel=1e-4)
    # As the page says it.
    said = np.cbrt((anatomy.windows**3).mean()) if name == "general" else anatomy.averages[-1]
    assert anatomy.energy == pytest.approx(said, rel=1e-4)
    assert anatomy.energy == pytest.approx(detector.energy(pixels[None]).item(), rel=1e-4)
    for layer, values in enumerate(detector.network.maps(pixels)):
        np.testing.assert_allclose(anatomy.map(layer), values, rtol=1e-4, atol=1e-6)


def test_photos_are_steep_and_an_attack_is_flat():
    natural, attacked = tile_pairs().training.numpy().astype(int)
    change = tile_directions().variance_of(attacked - natural)
    assert tile_directions().spread > 10_000
    assert change.max() / change.min() < 20
    assert change[-1] > 5 * tile_directions().variances[-1]


@pytest.mark.parametrize(
    ("recipe", "optimisers"),
    [
        ("general", ["sgd", "soap"]),
        ("paper", ["sgd", "whitened"]),
        ("paper-sgd", ["sgd", "whitened"]),
    ],
)
def test_only_the_whitened_replay_reaches_the_weak_directions(recipe, optimisers):
    plain, whitened = (replay_first_stage(preset(recipe), whitened=kind) for kind in (False, True))
    assert [plain.recipe.optimiser, whitened.recipe.optimiser] == optimisers
    assert whitened.moments[-1].kernel.shape == preset(recipe).shapes[0]

    def weakest(moment, count):
        return tile_directions().weight_shares(moment.kernel)[-count:].sum()

    before, after = whitened.moments[0], whitened.moments[-1]
    assert weakest(plain.moments[-1], 13) < 0.6 < 0.9 < weakest(before, 13)
    assert weakest(before, 4) < 0.8 < weakest(after, 4)
    assert plain.moments[-1].roc_auc < 0.65 < 0.95 < after.roc_auc
