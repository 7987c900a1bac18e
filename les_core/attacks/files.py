"""Attacking image files, and writing the results as PNG."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from les_core.attacks.catalogue import Attack
from les_core.data.decode import UnreadableImage, fit, read_image, to_png
from les_core.data.folders import listed_images
from les_core.errors import LesError
from les_core.evaluation.metrics import DEFAULT_K, check_k
from les_core.lab import Lab
from les_core.paths import numbered
from les_core.progress import Progress, portion, silent
from les_core.storage import check_writable, write_atomically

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
    classifier: str | None = None,
    detector: str | Path | None = None,
    attacker: str | None = None,
    target: str | None = None,
    k: float = DEFAULT_K,
    seed: int = 0,
    progress: Progress = silent,
) -> Iterator[dict[str, Any]]:
    """A report for each file as it is finished. `target` is a class's name or number."""
    attack = Attack.of(attack) if isinstance(attack, str) else attack
    check_k(k)
    check_writable(Path(out, "any.png"))
    # Listed first, so that no result is taken for an input.
    files = listed_images(paths)
    for index, path in enumerate(map(Path, files)):
        try:
            image = read_image(path)
        except UnreadableImage as error:
            yield {"path": str(path), "error": str(error)}
            continue
        lab = Lab.for_image(
            image.size,
            classifier=classifier,
            detector=detector,
            attacker=attacker,
            progress=progress,
        )
        fitted = fit(image, lab.classifier.size)
        if fitted.resampled:
            log.warning("%s: %s", path, fitted.note)
        aimed = attack.changed(target=lab.classifier.class_index(target)) if target else attack
        report = portion(progress, "Attacking", index, len(files))
        try:
            result = lab.attack(fitted.pixels, aimed, k=k, seed=seed, progress=report)
        except LesError as error:
            yield {"path": str(path), "error": f"{path}: {error}"}
            continue
        output = _free_path(Path(out), path.stem)
        write_atomically(output, to_png(result.after.pixels))
        threshold = lab.detector.threshold(k)
        yield {
            "path": str(path),
            "output": str(output),
            "label_before": result.before.label,
            "label_after": result.after.label,
            "fooled": result.fooled,
            "energy": result.after.energy,
            "threshold": threshold,
            "adversarial": result.after.energy > threshold,
        }


def _free_path(folder: Path, stem: str) -> Path:
    return next(path for name in numbered(stem) if not (path := folder / f"{name}.png").exists())
