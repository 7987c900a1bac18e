"""Every kind of detector. Each module has `fit(examples)`, which gives a calibrated Detector."""

from importlib import import_module
from typing import TYPE_CHECKING

from les_core.detectors.detector import Detector

if TYPE_CHECKING:
    from les_core.detectors.examples import Examples

# By name, so that listing them imports no torch.
KINDS = {
    "les": "les.fitting",
    "pca": "baselines.pca",
    "fourier": "baselines.fourier",
    "cnn": "baselines.cnn",
}


def fit_detector(kind: str, examples: "Examples") -> Detector:
    detector: Detector = import_module(f"{__package__}.{KINDS[kind]}").fit(examples)
    return detector
