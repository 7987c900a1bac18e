"""Finding detectors by name, and keeping the user's own."""

import re
from pathlib import Path

from les_core.detector.detector import Detector
from les_core.errors import LesError
from les_core.paths import home, numbered, shelf, typed_path

DEFAULT_DETECTOR = "general"
PUBLISHED_PREFIX = "class - "


def detector_names() -> list[str]:
    return list(shelf("detectors"))


def find_detector(name_or_file: str | Path) -> Path:
    named = shelf("detectors").get(name_or_file) if isinstance(name_or_file, str) else None
    path = named or typed_path(name_or_file)
    if not path.is_file():
        raise LesError(
            f"There is no detector {str(name_or_file)!r}. "
            f"Give a file, or one of: {', '.join(detector_names())}."
        )
    return path


def load_detector(name_or_file: str | Path = DEFAULT_DETECTOR) -> Detector:
    """A bundled detector, one that the user saved, or a detector file."""
    return Detector.read(find_detector(name_or_file))


def own_detector_names() -> list[str]:
    return [name for name, path in shelf("detectors").items() if path == saved_path(name)]


def saved_path(name: str) -> Path:
    return home() / "detectors" / f"{name}.safetensors"


def taken_names() -> set[str]:
    """Case-folded, as many file systems are. An unfinished run has reserved its name."""
    runs = (path.name for path in (home() / "runs").glob("*"))
    return {name.casefold() for name in (*detector_names(), *runs)}


def free_name(wanted: str) -> str:
    taken = taken_names()
    return next(
        name
        for name in numbered(wanted.removeprefix(PUBLISHED_PREFIX), " ")
        if name.casefold() not in taken
    )


def check_new_name(name: str) -> None:
    if not re.fullmatch(r"\w([\w -]{0,48}\w)?", name):
        raise LesError("A name takes up to 50 letters, digits, spaces, hyphens and underscores.")
    if name.casefold().startswith(PUBLISHED_PREFIX):
        raise LesError(f"Only a published detector's name starts with {PUBLISHED_PREFIX!r}.")
    if name.casefold() in taken_names():
        raise LesError(f"The name {name!r} is taken. Choose another.")


def save_as(detector: Detector, name: str) -> None:
    """Put a detector in the user's folder, where every page and command finds it."""
    check_new_name(name)
    detector.save(saved_path(name))
