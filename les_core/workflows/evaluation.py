"""Attacking test images, and recording what the classifier and a detector make of them."""

import time
import timeit
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from les_core.attacks.cache import AttackCache
from les_core.attacks.catalogue import Attack
from les_core.attacks.run import run_attack
from les_core.base.errors import LesError
from les_core.base.progress import Progress, portion, silent
from les_core.base.workspace import Workspace
from les_core.classifiers.classifier import Classifier
from les_core.classifiers.library import default_roles
from les_core.classifiers.loading import as_classifier, load_classifier
from les_core.data.dataset import ImageSet
from les_core.data.origin import Origin
from les_core.data.sources import DATA_NAMES, native_size, origin_of, read_split
from les_core.detectors.baselines.baseline import Baseline
from les_core.detectors.calibration import DEFAULT_K
from les_core.detectors.detector import Detector
from les_core.detectors.scored import ScoredSet
from les_core.evaluation.results import Condition, Cost, Evaluation
from les_core.evaluation.suites import CONDITIONS
from les_core.workflows.assembling import evaluation_of


@dataclass(frozen=True)
class Bench:
    """Test images with the attacker's model and the protected classifier."""

    origin: Origin
    test: ImageSet
    black_box: Classifier
    classifier: Classifier
    attacks_made: AttackCache
    seed: int = 0

    @classmethod
    def load(
        cls,
        workspace: Workspace,
        data: str,
        size: int,
        images: int,
        *,
        attacker: str | None = None,
        classifier: str | Classifier | None = None,
        cache: Path | None = None,
        seed: int = 0,
        progress: Progress = silent,
    ) -> Self:
        test = read_split(workspace, data, "test", size, images, progress)
        roles = default_roles(data, size)
        black_box = load_classifier(attacker or roles.attacker, progress, workspace)
        protected = as_classifier(classifier or roles.classifier, test.images, progress, workspace)
        for model in (black_box, protected):
            if model.size != size:
                raise LesError(
                    f"{model.name} takes {model.size}-pixel images and the detector {size}-pixel "
                    "ones. Choose models of the detector's size."
                )
        return cls(origin_of(data), test, black_box, protected, AttackCache(cache), seed)

    @cached_property
    def labels(self) -> np.ndarray:
        return self.classifier.labels_for(self.test)

    def attacked(
        self, condition: Condition, detector: Detector | None = None, progress: Progress = silent
    ) -> np.ndarray:
        """Only the detector-aware attack needs the detector."""
        images, attack, seed = self.test.images, condition.attack, self.seed
        if attack:
            model = self.black_box if condition.box == "black" else self.classifier
            labels = self._labels_to_leave(attack, model)
            if detector and condition.aim is not None:
                limit = detector.limit(condition.aim, (images.shape[3], images.shape[2]))
                images = run_attack(
                    attack, model, images, labels, seed=seed, limit=limit, progress=progress
                )
            else:
                images = self.attacks_made(attack, model, images, labels, seed, progress)
        return condition.change(images, seed) if condition.change else images

    def _labels_to_leave(self, attack: Attack, model: Classifier) -> np.ndarray:
        if model is self.classifier:
            return self.labels
        # The attacker's own mistakes are no success: the classifier may have those images right.
        if attack.kind.stops_once_fooled:
            return model.predict(self.test.images)
        return model.labels_for(self.test)

    def evaluate(
        self,
        detector: Detector,
        conditions: Sequence[Condition],
        progress: Progress = silent,
        *,
        k: float = DEFAULT_K,
        with_cost: bool = False,
    ) -> Evaluation:
        detector = detector.guarding(self.classifier).at_size(self.classifier.size)
        if doubt := detector.size_note(detector.size, detector.size):
            raise LesError(doubt)

        def scored(images: np.ndarray) -> ScoredSet[Detector]:
            return ScoredSet(detector, self.classifier).add_pixels(images)

        sets = []
        for index, condition in enumerate(conditions):
            report = portion(progress, "Evaluating", index, len(conditions))
            sets.append((condition, scored(self.attacked(condition, detector, report))))
        return evaluation_of(
            detector,
            self.origin,
            scored(self.test.images),
            sets,
            k,
            labels=self.labels,
            note=f"{self.test.note} {self.classifier.label_warning(self.test)}".strip(),
            cost=measure_cost(detector, self.test.images) if with_cost else None,
            attacker=self.black_box.name,
            labelled=self.classifier.knows(self.test),
            seed=self.seed,
        )


def evaluate_on_data(
    workspace: Workspace,
    detector: Detector,
    data: str,
    images: int,
    conditions: Sequence[Condition],
    progress: Progress = silent,
    *,
    k: float = DEFAULT_K,
    recalibrate: bool = False,
    **settings: Any,
) -> Evaluation:
    """What `les evaluate` and the app's jobs do. The settings are those of Bench.load."""
    if detector.suits_any_size and data in DATA_NAMES:
        detector = detector.at_size(native_size(data))
    if isinstance(detector, Baseline) and detector.reads and not settings.get("classifier"):
        settings["classifier"] = detector.model
    bench = Bench.load(workspace, data, detector.size, images, progress=progress, **settings)
    detector = detector.guarding(bench.classifier)
    # Rows are compared at one K, which means one false-alarm rate only on the threshold's own data.
    is_comparison = tuple(conditions) == CONDITIONS["comparison"]
    is_foreign = detector.by_size.origin != bench.origin and not detector.suits_any_size
    if recalibrate or (is_comparison and is_foreign):
        clean = read_split(workspace, data, "calibration", detector.size, progress=progress)
        detector = detector.recalibrated(clean.images, bench.origin)
    return bench.evaluate(detector, conditions, progress, k=k, with_cost=is_comparison)


def measure_cost(detector: Detector, images: np.ndarray) -> Cost:
    """By the processor's time, so that the number of cores does not count."""
    sample = images[:200]
    seconds = timeit.repeat(
        lambda: detector.energy(sample), timer=time.process_time, number=1, repeat=3
    )
    return Cost(
        parameters=detector.parameters,
        operations=detector.count_operations(),
        # Some systems count the processor's time in steps of 16 ms.
        images_per_second=round(
            len(sample) / max(min(seconds), time.get_clock_info("process_time").resolution, 1e-4)
        ),
    )
