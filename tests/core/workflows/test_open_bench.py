"""Bringing your own images, model, attack and detector."""

import json
import zipfile

import numpy as np
import pytest
import torch
import torchattacks
from PIL import Image
from sklearn.metrics import roc_auc_score
from support import ROOT, workspace
from torch import nn

from les_core import (
    Attack,
    Evaluation,
    LesError,
    detect_files,
    evaluate,
    load_classifier,
    load_detector,
    read_image,
)
from les_core.base.storage import pack_arrays
from les_core.data.decode import from_pixels
from les_core.data.tiles import bundled_photos
from les_core.evaluation.results import saved_evaluations

KEYS = {
    "detector",
    "attack",
    "roc_auc",
    "roc_auc_low",
    "roc_auc_high",
    "detection_rate",
    "false_alarm_rate",
}


class Small(nn.Module):
    """As people write them: with dropout, view() and no call of eval()."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.conv, self.drop, self.last = nn.Conv2d(3, 4, 8, 8), nn.Dropout(), nn.Linear(64, 5)

    def forward(self, images):
        return self.last(self.drop(self.conv(images - 0.5).relu().view(len(images), -1)))


@pytest.fixture
def clean(tiles):
    return torch.tensor(tiles[:40]) / 255


def noisy(images, levels=3):
    signs = np.random.default_rng(0).choice([-levels, levels], images.shape)
    return (images + signs).clip(0, 255).astype(np.uint8)


def roughness(images):
    return images.diff(dim=3).abs().mean((1, 2, 3)) - 0.05


def test_the_command_judges_images_made_elsewhere(les, tiles, tile_folder, tmp_path):
    np.save(tmp_path / "faint.npy", noisy(tiles[:30], 1).transpose(0, 2, 3, 1))
    with zipfile.ZipFile(tmp_path / "loud.zip", "w") as archive:
        for number, pixels in enumerate(noisy(tiles[:90])):
            from_pixels(pixels).save(tmp_path / "one.png")
            archive.write(tmp_path / "one.png", f"{number}.png")
    sets = ["--attacked", tmp_path / "faint.npy", "--attacked", tmp_path / "loud.zip"]
    names = ["--detector", "cifar10", "--detector", "high-pass"]
    status, output, _ = les("evaluate", "--clean", tile_folder, *sets, *names, "--json")
    rows = json.loads(output)
    assert status == 0
    assert [(r["detector"], r["attack"]) for r in rows] == [
        (name, attack) for name in ("cifar10", "high-pass") for attack in ("faint.npy", "loud.zip")
    ]
    for row in rows:
        assert row.keys() >= KEYS
        assert not any("error" in key or "success" in key for key in row)
        natural, attacked = (
            detect_files([p], row["detector"]) for p in (tile_folder, tmp_path / row["attack"])
        )
        kinds, energies = (
            [0] * len(natural) + [1] * len(attacked),
            [r["energy"] for r in natural + attacked],
        )
        assert row["roc_auc"] == pytest.approx(roc_auc_score(kinds, energies), abs=1e-3)
        assert row["roc_auc_low"] <= row["roc_auc"] <= row["roc_auc_high"]
        for key, verdicts in (("false_alarm_rate", natural), ("detection_rate", attacked)):
            assert row[key] == pytest.approx(np.mean([r["adversarial"] for r in verdicts]))


def test_bad_files_and_copies_are_named_and_left_out(les, tiles, tile_folder, tmp_path):
    (attacked := tmp_path / "attacked").mkdir()
    (attacked / "broken.png").write_bytes(b"no image")
    (attacked / "copy.png").write_bytes((tile_folder / "00.png").read_bytes())
    from_pixels(noisy(tiles[0], 8)).save(attacked / "real.png")
    out = tmp_path / "own.safetensors"
    status, output, notes = les(
        "evaluate", "--clean", tile_folder, "--attacked", attacked, "--json", "--out", out
    )
    (row,) = json.loads(output)
    assert (status, row["detector"], row["unchanged"], row["detection_rate"]) == (
        1,
        "general",
        1,
        1,
    )
    assert "broken.png" in notes
    assert len(Evaluation.read(out).per_image()) == 82


@pytest.mark.parametrize("k", [50, 80, 95, 100])
def test_pictures_of_many_sizes_keep_their_own_verdicts(k):
    photos, detector = [read_image(path) for path in bundled_photos()[:12]], load_detector()
    clean = [photo.resize((30 + 9 * n, 28 + 14 * n)) for n, photo in enumerate(photos)]
    attacked = [Image.fromarray(noisy(np.asarray(image), 1)) for image in clean]
    row = evaluate(detector, clean, {"noise": attacked}).table(k).iloc[0]
    for key, images in (("false_alarm_rate", clean), ("detection_rate", attacked)):
        assert row[key] == pytest.approx(
            np.mean([detector.judge(each, k).adversarial for each in images])
        )


def test_own_model_attacks_and_detector(clean):
    import foolbox

    model, frozen = Small(), Small().eval()
    labels = frozen(clean).argmax(1)
    wrapped = foolbox.PyTorchModel(frozen, bounds=(0, 1))
    attacks = {
        "torchattacks": torchattacks.FGSM(frozen, 8 / 255),
        "foolbox": lambda x, y: foolbox.attacks.FGSM()(wrapped, x, y, epsilons=8 / 255)[1],
        "ours": Attack.of("fgsm"),
        "too faint for 8 bits": lambda x: (x + 0.4 / 255).clamp(0, 1),
    }
    result = evaluate(roughness, clean, attacks, classifier=model, labels=labels)
    table = result.table().set_index("attack")
    attacked = (attacks["torchattacks"](clean, labels) * 255).round() / 255
    success = (frozen(attacked).argmax(1) != labels).float().mean().item()
    auc = roc_auc_score([0] * 40 + [1] * 40, roughness(torch.cat([clean, attacked])))
    assert success > 0.3
    assert table["attack_success"].tolist() == pytest.approx([success] * 3 + [0])
    assert table["roc_auc"].iloc[:3].tolist() == pytest.approx([auc] * 3, abs=1e-3)
    assert table["unchanged"].iloc[3] == 40
    assert set(table["detector"]) == {"roughness"}
    assert "by construction" in result.header.note
    assert model.training

    first, second = result.save(), result.save()
    assert set(saved_evaluations(workspace()).values()) == {first, second}
    assert Evaluation.read(first).table().equals(result.table())


def test_a_separate_calibration_sets_the_threshold(clean, tiles):
    result = evaluate(roughness, clean, {"noise": noisy(tiles[:40])}, calibration=tiles[100:])
    distinct = torch.tensor(np.unique(tiles[100:], axis=0)) / 255
    expected = np.percentile(roughness(distinct), 95, method="lower")
    assert result.threshold() == pytest.approx(expected, abs=1e-6)
    assert not result.header.note


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"classifier": nn.Identity()}, r"classifier: .*\(8, 3, 32, 32\).*N×classes"),
        ({"classifier": nn.Linear(5, 2)}, "classifier raised RuntimeError"),
        ({"classifier": lambda x: x}, "classifier: give an nn.Module"),
        ({"classifier": "no-such-model"}, "classifier: There is no classifier"),
        ({"attacks": {"mine": lambda x, y: (x - 0.5) / 0.25}}, r"attacks\['mine'\].*normalisation"),
        ({"attacks": {"mine": lambda x, y: (x, x, y)}}, r"attacks\['mine'\].*a tuple"),
        ({"attacks": {"mine": lambda x, y: x * np.nan}}, r"attacks\['mine'\].*NaN"),
        ({"attacks": {"mine": torch.zeros(3, 3, 32, 32)}}, r"attacks\['mine'\].*each clean image"),
        ({"attacks": [torch.zeros(3, 3, 32, 32)]}, "attacks: give a dict"),
        ({"classifier": None}, r"attacks\['mine'\].*labels="),
        ({"detector": lambda x: x.mean((1, 2, 3)) * np.nan}, "detector: .*NaN"),
        ({"detector": lambda x: x.mean()}, "detector: .*one score each"),
        ({"detector": "mahalanobis"}, "looks into cifar10-vgg"),
        ({"labels": [0, 1]}, "labels: .*each of the 40"),
        ({"labels": [7] * 40}, "labels: .*0 to 4"),
        ({"clean": torch.randn(40, 3, 32, 32)}, "clean: .*normalisation"),
    ],
)
def test_bad_input_names_its_argument(changes, words, clean):
    usual = {
        "detector": "cifar10",
        "clean": clean,
        "attacks": {"mine": lambda x, y: x.flip(3)},
        "classifier": Small(),
    }
    with pytest.raises(LesError, match=words):
        evaluate(**usual | changes)


def test_an_evaluation_whose_numbers_do_not_fit_is_refused(clean, tmp_path):
    result = evaluate("cifar10", clean, {"flipped": clean.flip(3)})
    arrays = {name: value for name, value in vars(result).items() if name != "header"}
    (tmp_path / "odd").write_bytes(
        pack_arrays(result.header, arrays | {"changed": np.ones(3, bool)})
    )
    with pytest.raises(LesError, match="do not fit"):
        Evaluation.read(tmp_path / "odd")


def test_any_timm_name_brings_its_own_preprocessing(resnet18):
    import timm

    name, photo = "mobilenetv2_100.ra_in1k", read_image(bundled_photos()[4])
    theirs = timm.create_model(name, pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(theirs))
    with torch.no_grad():
        expected = theirs(transform(photo)[None]).softmax(1)
    for spelling in (name, "timm/mobilenetv2_100"):
        ours = load_classifier(spelling)
        np.testing.assert_allclose(
            ours.probabilities(ours.fit(photo).pixels[None]), expected, atol=0.02
        )


@pytest.mark.parametrize("mode", ["center", "squash"])
def test_framing_follows_timm(mode):
    from timm.data import create_transform

    from les_core.data.decode import Framing, fit

    photo, framing = (
        read_image(bundled_photos()[2]),
        Framing(0.9, Image.Resampling.BILINEAR, mode == "squash"),
    )
    transform = create_transform(
        160, interpolation="bilinear", crop_pct=0.9, crop_mode=mode, normalize=False
    )
    assert np.abs(fit(photo, 160, framing).pixels - transform(photo).int().numpy()).max() <= 2


def test_only_the_owner_starts_a_download(tmp_path):
    from dataclasses import replace

    with pytest.raises(LesError, match="only its owner"):
        load_classifier("vgg11", workspace=replace(workspace(), home=tmp_path))


def test_the_notebook_runs(tmp_path):
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(ROOT / "docs" / "open-bench.ipynb", 4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert [
        Evaluation.read(p).header.detector_name for p in saved_evaluations(workspace()).values()
    ] == ["roughness"]
