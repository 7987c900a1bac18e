"""One image through the whole chain: attack, classifier and detector."""

from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import torch
from PIL import Image

from les_core.attacks.adaptive import Guard, margin
from les_core.attacks.catalogue import Attack
from les_core.attacks.run import run_attack
from les_core.changes import Change
from les_core.classifiers.classifier import Classifier, load_classifier
from les_core.classifiers.library import ROLES, default_roles
from les_core.data.decode import fit
from les_core.detector.detector import Detector
from les_core.detector.library import BUNDLED_BY_SIZE, default_detector, load_detector
from les_core.device import as_unit
from les_core.errors import LesError
from les_core.evaluation.metrics import DEFAULT_K
from les_core.progress import Progress, silent


@dataclass(frozen=True)
class Reading:
    """What the classifier and the detector make of an image."""

    pixels: np.ndarray
    probabilities: np.ndarray
    classes: tuple[str, ...]
    energy: float

    @property
    def index(self) -> int:
        return int(self.probabilities.argmax())

    @property
    def label(self) -> str:
        return self.classes[self.index]

    def top(self, count: int = 5) -> list[tuple[str, float]]:
        ranked = np.argsort(-self.probabilities)[:count]
        return [(self.classes[index], float(self.probabilities[index])) for index in ranked]


@dataclass(frozen=True)
class AttackResult:
    attack: Attack
    before: Reading
    after: Reading
    path: tuple[tuple[float, float], ...] = ()  # (margin, energy) by step, if the attack notes it

    @property
    def fooled(self) -> bool:
        return self.after.index != self.before.index

    @property
    def perturbation(self) -> np.ndarray:
        """In 8-bit levels."""
        return self.after.pixels.astype(np.float64) - self.before.pixels

    @property
    def linf(self) -> int:
        return int(np.abs(self.perturbation).max())

    @property
    def l2(self) -> float:
        """On pixels in [0, 1]."""
        return float(np.linalg.norm(self.perturbation) / 255)

    @property
    def psnr(self) -> float:
        error = np.mean(self.perturbation**2)
        return float(10 * np.log10(255**2 / error)) if error else np.inf

    def outcome(self, threshold: float) -> str:
        flagged = self.after.energy > threshold
        if self.fooled:
            return "fooled and caught" if flagged else "fooled and missed"
        return f"attack failed, {'flagged' if flagged else 'not flagged'}"


@dataclass(frozen=True)
class Lab:
    """A protected classifier, its detector, and the model that the attacker has."""

    classifier: Classifier
    detector: Detector
    attacker: Classifier

    def __post_init__(self) -> None:
        self.detector.check_size(self.classifier.size, self.classifier.size)
        if self.attacker.size != self.classifier.size:
            raise LesError(
                f"{self.attacker.name} takes {self.attacker.size}-pixel images and "
                f"{self.classifier.name} {self.classifier.size}-pixel ones. Choose two of one size."
            )

    @classmethod
    def for_image(
        cls,
        image_size: tuple[int, int],
        *,
        classifier: str | None = None,
        detector: str | Path | None = None,
        attacker: str | None = None,
        progress: Progress = silent,
    ) -> Self:
        """What is not named follows what is, or else the image's size."""
        named = classifier or attacker
        if named and not detector:
            homes = (data for data, roles in ROLES.items() if named in astuple(roles))
            detector = next(homes, BUNDLED_BY_SIZE.get(load_classifier(named, progress).size))
        guard = load_detector(detector or default_detector(image_size))
        roles = default_roles(guard.header.calibrated_on, guard.size)
        protected = load_classifier(classifier or roles.classifier, progress)
        return cls(protected, guard, load_classifier(attacker, progress) if attacker else protected)

    def read(self, pixels: np.ndarray) -> Reading:
        probabilities = self.classifier.probabilities(pixels[None])[0]
        energy = self.detector.energy(pixels[None]).item()
        return Reading(pixels, probabilities, self.classifier.classes, energy)

    def attack(
        self,
        image: Image.Image | np.ndarray,
        attack: Attack,
        *,
        k: float = DEFAULT_K,
        seed: int = 0,
        progress: Progress = silent,
    ) -> AttackResult:
        """Only the detector-aware attack looks at K."""
        pixels = image if isinstance(image, np.ndarray) else fit(image, self.classifier.size).pixels
        before = self.read(pixels)
        labels = np.array([self._label_for_attacker(before)])
        if attack.target is not None and self.attacker.classes != self.classifier.classes:
            raise LesError("To aim at a class, the attacker's model must have the same classes.")
        if attack.target == before.index:
            raise LesError(f"The image is already classified as {before.label}. Aim elsewhere.")
        guard = Guard(self.detector, self.detector.threshold(k))
        attacked = run_attack(
            attack, self.attacker, pixels[None], labels, seed=seed, guard=guard, progress=progress
        )
        return AttackResult(attack, before, self.read(attacked[0]), tuple(guard.path))

    def margin(self, result: AttackResult) -> float:
        """In the attacker's model, the lead of the original label after the attack."""
        pixels = as_unit(torch.from_numpy(result.after.pixels[None]), self.attacker.device)
        label = torch.tensor([self._label_for_attacker(result.before)], device=pixels.device)
        return margin(self.attacker.network(pixels), label).item()

    def _label_for_attacker(self, reading: Reading) -> int:
        if self.attacker.classes == self.classifier.classes:
            return reading.index
        return int(self.attacker.probabilities(reading.pixels[None]).argmax())

    def changed(self, result: AttackResult, change: Change) -> AttackResult:
        """The same attack, with the attacked image put through an everyday change."""
        return replace(result, after=self.read(change(result.after.pixels[None])[0]))
