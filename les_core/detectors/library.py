"""Finding detectors by name, and keeping the user's own."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from les_core.base.errors import LesError
from les_core.base.storage import stored_format
from les_core.base.workspace import Workspace, numbered, typed_path
from les_core.detectors.baselines.baseline import Baseline, BaselineHeader
from les_core.detectors.detector import Detector
from les_core.detectors.les.detector import LesDetector

DEFAULT_DETECTOR = "general"
PAPER_DETECTOR = "cifar10-paper"  # Its layers show the method, so what explains opens on it.
PUBLISHED_PREFIX = "class - "


def detector_names(workspace: Workspace) -> list[str]:
    """Of the LES detectors."""
    return list(workspace.files("detectors"))


def all_detectors(workspace: Workspace) -> dict[str, Path]:
    """The LES detectors, then the baselines. A name that both have is the LES detector's."""
    own = workspace.files("detectors")
    return own | workspace.files("baselines") | own


def find_detector(workspace: Workspace, name_or_file: str | Path) -> Path:
    named = all_detectors(workspace).get(name_or_file) if isinstance(name_or_file, str) else None
    path = named or typed_path(name_or_file)
    if not path.is_file():
        raise LesError(
            f"There is no detector {str(name_or_file)!r}. "
            f"Give a file, or one of: {', '.join(all_detectors(workspace))}."
        )
    return path


def load_detector(
    name_or_file: str | Path = DEFAULT_DETECTOR,
    workspace: Workspace | None = None,
    *,
    classifier: Any = None,
) -> Detector:
    """A bundled detector or baseline, one that the user saved, or a file of either.

    `classifier` is the name, file or module that a baseline looks into, if that is not listed.
    """
    workspace = workspace or Workspace.from_environment()
    path = find_detector(workspace, name_or_file)
    is_baseline = stored_format(path) == BaselineHeader.FORMAT
    detector = Baseline.read(path, workspace) if is_baseline else LesDetector.read(path)
    if classifier is None or not detector.reads:
        return detector
    from les_core.classifiers.loading import as_classifier

    blank = np.zeros((2, 3, detector.size, detector.size), np.uint8)
    return detector.guarding(as_classifier(classifier, blank, workspace=workspace))


def load_les_detector(name_or_file: str | Path, workspace: Workspace | None = None) -> LesDetector:
    return require_les(load_detector(name_or_file, workspace))


def require_les(detector: Detector) -> LesDetector:
    if not isinstance(detector, LesDetector):
        raise LesError(f"{detector.name} is a baseline, and this needs an LES detector.")
    return detector


def own_detector_names(workspace: Workspace) -> list[str]:
    """Of the LES detectors."""
    own = set(saved_names(workspace))
    return [name for name in detector_names(workspace) if name in own]


def saved_names(workspace: Workspace) -> list[str]:
    """Of the user's own detectors and baselines."""
    return [
        name for name, path in all_detectors(workspace).items() if path.parents[1] == workspace.home
    ]


def saved_path(workspace: Workspace, name: str, *, is_baseline: bool = False) -> Path:
    baseline = workspace.home / "baselines" / f"{name}.safetensors"
    return (
        baseline
        if is_baseline or baseline.exists()
        else workspace.home / "detectors" / baseline.name
    )


def taken_names(workspace: Workspace) -> set[str]:
    """Case-folded, as many file systems are. An unfinished run has reserved its name."""
    runs = (path.name for path in (workspace.home / "runs").glob("*"))
    return {name.casefold() for name in (*all_detectors(workspace), *runs)}


def free_name(workspace: Workspace, wanted: str) -> str:
    taken = taken_names(workspace)
    return next(
        name
        for name in numbered(wanted.removeprefix(PUBLISHED_PREFIX), " ")
        if name.casefold() not in taken
    )


def check_new_name(workspace: Workspace, name: str) -> None:
    if not re.fullmatch(r"\w([\w -]{0,48}\w)?", name):
        raise LesError("A name takes up to 50 letters, digits, spaces, hyphens and underscores.")
    if name.casefold().startswith(PUBLISHED_PREFIX):
        raise LesError(f"Only a published detector's name starts with {PUBLISHED_PREFIX!r}.")
    if name.casefold() in taken_names(workspace):
        raise LesError(f"The name {name!r} is taken. Choose another.")


def save_as(workspace: Workspace, detector: Detector, name: str) -> Path:
    """Put a detector in the user's folder, where every page and command finds it."""
    check_new_name(workspace, name)
    path = saved_path(workspace, name, is_baseline=isinstance(detector, Baseline))
    detector.save(path)
    return path
