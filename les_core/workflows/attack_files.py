"""Attacking image files, and writing the results as PNG."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from les_core.attacks.catalogue import Attack
from les_core.base.errors import LesError
from les_core.base.progress import Progress, portion, silent
from les_core.base.storage import check_writable, write_atomically
from les_core.base.workspace import free_file
from les_core.data.decode import UnreadableImage, to_png
from les_core.data.folders import listed_images
from les_core.data.pictures import read_pictures
from les_core.detectors.calibration import DEFAULT_K, check_k
from les_core.workflows.lab import Lab

log = logging.getLogger(__name__)


def attack_files(
    paths: Iterable[str | Path], out: str | Path, *args: Any, **options: Any
) -> list[dict[str, Any]]:
    """What `les attack` does. It takes the options of attack_each, and returns every report."""
    return list(attack_each(paths, out, *args, **options))


def attack_each(
    paths: Iterable[str | Path],
    out: str | Path,
    attack: Attack | str = "pgd",
    *,
    classifier: str | Path | None = None,
    detector: str | Path | None = None,
    attacker: str | Path | None = None,
    target: str | int | None = None,
    k: float = DEFAULT_K,
    seed: int = 0,
    progress: Progress = silent,
) -> Iterator[dict[str, Any]]:
    """A report for each image as it is finished. `target` is a class's name or number."""
    attack = Attack.of(attack) if isinstance(attack, str) else attack
    check_k(k)
    check_writable(Path(out, "any.png"))
    # Listed first, so that no result is taken for an input.
    files = listed_images(paths)
    models: dict[str, Any] = {"classifier": classifier, "detector": detector, "attacker": attacker}
    for index, path in enumerate(files):
        report = portion(progress, "Attacking", index, len(files))
        for picture in read_pictures(path):
            if isinstance(picture, UnreadableImage):
                yield {"path": picture.name, "error": str(picture)}
                continue
            lab = Lab.for_image(picture.image.size, **models, progress=progress)
            fitted, aimed = lab.classifier.fit(picture.image), attack
            if target is not None:
                aimed = attack.changed(target=lab.classifier.class_index(target))
            try:
                result = lab.attack(fitted.pixels, aimed, k=k, seed=seed, progress=report)
                output = free_file(Path(out), picture.name, ".png")
                write_atomically(output, to_png(result.after.pixels))
            except LesError as error:
                yield {"path": picture.name, "error": f"{picture.name}: {error}"}
                continue
            if fitted.resampled:
                log.warning("%s: %s", picture.name, fitted.note)
            yield {
                "path": picture.name,
                "output": str(output),
                "label_before": result.before.label,
                "label_after": result.after.label,
                "fooled": result.fooled,
            } | lab.detector.verdict(result.after.scan, k, picture.note).report()
