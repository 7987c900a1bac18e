"""One image through the whole chain: attack, classifier and detector."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from les_core.attacks.adaptive import ScoreLimit, margin
from les_core.attacks.catalogue import Attack
from les_core.attacks.run import run_attack
from les_core.base.device import as_unit, torch_threads
from les_core.base.errors import LesError
from les_core.base.progress import Progress, silent
from les_core.base.randomness import SameDraws
from les_core.base.workspace import Workspace
from les_core.classifiers.classifier import Classifier
from les_core.classifiers.library import ROLES, default_roles
from les_core.classifiers.loading import load_classifier
from les_core.data.decode import from_pixels
from les_core.data.everyday import EverydayChange
from les_core.data.pictures import as_image
from les_core.detectors.baselines.baseline import Baseline
from les_core.detectors.calibration import DEFAULT_K, is_flagged
from les_core.detectors.detector import Detector
from les_core.detectors.library import DEFAULT_DETECTOR, load_detector
from les_core.detectors.verdict import Scan, Verdict

THUMBNAIL, PHOTO = 32, 224


@dataclass(frozen=True)
class Reading:
    """What the classifier and the detector make of an image."""

    pixels: np.ndarray
    probabilities: np.ndarray
    classes: tuple[str, ...]
    scan: Scan

    @property
    def energy(self) -> float:
        return self.scan.energy

    @property
    def index(self) -> int:
        return int(self.probabilities.argmax())

    @property
    def label(self) -> str:
        return self.classes[self.index]

    def top(self, count: int = 5) -> list[tuple[str, float]]:
        ranked = np.argsort(-self.probabilities)[:count]
        return [(self.classes[index], float(self.probabilities[index])) for index in ranked]


@dataclass(frozen=True, eq=False)
class AttackResult:
    attack: Attack
    before: Reading
    after: Reading
    path: tuple[tuple[float, float], ...] = ()  # (margin, energy) by step, if the attack notes it
    # Where an everyday change followed the attack: the original after that change alone.
    only_changed: Reading | None = None

    @property
    def change_alone_fools(self) -> bool:
        return self.only_changed is not None and self.only_changed.index != self.before.index

    @property
    def label_changed(self) -> bool:
        return self.after.index != self.before.index

    @property
    def fooled(self) -> bool:
        """An attack that aims at a class must reach it."""
        is_reached = self.attack.target in (None, self.after.index)
        return self.label_changed and is_reached and not self.change_alone_fools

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
        flagged = is_flagged(self.after.energy, threshold)
        if self.fooled:
            return "fooled and caught" if flagged else "fooled and missed"
        failure = "target missed" if self.label_changed else "attack failed"
        if self.label_changed and self.change_alone_fools:
            failure = "the change alone alters the label"
        return f"{failure}, {'flagged' if flagged else 'not flagged'}"


@dataclass(frozen=True)
class Lab:
    """A protected classifier, its detector, and the model that the attacker has."""

    classifier: Classifier
    detector: Detector
    attacker: Classifier

    def __post_init__(self) -> None:
        if self.attacker.size != self.classifier.size:
            raise LesError(
                f"{self.attacker.name} takes {self.attacker.size}-pixel images and "
                f"{self.classifier.name} {self.classifier.size}-pixel ones. Choose two of one size."
            )
        detector = self.detector.guarding(self.classifier).at_size(self.classifier.size)
        object.__setattr__(self, "detector", detector)

    @classmethod
    def for_image(
        cls,
        image_size: tuple[int, int],
        *,
        classifier: str | Path | None = None,
        detector: str | Path | None = None,
        attacker: str | Path | None = None,
        progress: Progress = silent,
        workspace: Workspace | None = None,
    ) -> Self:
        """An unnamed classifier follows the attacker's model, a specialist, or the image's size."""
        judge = load_detector(detector or DEFAULT_DETECTOR, workspace)
        rival = load_classifier(attacker, progress, workspace) if attacker else None
        if rival:
            homes = (data for data, roles in ROLES.items() if rival.name in astuple(roles))
            roles = default_roles(next(homes, None), rival.size)
        elif judge.suits_any_size:
            roles = default_roles(None, THUMBNAIL if max(image_size) <= THUMBNAIL else PHOTO)
        else:
            roles = default_roles(judge.home_data, judge.size)
        if isinstance(judge, Baseline) and judge.reads and not classifier:
            protected = judge.model
        else:
            protected = load_classifier(classifier or roles.classifier, progress, workspace)
        return cls(protected, judge, rival or protected)

    @property
    def is_black_box(self) -> bool:
        return self.attacker is not self.classifier

    def read(self, pixels: np.ndarray) -> Reading:
        probabilities = self.classifier.probabilities(pixels[None])[0]
        (scan,) = self.detector.scan([from_pixels(pixels)])
        return Reading(pixels, probabilities, self.classifier.classes, scan)

    def verdict(self, reading: Reading, k: float = DEFAULT_K) -> Verdict:
        return self.detector.verdict(reading.scan, k)

    def attack(
        self,
        image: Any,
        attack: Attack | str = "pgd",
        *,
        k: float = DEFAULT_K,
        seed: int = 0,
        progress: Progress = silent,
    ) -> AttackResult:
        """`image` is a path, a PIL image, an array or a tensor. Only `adaptive` looks at K."""
        order = self.order(image, attack, k)
        order.carry_out(seed=seed, progress=progress)
        return order.result()

    def order(self, image: Any, attack: Attack | str, k: float) -> Order:
        attack = Attack.of(attack) if isinstance(attack, str) else attack
        before = self.read(self.classifier.fit(as_image(image)).pixels)
        if attack.target is not None and self.attacker.classes != self.classifier.classes:
            raise LesError("To aim at a class, the attacker's model must have the same classes.")
        if attack.target == before.index:
            raise LesError(f"The image is already classified as {before.label}. Aim elsewhere.")
        return Order(self, attack, before, self._attacker_s_label(before), self.detector.limit(k))

    def margin(self, result: AttackResult) -> float:
        """In the attacker's model, the lead of its original label after the attack."""
        pixels = as_unit(torch.from_numpy(result.after.pixels[None]), self.attacker.device)
        label = torch.tensor(self._attacker_s_label(result.before), device=pixels.device)
        return margin(self.attacker.network(pixels), label).item()

    def changed(self, result: AttackResult, change: EverydayChange) -> AttackResult:
        """The same attack, with the attacked image put through an everyday change."""
        before, after = (
            self.read(change(e.pixels[None])[0]) for e in (result.before, result.after)
        )
        return replace(result, after=after, only_changed=before)

    def _attacker_s_label(self, reading: Reading) -> np.ndarray:
        """Its own: given the classifier's, it would count a disagreement as already won."""
        if self.is_black_box:
            return self.attacker.probabilities(reading.pixels[None]).argmax(1)
        return np.array([reading.index])


@dataclass(eq=False)
class Order:
    """An attack that has been asked for. Several that are alike take less time together."""

    lab: Lab
    attack: Attack
    before: Reading
    labels: np.ndarray
    limit: ScoreLimit
    attacked: np.ndarray | None = None

    def goes_with(self, other: Order) -> bool:
        is_alike = other.attack == self.attack and other.lab.attacker is self.lab.attacker
        # Those attacks take equally long on any image, and never look at the detector.
        return is_alike and other.attacked is None and self.attack.kind.only_follows_gradients

    def carry_out(
        self, others: Sequence[Order] = (), *, seed: int = 0, progress: Progress = silent
    ) -> None:
        orders = [self, *others]
        # A class's server gives each visitor one core, and a batch is several visitors' work.
        threads = max(torch.get_num_threads(), min(len(orders), os.cpu_count() or 1))
        with torch_threads(threads), SameDraws() if others else nullcontext():
            attacked = run_attack(
                self.attack,
                self.lab.attacker,
                np.stack([order.before.pixels for order in orders]),
                np.concatenate([order.labels for order in orders]),
                seed=seed,
                limit=self.limit,
                progress=progress,
                batch_size=len(orders),
            )
        for order, pixels in zip(orders, attacked, strict=True):
            order.attacked = pixels.copy()  # A view would keep the others' pictures in memory.

    def result(self) -> AttackResult:
        assert self.attacked is not None
        return AttackResult(
            self.attack, self.before, self.lab.read(self.attacked), tuple(self.limit.path)
        )
