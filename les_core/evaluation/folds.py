"""Cross-validating a recipe's false-alarm rate, split by photo."""

from pathlib import Path

import numpy as np
from sklearn.model_selection import KFold

from les_core.attacks.cache import Attacker
from les_core.classifiers.classifier import load_classifier
from les_core.classifiers.library import default_roles
from les_core.data.dataset import Part, PartName
from les_core.data.folders import read_folder
from les_core.detector.pipeline import Training
from les_core.detector.recipe import Recipe
from les_core.progress import Progress, silent


def false_alarms_by_fold(
    folder: Path, recipe: Recipe, folds: int, k: float, progress: Progress = silent
) -> list[tuple[int, int]]:
    """(flagged, images) for each fold. The other images are halved to train and to calibrate."""
    substitute = load_classifier(default_roles(str(folder), recipe.size).substitute, progress)
    photos = read_folder(folder, substitute.size, progress)
    results = []
    for others, held_out in KFold(folds).split(photos.images):
        train, calibration = np.array_split(others, 2)
        parts: dict[PartName, Part] = {"train": photos[train], "calibration": photos[calibration]}
        training = Training(str(folder), recipe, substitute, Attacker(), progress, parts)
        flags = training.finish().flags(photos.images[held_out], k)
        results.append((int(flags.sum()), len(held_out)))
    return results
