import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from driving import LES

from les_core import attack_files, load_classifier, load_detector, read_image
from les_core.data.decode import from_pixels, to_pixels
from les_core.data.tiles import bundled_photos


def test_help_and_the_start_page_need_no_torch():
    modules = (
        "les_core.cli.main, les_ui.widgets.shell, les_ui.session.loaders, les_ui.views.threshold"
    )
    script = f"import sys, {modules}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_detect_scores_the_rest_after_a_bad_file(les, tile_folder, detector):
    (tile_folder / "00.png").write_bytes(b"")
    (tile_folder / "notes.txt").write_text("not an image")
    status, output, _ = les(
        "detect", tile_folder, "gone" * 99, "--detector", "cifar10", "-k", 90, "--json"
    )
    bad, first, *_, missing = rows = json.loads(output)
    assert (status, len(rows)) == (1, 81)
    assert set(bad) == set(missing) == {"path", "error"}
    energy = detector.energy(to_pixels(read_image(tile_folder / "01.png"))[None]).item()
    threshold = np.percentile(detector.calibration, 90)
    assert first == {
        "path": str(tile_folder / "01.png"),
        "energy": pytest.approx(energy, rel=1e-4),
        "threshold": pytest.approx(threshold),
        "adversarial": energy > threshold,
        "detector": "cifar10",
        "width": 32,
        "height": 32,
        "region": None,
    }


def test_study_list_gives_the_stored_verdicts(les):
    assert les("study", "list")[1].split()[:2] == ["layers", "partly"]


def test_calibrating_for_one_call_or_for_good(les, tile_folder):
    once = json.loads(les("detect", tile_folder, "--calibrate", tile_folder, "--json")[1])
    assert sum(row["adversarial"] for row in once) == 4
    assert "With 80 calibration images" in les("calibrate", tile_folder, "--name", "mine")[1]
    assert json.loads(les("detect", tile_folder, "--detector", "mine", "--json")[1]) == [
        row | {"detector": "mine"} for row in once
    ]


def test_evaluate_says_when_test_images_set_the_threshold(les, tile_folder):
    les("calibrate", tile_folder, "--name", "mine")
    _, output, messages = les(
        "evaluate", "--detector", "mine", "--data", tile_folder, "--attack", "noise"
    )
    assert "helped to set the threshold" in messages
    assert "Cross-validated" not in output


def test_train_then_evaluate(les, tmp_path):
    out = tmp_path / "new" / "d.safetensors"
    deeper = ["--widths", "4,4", "--targets", "1,2", "--steps", "60,40", "--rates", ".03,.02"]
    assert les("train", "--images", 96, "--seed", 3, "--batch-norm", *deeper, "--out", out)[0] == 0
    assert (load_detector(out).recipe.widths, load_detector(out).recipe.seed) == ([4, 4], 3)
    les(
        "evaluate",
        "--detector",
        out,
        "--images",
        40,
        "--attack",
        "pgd:16",
        "--out",
        tmp_path / "t.csv",
    )
    table = pd.read_csv(tmp_path / "t.csv")
    assert table["box"].tolist() == ["black", "white"]
    assert table["roc_auc"].min() > 0.9


def test_a_trained_classifier_is_found_by_name(les, tmp_path):
    random = np.random.default_rng(0)
    for name, level in (("dark", 0), ("light", 150)):
        (tmp_path / "shades" / name).mkdir(parents=True)
        for number in range(30):
            from_pixels(random.integers(level, level + 100, (3, 32, 32), np.uint8)).save(
                tmp_path / "shades" / name / f"{number}.png"
            )
    assert (
        "100.0% accurate"
        in les("train-classifier", "--data", tmp_path / "shades", "--arch", "vgg", "--epochs", 60)[
            1
        ]
    )
    assert load_classifier("my-folder-shades-vgg").classes == ("dark", "light")


def test_attack_overwrites_nothing(tile_folder, tmp_path):
    folder = tmp_path / "work"
    folder.mkdir()
    for name in ("a.png", "a.bmp"):
        read_image(tile_folder / "05.png").save(folder / name)
    before = (folder / "a.png").read_bytes()
    outputs = [
        row["output"]
        for _ in range(2)
        for row in attack_files([folder / "a.png", folder / "a.bmp"], folder, "fgsm")
    ]
    assert outputs == [str(folder / f"a-{number}.png") for number in range(2, 6)]
    assert (folder / "a.png").read_bytes() == before


def test_an_attacked_file_gives_the_same_reading_again(les, tile_folder, tmp_path, resnet18):
    shutil.copy(bundled_photos()[4], photo := tmp_path / "café 1.JPG")
    status, output, _ = les(
        "attack", photo, tile_folder / "05.png", "--eps", 4, "--out", tmp_path / "out", "--json"
    )
    reports = json.loads(output)
    assert (status, [row["fooled"] for row in reports]) == (0, [True, True])
    assert list(reports[0]) == [
        "path",
        "output",
        "label_before",
        "label_after",
        "fooled",
        "energy",
        "threshold",
        "adversarial",
        "detector",
        "width",
        "height",
        "region",
    ]
    assert reports[0]["output"] == str(tmp_path / "out" / "café 1.png")
    for report in reports:
        (checked,) = json.loads(les("detect", report["output"], "--json")[1])
        assert all(checked[key] == report[key] for key in ("energy", "threshold", "adversarial"))
        assert (
            attack_files([report["output"]], tmp_path, "noise")[0]["label_before"]
            == report["label_after"]
        )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train --out OUT --recipe nope", "Use fast"),
        ("train --out OUT --data cifar100", "les download cifar100"),
        ("train --out OUT --data EMPTY", "at least 50"),
        ("train --out OUT --steps 5", "Give 3 values"),
        ("train --out OUT --targets 0.05,1,2", "above the natural target"),
        ("train --out OUT --rates fast", "takes numbers"),
        ("train --out OUT --attack adaptive --images 40", "needs a finished detector"),
        ("train --out EMPTY", "is a folder"),
        ("train-classifier --data photo-tiles --out OUT", "no labels"),
        ("train --out OUT --attack gaussian --eps 2", "has no ε"),
        ("train --out OUT --data ~Pictures/x", "is not a folder"),
        ("evaluate --attack PGD --stress", "only one of"),
        ("detect EMPTY", "no images"),
        ("detect TILES -k 101", "0 to 100"),
        ("detect TILES --detector nope", "one of: cifar10"),
        ("detect TILES --calibrate EMPTY", "no images"),
        ("attack TILES --out OUT --attack cw --eps 4", "not eps"),
        ("attack TILES --out OUT --target frg", "Try frog"),
        ("evaluate --detector photo --data photo-tiles", "too small for a 224-pixel"),
        ("study run nope --out OUT", "Use layers"),
        ("study run layers --out OUT", "les download cifar100"),
    ],
)
def test_bad_input_gets_a_plain_message_and_no_file(les, arguments, message, tmp_path, tile_folder):
    places = {"OUT": tmp_path / "out", "EMPTY": tmp_path / "empty", "TILES": tile_folder}
    places["EMPTY"].mkdir()
    status, _, messages = les(*(places.get(word, word) for word in arguments.split()))
    assert status == 2
    assert message in messages
    assert not places["OUT"].exists()


def test_a_command_that_loads_a_classifier_ends_quietly(tile_folder, tmp_path):
    command = [LES, "attack", tile_folder / "00.png", "--attack", "fgsm", "--out", tmp_path / "out"]
    notes = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "leaked" not in notes
    assert "triton" not in notes
