"""Layer-wise energy separation. The public names load on first use, so that importing is quick."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "Attack": "attacks.catalogue",
    "Detector": "detector.detector",
    "Lab": "lab",
    "LesError": "errors",
    "attack_files": "attacks.files",
    "detect_files": "detector.screening",
    "load_classifier": "classifiers.classifier",
    "load_detector": "detector.library",
    "preset": "detector.presets",
    "read_image": "data.decode",
    "run_study": "studies.runner",
    "train_detector": "detector.pipeline",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
