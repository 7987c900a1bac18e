"""--out never costs a file that was not offered, and messages use plain words."""

import json
import subprocess
import sys

import pytest
from support import workspace

from les_core import LesError, detect_files, load_detector, preset, train_detector
from les_core.detectors.library import saved_path

COMMANDS = {
    "export --detector OWN": "onnx",
    "evaluate --detector OWN --data photo-tiles --images 10 --attack noise": "safetensors",
    "calibrate TILES --detector OWN": "safetensors",
    "train --images 40 --steps 2,2,2": "safetensors",
}


@pytest.fixture
def run(les, detector, tmp_path, tile_folder):
    detector.save(tmp_path / "own.safetensors")
    places = {"OWN": tmp_path / "own.safetensors", "TILES": tile_folder}
    return lambda command, *more: les(*(places.get(word, word) for word in command.split()), *more)


@pytest.mark.parametrize(("command", "suffix"), COMMANDS.items())
def test_a_file_is_replaced_only_with_force(run, command, suffix, tmp_path):
    (out := tmp_path / f"kept.{suffix}").write_text("mine")
    status, _, messages = run(command, "--out", out)
    assert (status, "--force" in messages, out.read_text()) == (2, True, "mine")
    assert run(command, "--out", out, "--force")[0] == 0
    assert out.stat().st_size > 1000
    assert "Cannot write .xlsx" in run(command, "--out", tmp_path / "r.xlsx")[2]


@pytest.mark.parametrize("command", [command for command in COMMANDS if "OWN" in command])
def test_an_input_is_never_replaced(run, command, tmp_path, detector):
    (link := tmp_path / "link.safetensors").symlink_to(own := tmp_path / "own.safetensors")
    for out in (own, link):
        assert "is an input" in run(command, "--out", out, "--force")[2]
    assert own.read_bytes() == detector.to_bytes()


def test_a_json_file_holds_json(run, tmp_path):
    _, output, _ = run(list(COMMANDS)[1], "--json", "--out", tmp_path / "r.json")
    assert json.loads((tmp_path / "r.json").read_text()) == json.loads(output)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("detect TILES -k 0.95", "give 95, not 0.95"),
        ("detect TILES -k many", "takes a number"),
        ("attack TILES --out x --eps 0.03", "units of 1/255"),
        ("train --out x --eps 0.5", "units of 1/255"),
        ("evaluate --attack pgd:0.03", "units of 1/255"),
        ("train --out x --widths 8,1.5,32", "must be a whole number"),
        ("train --out x --images 3", "at least 20"),
    ],
)
def test_messages_are_plain_and_name_the_unit(run, command, message):
    status, _, messages = run(command)
    assert (status, message in messages, "Input should" in messages) == (2, True, False)


def test_a_detector_at_chance_is_marked_wherever_it_is_used(les, tmp_path, tile_folder):
    recipe = preset("paper-sgd").with_stages(steps=(4, 4, 4)).changed(images=160, epsilons=(1,))
    train_detector(recipe=recipe).save(path := tmp_path / "poor.safetensors")
    assert "at chance" in detect_files([tile_folder / "01.png"], path)[0]["note"]
    for command in (
        ("attack", tile_folder / "01.png", "--out", tmp_path),
        ("calibrate", tile_folder, "--name", "moved"),
        ("export", "--out", tmp_path / "poor.onnx"),
        ("evaluate", "--images", 10, "--attack", "noise"),
    ):
        assert "at chance" in "".join(les(*command, "--detector", path)[1:])


def test_a_detector_that_asks_for_gigabytes_is_refused(tmp_path):
    with (path := tmp_path / "huge.safetensors").open("wb") as file:
        file.truncate(3_000_000_000)
    with pytest.raises(LesError, match="over 64 MB"):
        load_detector(path)
    deep = {key: [1] * 12 for key in ("width", "target", "steps", "rate")}
    with pytest.raises(LesError, match="fewer strides"):
        preset("fast").with_stages(**deep, stride=[2] * 12)


def test_data_that_shares_a_detector_s_name_is_not_that_detector(les, detector):
    detector.save(path := saved_path(workspace(), "photo-tiles"))
    assert les("train", "--images", 40, "--steps", "2,2,2", "--out", path, "--force")[0] == 0


def test_onnxruntime_loads_with_its_telemetry_off(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    script = (
        "import os, sys; seen = [];"
        "sys.addaudithook(lambda event, args: event == 'import' and args[0] == 'onnxruntime'"
        " and seen.append(os.environ.get('ORT_DISABLE_TELEMETRY')));"
        "import les_core; les_core.load_detector().scorer; sys.exit(seen != ['1'])"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
