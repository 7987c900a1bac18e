"""`les_core.evaluate`: any detector, against any attacks, with or without a classifier."""

import logging
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from les_core.attacks.catalogue import Attack
from les_core.attacks.own import run_own_attack
from les_core.attacks.run import run_attack
from les_core.base.errors import LesError, blaming
from les_core.base.progress import Progress, silent
from les_core.base.wording import printable
from les_core.base.workspace import Workspace
from les_core.classifiers.classifier import Classifier
from les_core.classifiers.loading import as_classifier, load_classifier
from les_core.data.arrays import as_array
from les_core.data.given import Stack, is_path, origin_given, pictures_of
from les_core.data.pictures import Pictures
from les_core.data.sources import native_size, read_split
from les_core.detectors.calibration import DEFAULT_K, check_k
from les_core.detectors.detector import Detector
from les_core.detectors.function import FunctionDetector
from les_core.detectors.library import load_detector
from les_core.detectors.scored import ScoredSet
from les_core.evaluation.results import Condition, Evaluation
from les_core.evaluation.suites import conditions_for
from les_core.workflows.assembling import evaluation_of

log = logging.getLogger(__name__)


def read_test_images(
    data: str = "photo-tiles", count: int = 200, workspace: Workspace | None = None
) -> tuple[Tensor, Tensor | None]:
    """The test part as floats in [0, 1], and its labels if it has any."""
    part = read_split(
        workspace or Workspace.from_environment(), data, "test", native_size(data), count
    )
    labels = None if part.labels is None else torch.tensor(part.labels)
    return torch.tensor(part.images) / 255, labels


def evaluate(
    detector: Any,
    clean: Any,
    attacks: Mapping[str, Any],
    *,
    classifier: Any = None,
    labels: Any = None,
    calibration: Any = None,
    k: float = DEFAULT_K,
    name: str | None = None,
    seed: int = 0,
    progress: Progress = silent,
    workspace: Workspace | None = None,
) -> Evaluation:
    """Measure a detector. The result has `.table()` and `.save()`.

    detector: a name, a Detector, or a function from N×3×H×W floats in [0, 1] to N scores, higher
        for more suspect images.
    clean, calibration: a tensor, an array, a list of images, or a path. `calibration` gives a new
        threshold; a function without it takes its threshold from `clean`.
    attacks: by name, attacked images, an Attack, or a callable of (images, labels).
    classifier: a name, or an nn.Module that takes those floats. It adds the attacks' success.
    labels: a class number for each clean image; by default the classifier's predictions.
    k: the K of the table, and the one that the adaptive attack aims at.
    """
    workspace = workspace or Workspace.from_environment()
    if not (isinstance(attacks, Mapping) and attacks and all(map(str, attacks))):
        raise LesError("attacks: give a dict of at least one name and its attack or images.")
    check_k(k)
    judge, origin = _as_detector(detector, name, workspace), origin_given(clean)
    stack = model = truth = None
    if classifier is not None or any(map(_is_attack, attacks.values())):
        stack, model = _stack_and_model(clean, classifier, progress, workspace)
        if labels is not None:
            with blaming("clean"):
                stack = stack.in_order()
        judge = judge.guarding(model) if model else judge
        truth = _labels(labels, stack, model)

    def scored(images: Any, argument: str) -> ScoredSet[Detector]:
        if isinstance(images, Stack):
            return ScoredSet(judge, model).add_pixels(images.pixels, images.names)
        result = ScoredSet(judge).add(_blamed(pictures_of(images, progress), argument))
        for refused in result.refused:
            log.warning("Skipped %s", refused)
        return result.checked(argument)

    if calibration is not None or not judge.by_size.energies.size:
        source = clean if calibration is None else calibration
        images = stack.pixels if stack and source is clean else source
        whole = origin_given(source).changed(whole=source is clean or is_path(source))
        judge = judge.recalibrated(_blamed(pictures_of(images, progress), "calibration"), whole)
    natural, sets = scored(stack or clean, "clean"), []
    for key, given in attacks.items():
        condition, argument = Condition(name=str(key)), f"attacks[{key!r}]"
        with blaming(argument):
            if stack and isinstance(given, Attack):
                if not model:
                    raise LesError(f"{given.title} needs classifier=.")
                condition = conditions_for([given], ["white"], k)[0].changed(name=str(key))
                limit = judge.limit(k, natural.sizes[0])
                pixels = run_attack(
                    given,
                    model,
                    stack.pixels,
                    np.asarray(truth),
                    seed=seed,
                    limit=limit,
                    progress=progress,
                )
                given = replace(stack, pixels=pixels)
            elif stack and callable(given):
                pixels = run_own_attack(given, stack.pixels, truth, _device_of(classifier), seed)
                given = replace(stack, pixels=pixels)
            elif stack and model:
                given = Stack.of(given).paired_with(stack)
        sets.append((condition, scored(given, argument)))
    about: dict[str, Any] = {"labels": truth, "labelled": labels is not None} if model else {}
    evaluation = evaluation_of(judge, origin, natural, sets, k, seed=seed, **about)
    if evaluation.header.note:
        log.warning("%s", printable(f"{judge.name}: {evaluation.header.note}"))
    return evaluation


def _is_attack(given: Any) -> bool:
    return callable(given) or isinstance(given, Attack)


def _blamed(pictures: Pictures, argument: str) -> Pictures:
    with blaming(argument):
        yield from pictures


def _as_detector(given: Any, name: str | None, workspace: Workspace) -> Detector:
    with blaming("detector"):
        if is_path(given):
            given = load_detector(os.fspath(given), workspace)
        elif callable(given):
            own_name = getattr(given, "__name__", type(given).__name__)
            own_name = own_name.replace("<lambda>", "own detector")
            given = FunctionDetector(name=own_name, size=32, function=given)
        if not isinstance(given, Detector):
            raise LesError(f"give a name, a detector or a function, not a {type(given).__name__}.")
    return replace(given, name=name) if name else given


def _stack_and_model(
    clean: Any, classifier: Any, progress: Progress, workspace: Workspace
) -> tuple[Stack, Classifier | None]:
    """A named classifier knows its size, and the images are brought to it."""
    if is_path(classifier):
        with blaming("classifier"):
            classifier = load_classifier(classifier, progress, workspace)
    with blaming("clean"):
        if isinstance(classifier, Classifier):
            return Stack.of(clean, lambda image: classifier.fit(image).pixels), classifier
        stack = Stack.of(clean)
    return stack, None if classifier is None else as_classifier(classifier, stack.pixels)


def _labels(labels: Any, clean: Stack, model: Classifier | None) -> np.ndarray | None:
    if labels is None:
        return model.predict(clean.pixels) if model else None
    with blaming("labels"):
        values, count = np.asarray(as_array(labels)), len(clean.names)
        if values.shape != (count,) or values.dtype.kind not in "iu":
            found = f"{values.dtype} of shape {values.shape}"
            raise LesError(f"give one whole number for each of the {count:,} images, not {found}.")
        if values.min() < 0 or (model and values.max() >= len(model.classes)):
            most = f" to {len(model.classes) - 1}, as the classifier's classes do" if model else ""
            raise LesError(
                f"they run from {values.min()} to {values.max()}, and must run from 0{most}."
            )
        return values.astype(np.int64)


def _device_of(classifier: Any) -> torch.device:
    """An attack that was built around the user's own module wants its images there."""
    weights = next(classifier.parameters(), None) if isinstance(classifier, nn.Module) else None
    return torch.device("cpu") if weights is None else weights.device
