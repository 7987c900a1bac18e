import json
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
import safetensors.numpy
import torch
from safetensors import safe_open
from scipy.signal import correlate
from support import ROOT, workspace

from les_core import LesError, load_detector
from les_core.attacks.catalogue import CATALOGUE
from les_core.base.storage import write_atomically
from les_core.data.dataset import image_ids
from les_core.data.everyday import EVERYDAY_CHANGES
from les_core.detectors.les.export import to_onnx
from les_core.detectors.les.network import EnergyNetwork
from les_core.detectors.les.recipe import STAGE_LIMITS
from les_core.detectors.les.runtime import OnnxEngine
from les_core.detectors.les.scoring import Scorer
from les_core.detectors.library import save_as


def by_hand(layers, image, recipe):
    values, energies = image / 255, []
    for (kernel, bias), layer in zip(layers, recipe.layers, strict=True):
        padded = np.pad(values, [(0, 0), *[(int(recipe.padding),) * 2] * 2])
        output = np.array(
            [correlate(padded, k, "valid")[0] + b for k, b in zip(kernel, bias, strict=True)]
        )[:, :: layer.stride, :: layer.stride]
        energies.append(np.abs(output).mean())
        values = output.clip(-1, 1) if recipe.saturate and len(energies) == 1 else output.clip(0)
    return energies


@pytest.mark.parametrize("name", ["cifar10", "cifar10-paper"])
@pytest.mark.parametrize("padding", [0, 1])
def test_energies_match_scipy(name, tiles, padding):
    detector = load_detector(name)
    network = EnergyNetwork(detector.layers, detector.recipe.changed(padding=padding))
    expected = np.array([by_hand(detector.layers, image, network.recipe) for image in tiles[:3]])
    for engine in (network, OnnxEngine(detector.layers, network.recipe)):
        scorer = Scorer(network.recipe, engine)
        np.testing.assert_allclose(scorer.score(tiles[:3], every_layer=True), expected, rtol=1e-3)
        np.testing.assert_allclose(scorer.score(tiles[:3]), expected[:, -1], rtol=1e-3)


def test_judging_a_file_imports_no_torch():
    script = (
        "import sys, les_core; les_core.detect_files(['assets/photos/cat.jpg']);"
        "sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


def test_every_form_of_input_gives_the_same_energy(detector, tiles):
    images = torch.from_numpy(tiles)
    expected, floats = (
        detector.energy(images),
        (images / 255).contiguous(memory_format=torch.channels_last),
    )
    kept = floats.clone()
    for form in (floats, floats.double(), tiles, floats.clone().requires_grad_()):
        torch.testing.assert_close(detector.energy(form), expected, rtol=1e-4, atol=0)
    torch.testing.assert_close(detector.energy(images[7:8]), expected[7:8], rtol=1e-4, atol=0)
    assert torch.equal(floats, kept)
    assert detector.energy(images[:0]).shape == (0,)
    assert detector.parameters == 6032


@pytest.mark.parametrize("value", [-0.01, 1.01, float("nan"), float("inf")])
def test_floats_outside_the_range_raise(detector, value):
    images = torch.zeros(200, 3, 32, 32)
    images[-1, 2, 5, 5] = value
    with pytest.raises(ValueError, match=r"\[0, 1\]"):
        detector.energy(images)


@pytest.mark.parametrize(
    "images",
    [
        torch.zeros(3, 32, 32),
        torch.zeros(1, 32, 32, 3),
        torch.zeros(1, 3, 4, 4),
        torch.zeros(1, 3, 32, 32).long(),
        [1],
    ],
)
def test_other_shapes_and_types_raise(detector, images):
    with pytest.raises(LesError, match="Images must"):
        detector.energy(images)


def test_a_threshold_is_for_one_size(detector):
    with pytest.raises(LesError, match="holds for 32×32"):
        detector.flags(torch.zeros(1, 3, 64, 64))


def test_recalibrating_and_saving(detector, tiles):
    save_as(workspace(), detector.recalibrated(tiles), "mine é")
    again = load_detector("mine é")
    assert again.flags(tiles, 90).sum() == 20
    assert again.fingerprint == detector.fingerprint
    with pytest.raises(LesError, match="at least 20"):
        detector.recalibrated(tiles[:19])


@pytest.mark.parametrize("name", ["../up", "a/b", "", "CIFAR10", "x" * 51, "ends\n"])
def test_a_name_cannot_leave_the_folder_or_replace_a_detector(detector, name):
    with pytest.raises(LesError, match="name"):
        save_as(workspace(), detector, name)


def test_damaged_files_are_refused(detector, tmp_path):
    good, path = detector.to_bytes(), tmp_path / "bad.safetensors"
    classifier = (ROOT / "checkpoints/classifiers/cifar10-vgg.safetensors").read_bytes()
    flipped = good[:-9000] + bytes([good[-9000] ^ 1]) + good[-8999:]
    for content in (
        b"",
        b"\x80\x04pickle",
        good[:-1],
        flipped,
        classifier,
        safetensors.numpy.save({"a": np.ones(1)}),
    ):
        path.write_bytes(content)
        with pytest.raises(LesError, match=r"bad\.safetensors is not a usable detector"):
            load_detector(path)


def rewritten(path, old, new):
    with safe_open(path, "numpy") as file:
        text, arrays = file.metadata()["les-lab"], safetensors.numpy.load_file(path)
    assert old in text
    path.write_bytes(safetensors.numpy.save(arrays, {"les-lab": text.replace(old, new)}))
    return path


def test_the_checksum_covers_the_header(detector, tmp_path):
    detector.save(path := tmp_path / "a.safetensors")
    with pytest.raises(LesError, match="description does not match its checksum"):
        load_detector(rewritten(path, '"padding":false', '"padding":true'))


def test_an_old_file_outlives_today_s_catalogue_and_limits(tmp_path, monkeypatch, tiles):
    path = ROOT / "checkpoints/detectors/cifar10-hardened.safetensors"
    expected = load_detector(path).energy(tiles[:2])
    monkeypatch.delitem(CATALOGUE, "difgsm")
    monkeypatch.delitem(EVERYDAY_CHANGES, "jpeg")
    monkeypatch.setitem(STAGE_LIMITS, "width", (0, 4))
    load_detector(path).save(again := tmp_path / "again.safetensors")
    assert torch.equal(load_detector(again).energy(tiles[:2]), expected)
    assert load_detector(again).recipe.attack.title == "difgsm8"


def test_a_newer_file_asks_for_an_upgrade(detector, tmp_path):
    detector.save(path := tmp_path / "new.safetensors")
    with safe_open(path, "numpy") as file:
        envelope = json.loads(file.metadata()["les-lab"]) | {"version": 99, "content": "anything"}
    path.write_bytes(safetensors.numpy.save({}, {"les-lab": json.dumps(envelope)}))
    with pytest.raises(LesError, match="Upgrade LES Lab"):
        load_detector(path)


def test_a_full_disk_keeps_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    write_atomically(path := tmp_path / "kept", b"old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(LesError, match="No space left"):
        write_atomically(path, b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_onnx_gives_the_same_verdicts(detector, tiles):
    session = onnxruntime.InferenceSession(to_onnx(detector, 80))
    energies, flags = session.run(None, {"images": np.float32(tiles / 255)})
    np.testing.assert_allclose(energies, detector.energy(tiles), rtol=1e-3)
    assert flags.tolist() == detector.flags(tiles, 80).tolist()


def test_a_hardened_threshold_allows_for_harmless_copies(tiles):
    hardened = load_detector("cifar10-hardened")
    distinct = np.unique(tiles, axis=0)
    plain = hardened.energy(distinct).numpy()
    seeds = [i % 2**31 for i in image_ids(distinct).tolist()]
    turns, first = np.array(seeds) % 4, hardened.recipe.calibration_changes[0]
    for images in (distinct, torch.from_numpy(distinct) / 255):
        energies = hardened.recalibrated(images).calibration
        # One image in four stays as it is, and some copies are as silent as their originals.
        assert 0.2 < np.isclose(energies, plain, rtol=1e-4, atol=0).mean() < 0.6
        np.testing.assert_allclose(energies[turns == 0], plain[turns == 0], rtol=1e-3)
        np.testing.assert_allclose(
            energies[turns == 1], hardened.energy(first(distinct[turns == 1])), rtol=1e-3
        )
        assert np.percentile(energies, 95) > np.percentile(plain, 95)
