"""Each command, and its Python twin, at the usual size and at ten times it."""

import logging
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.timing import command, median_seconds
from les_core import Attack, Lab, attack_files, detect_files, load_detector, read_image
from les_core.attacks.catalogue import CATALOGUE
from les_core.data.decode import to_png
from les_core.data.sources import read_split
from les_core.data.tiles import bundled_photos
from tests.support import workspace


def report(title, *arguments):
    seconds, memory = command(*arguments)
    print(f"{title}: {seconds:.2f} s, {memory:.2f} GB", flush=True)


logging.disable(logging.WARNING)
with tempfile.TemporaryDirectory() as scratch:
    out, tiles = Path(scratch, "out"), read_split(workspace(), "photo-tiles", "test", 32).images
    report("--help", "--help")
    for scale in (1, 10):
        (small := Path(scratch, f"tiles {scale}")).mkdir()
        (large := Path(scratch, f"photos {scale}")).mkdir()
        for number in range(2000 * scale):
            (small / f"{number}.png").write_bytes(to_png(tiles[number % len(tiles)]))
        for number, path in enumerate(bundled_photos()[: 2 * scale]):
            read_image(path).resize((4000, 3000)).save(large / f"{number}.jpg", quality=92)
        report(f"detect, {2000 * scale:,} small files", "detect", small, "--json")
        report(f"detect, {2 * scale} photos of 12 megapixels", "detect", large, "--json")
        report(f"calibrate, {2000 * scale:,} small files", "calibrate", small, "--name", "own")
        report(f"attack, {2 * scale} photos", "attack", large, "--out", out)
        report(
            f"evaluate PGD4, {200 * scale:,} images",
            "evaluate",
            "--data",
            "photo-tiles",
            "--attack",
            "pgd:4",
            "--images",
            200 * scale,
        )
        report(
            f"train, {800 * scale:,} pairs",
            "train",
            "--images",
            800 * scale,
            "--out",
            out / "d",
            "--force",
        )
        seconds = median_seconds(
            lambda small=small: detect_files([small]),
            partial(attack_files, [large], out),
            repeats=1,
        )
        print(f"In Python, warm: detect {seconds[0]:.2f} s, attack {seconds[1]:.2f} s")
    read_image(bundled_photos()[0]).resize((12_640, 9480)).save(huge := out / "huge.jpg")
    report("detect, two photos of 120 megapixels", "detect", huge, huge, "--maps", out)
    report("export", "export", "--out", out / "d.onnx")

photo = read_image(bundled_photos()[2])
for detector in ("cifar10", "general"):
    lab = Lab.for_image(photo.size, detector=detector)
    for name in CATALOGUE:
        (seconds,) = median_seconds(partial(lab.attack, photo, Attack.of(name)), repeats=1)
        print(
            f"{name} on one {load_detector(detector).size}-pixel image: {seconds:.2f} s", flush=True
        )
