"""Attacking test images, and recording what the classifier and a detector make of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from les_core.attacks.cache import Attacker
from les_core.attacks.catalogue import NOISE, Attack
from les_core.classifiers.classifier import Classifier, load_classifier
from les_core.classifiers.library import default_roles
from les_core.data.dataset import Part
from les_core.data.sources import data_label, read_part
from les_core.detector.detector import Detector
from les_core.errors import LesError
from les_core.evaluation.results import Box, Condition, Evaluation, EvaluationHeader, image_ids
from les_core.progress import Progress, portion, silent
from les_core.storage import versions

STRENGTHS = (1, 2, 4, 8, 16)
STANDARD_ATTACKS = (
    *(Attack.of("pgd", eps=eps) for eps in STRENGTHS),
    Attack.of("fgsm"),
    Attack.of("gaussian"),
    *(Attack.of("noise", eps=eps) for eps in STRENGTHS),
)


def conditions_for(
    attacks: Sequence[Attack], boxes: Sequence[Box] = ("black", "white")
) -> tuple[Condition, ...]:
    return tuple(
        Condition(attack=attack, box=box)
        for attack in attacks
        for box in ([None] if attack.kind.family == NOISE else boxes)
    )


@dataclass(frozen=True)
class Bench:
    """Test images with the attacker's model and the protected classifier."""

    data: str
    test: Part
    black_box: Classifier
    classifier: Classifier
    attacker: Attacker
    seed: int = 0

    @classmethod
    def load(
        cls,
        data: str,
        size: int,
        images: int,
        *,
        attacker: str | None = None,
        classifier: str | None = None,
        cache: Path | None = None,
        seed: int = 0,
        progress: Progress = silent,
    ) -> Self:
        test = read_part(data, "test", size, images, progress)
        roles = default_roles(data, size)
        black_box = load_classifier(attacker or roles.attacker, progress)
        protected = load_classifier(classifier or roles.classifier, progress)
        for model in (black_box, protected):
            if model.size != size:
                raise LesError(
                    f"{model.name} takes {model.size}-pixel images and the detector {size}-pixel "
                    "ones. Choose models of the detector's size."
                )
        return cls(data, test, black_box, protected, Attacker(cache), seed)

    @cached_property
    def labels(self) -> np.ndarray:
        return self.classifier.labels_for(self.test)

    def attacked(self, condition: Condition, progress: Progress = silent) -> np.ndarray:
        model = self.black_box if condition.box == "black" else self.classifier
        labels = model.labels_for(self.test)
        return self.attacker(condition.attack, model, self.test.images, labels, self.seed, progress)

    def evaluate(
        self, detector: Detector, conditions: Sequence[Condition], progress: Progress = silent
    ) -> Evaluation:
        natural = self.test.images
        detector.check_size(*natural.shape[2:])

        def measure(images: np.ndarray) -> tuple[np.ndarray, ...]:
            predictions = self.classifier.predict(images).astype(np.int16)
            changed = np.asarray((images != natural).any((1, 2, 3)))
            return predictions, changed, detector.layer_energies(images).numpy()

        measured = [measure(natural)]
        for index, condition in enumerate(conditions):
            report = portion(progress, "Evaluating", index, len(conditions))
            measured.append(measure(self.attacked(condition, report)))
        header = EvaluationHeader(
            detector=detector.fingerprint,
            data=data_label(self.data),
            size=detector.size,
            calibrated_on=detector.header.calibrated_on,
            attacker=self.black_box.name,
            classifier=self.classifier.name,
            labelled=self.classifier.knows(self.test),
            seed=self.seed,
            conditions=tuple(conditions),
            versions=versions(),
        )
        columns = (np.stack(column) for column in zip(*measured, strict=True))
        labels = self.labels.astype(np.int16)
        return Evaluation(header, detector.calibration, image_ids(natural), labels, *columns)
