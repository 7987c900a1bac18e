"""Every kind of detector. Each module has `fit(examples)`, which gives a calibrated Detector."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from les_core.attacks.catalogue import Attack
from les_core.base.errors import LesError
from les_core.detectors.detector import Detector
from les_core.detectors.les.presets import MIXED, preset
from les_core.detectors.les.recipe import Recipe

if TYPE_CHECKING:
    from les_core.detectors.examples import Examples

_MIXED_PGD = MIXED.changed(images=4000)
_STRONG_PGD = MIXED.changed(images=2000, epsilons=(8, 16, 32, 64, 80))
_FGSM8 = MIXED.changed(images=1500, attack=Attack.of("fgsm"), epsilons=(8,))


@dataclass(frozen=True)
class DetectorKind:
    title: str
    module: str  # by name, so that listing the kinds imports no torch
    recipe: Recipe  # for a baseline, only what it says of the training pairs counts
    reads_classifier: bool = False

    def load(self) -> Any:
        return import_module(f"{__package__}.{self.module}")


KINDS = {
    "les": DetectorKind("LES", "les.fitting", preset("fast")),
    "high-pass": DetectorKind("High-pass filter", "baselines.high_pass", MIXED),
    "pca": DetectorKind("PCA whitening", "baselines.pca", _MIXED_PGD),
    "fourier": DetectorKind("Fourier regression", "baselines.fourier", _MIXED_PGD),
    "cnn": DetectorKind("Small CNN", "baselines.cnn", _MIXED_PGD),
    "nss": DetectorKind("Natural scene statistics", "baselines.nss", _STRONG_PGD),
    "feature-squeezing": DetectorKind("Feature Squeezing", "baselines.squeezing", MIXED, True),
    "mahalanobis": DetectorKind("Mahalanobis", "baselines.mahalanobis", _FGSM8, True),
    "lid": DetectorKind("LID", "baselines.lid", _FGSM8, True),
}


def find_kind(name: str) -> DetectorKind:
    if name not in KINDS:
        raise LesError(f"There is no kind of detector {name!r}. Use {', '.join(KINDS)}.")
    return KINDS[name]


def fit_detector(kind: str, examples: Examples) -> Detector:
    detector: Detector = find_kind(kind).load().fit(examples)
    return detector
