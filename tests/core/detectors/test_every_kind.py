"""What holds for every detector in the registry."""

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

from les_core import Attack, LesError, Workspace, load_classifier, load_detector
from les_core.attacks.cache import AttackCache
from les_core.attacks.run import run_attack
from les_core.data.sources import read_split
from les_core.detectors.examples import Examples
from les_core.detectors.registry import KINDS, fit_detector


@pytest.fixture(scope="module")
def examples(tmp_path_factory, short_recipe):
    home = tmp_path_factory.mktemp("home")
    recipe = short_recipe.changed(images=240, epsilons=(16,))
    model = load_classifier("cifar10-vgg")
    workspace = Workspace(home, home, home)
    splits = {
        part: read_split(workspace, "photo-tiles", part, 32, 400)
        for part in ("train", "calibration")
    }
    return Examples(workspace, "photo-tiles", recipe, model, AttackCache(), splits=splits)


@pytest.mark.parametrize("kind", KINDS)
def test_the_interface(kind, examples, tiles, monkeypatch, tmp_path):
    monkeypatch.setattr("les_core.detectors.baselines.pca.PCA_TILE", 16)
    monkeypatch.setattr("les_core.detectors.baselines.pca.PCA_TILES", 2000)
    detector, model = fit_detector(kind, examples), load_classifier("cifar10-vgg")
    # Feature Squeezing notices an attack by undoing it, which it can do only to a faint one.
    attack = Attack.of("pgd", eps=2 if kind == "feature-squeezing" else 16)
    clean = np.unique(tiles, axis=0)[::2][:80]
    attacked = run_attack(attack, model, clean, model.predict(clean))
    energies = detector.energy(np.concatenate([clean, attacked]))
    assert roc_auc_score([0] * 80 + [1] * 80, energies) > 0.85
    assert (energies >= 0).all()  # A grey tile has no colour for the high-pass filter to find.
    few = tiles[:40]
    usual = run_attack(Attack.of("pgd"), model, few, model.predict(few))
    at_usual = detector.energy(np.concatenate([few, usual]))
    assert (at_usual > 0).all()
    if not detector.reads:
        assert roc_auc_score([0] * 40 + [1] * 40, at_usual) > 0.8
    detector.save(tmp_path / "saved")
    stored = load_detector(tmp_path / "saved")
    assert (stored.threshold(), stored.fingerprint) == (detector.threshold(), detector.fingerprint)
    torch.testing.assert_close(stored.energy(clean), energies[:80], rtol=1e-3, atol=1e-3)
    assert detector.parameters > 0

    pixels = (torch.from_numpy(clean) / 255).requires_grad_()
    for other in (detector.energy(pixels), detector.layer_energies(clean)[:, -1]):
        torch.testing.assert_close(other, energies[:80], rtol=1e-3, atol=1e-3)
    if kind == "nss" or detector.reads:
        with pytest.raises(LesError, match="no gradient"):
            detector.differentiable_energy(pixels)
    else:
        followed = detector.differentiable_energy(pixels)
        torch.testing.assert_close(followed.detach(), energies[:80], rtol=1e-3, atol=1e-3)
        assert torch.autograd.grad(followed.sum(), pixels)[0].any()

    moved = detector.recalibrated(clean)
    verdicts = [moved.judge(image, 75) for image in clean]
    assert [verdict.adversarial for verdict in verdicts] == moved.flags(clean, 75).tolist()
    assert sum(verdict.region is not None for verdict in verdicts) == 20
    for bad in (pixels * 255, pixels[0]):
        with pytest.raises(LesError, match="must"):
            detector.energy(bad)
