"""Detectors and models, handled as people handle them in Python."""

import copy
import io
import pickle
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn

from les_core import Attack, LesError, evaluate, load_classifier, load_detector
from les_core.attacks.run import run_attack
from les_core.base.cache import cached_file
from les_core.base.randomness import SameDraws
from les_core.data.tiles import bundled_photos

FORKING = """
import multiprocessing, sys
import numpy as np
from les_core import load_detector

detector = load_detector(sys.argv[1])
images = np.random.default_rng(0).integers(0, 255, (4, 64, 3, 32, 32), np.uint8)

def total(batch):
    return float(detector.energy(batch).sum())

expected = list(map(total, images))
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert np.allclose(pool.map_async(total, images).get(60), expected, rtol=1e-4)
"""


@pytest.mark.parametrize("name", ["general", "fourier"])
def test_a_used_detector_works_after_a_fork(name, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    subprocess.run([sys.executable, "-c", FORKING, name], check=True)


@pytest.mark.parametrize("name", ["general", "cifar10", "fourier", "mahalanobis"])
def test_a_used_detector_can_be_pickled_and_copied(name, tiles):
    detector = load_detector(name)
    expected = detector.judge(tiles[0]).energy
    for twin in (pickle.loads(pickle.dumps(detector)), copy.deepcopy(detector)):
        assert twin.judge(tiles[0]).energy == expected


def test_judge_takes_bytes_and_files():
    detector, path = load_detector(), bundled_photos()[0]
    with path.open("rb") as file:
        given = (path, path.read_bytes(), io.BytesIO(path.read_bytes()), file)
        assert len({detector.judge(each).energy for each in given}) == 1


def plain():
    torch.manual_seed(0)
    network = nn.Sequential(nn.Conv2d(3, 4, 8, 8), nn.ReLU(), nn.Flatten(), nn.Linear(64, 5))
    network[3].weight.data *= 20
    return network


class Ending(nn.Module):
    def __init__(self, end):
        super().__init__()
        self.body, self.end = plain(), end

    def forward(self, images):
        self.last = self.body(images)
        return self.end(self.last)


def normed():
    network = plain()
    with pytest.warns(FutureWarning):
        nn.utils.weight_norm(network[0])
    return network


MODELS = {
    "an output with logits": lambda: Ending(lambda logits: SimpleNamespace(logits=logits)),
    "probabilities": lambda: Ending(lambda logits: logits.softmax(1)),
    "half": lambda: plain().half(),
    "bfloat16": lambda: plain().bfloat16(),
    "double": lambda: plain().double(),
    "weight_norm": normed,
}


def success(model, tiles):
    attacks = {"fgsm": Attack.of("fgsm"), "cw": Attack.of("cw", steps=20)}
    return evaluate("cifar10", tiles[:30], attacks, classifier=model).table()["attack_success"]


@pytest.mark.parametrize("kind", MODELS)
def test_a_model_is_taken_as_it_comes(kind, tiles):
    model, expected = MODELS[kind](), success(plain(), tiles)
    if isinstance(model, Ending):
        model(torch.rand(1, 3, 32, 32))
    assert expected.min() > 0.3
    np.testing.assert_allclose(success(model, tiles), expected, atol=0.1)


@pytest.mark.parametrize(
    "mode", [torch.inference_mode, torch.no_grad, lambda: torch.autocast("cpu")]
)
def test_the_caller_s_mode_changes_nothing(mode, tiles):
    model = plain()
    expected = success(model, tiles)
    with mode():
        assert success(model, tiles).equals(expected)


def test_an_embedding_model_is_no_classifier():
    with pytest.raises(LesError, match="embeddings"):
        load_classifier("vit_base_patch32_clip_224.openai")


def test_a_cache_that_cannot_be_written_is_skipped(tmp_path):
    (tmp_path / "home").touch()  # Not even root can write under a file.
    found = cached_file(tmp_path / "home" / "cache", ["key"], lambda: b"made", Path.read_bytes)
    assert found == b"made"


def test_an_image_gets_the_same_random_start_in_any_batch(tiles):
    model, attack = load_classifier("cifar10-vgg"), Attack.of("pgd", steps=1)
    labels = model.predict(tiles[:3])
    with SameDraws():
        together = run_attack(attack, model, tiles[:3], labels)
    assert (together[2] != run_attack(attack, model, tiles[2:3], labels[2:])[0]).mean() < 0.001
