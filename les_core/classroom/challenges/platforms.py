"""Whose files are whose, in a folder that was downloaded from a learning platform."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from les_core.base.errors import LesError
from les_core.data.pictures import is_clutter

LAYOUTS = {
    "Canvas": re.compile(r"(?P<name>[^_]+)_(?P<late>LATE_|late_)?(?P<id>\d+)_\d+_.+"),
    "Moodle": re.compile(r"(?P<name>.+)_(?P<id>\d+)_assignsubmission_[a-z]+(_.*)?"),
    "Gradescope": re.compile(r"(?P<name>submission_(?P<id>\d+))"),
}
PLAIN = "a file or a folder for each student"
GRADESCOPE_NAMES = "submission_metadata.yml"
WORK_SUFFIXES = (".safetensors", ".zip", ".npz")


@dataclass
class Submission:
    name: str
    layout: str
    places: list[Path] = field(default_factory=list)
    is_late: bool = False


def find_submissions(folder: Path) -> tuple[Path, dict[str, Submission]]:
    """The folder that holds them, inside any wrappers, and the submissions by student."""
    if not folder.is_dir():
        raise LesError(f"{folder} is not a folder. If it is an archive, unpack it first.")
    while len(places := _places(folder)) == 1 and _is_wrapper(places[0]):
        folder = places[0]
    if not places:
        raise LesError(f"There are no files in {folder}.")
    names, found = _gradescope_names(folder / GRADESCOPE_NAMES), dict[str, Submission]()
    for place in places:
        layout, parts = _layout_of(place)
        name = parts.get("name") or (place.name if place.is_dir() else place.stem)
        student = f"{layout} {name} {parts.get('id')}"
        submission = found.setdefault(student, Submission(names.get(name) or name, layout))
        submission.places.append(place)
        submission.is_late |= bool(parts.get("late"))
    return folder, found


def _places(folder: Path) -> list[Path]:
    every = sorted(folder.iterdir())
    return [each for each in every if not is_clutter(each.name) and each.name != GRADESCOPE_NAMES]


def _layout_of(place: Path) -> tuple[str, dict[str, str]]:
    for layout, pattern in LAYOUTS.items():
        if match := pattern.fullmatch(place.name):
            return layout, match.groupdict()
    return PLAIN, {}


def _is_wrapper(place: Path) -> bool:
    """One student has one detector and one set of images, so two of a kind are two students'."""
    if not place.is_dir() or _layout_of(place)[0] != PLAIN:
        return False
    inside = _places(place)
    if any(_layout_of(each)[0] != PLAIN for each in inside):
        return True
    if len(inside) == 1:
        return _is_wrapper(inside[0])
    kinds = Counter("folder" if each.is_dir() else each.suffix.lower() for each in inside)
    counts = [kinds[kind] for kind in ("folder", *WORK_SUFFIXES)]
    return max(counts) > 1 or sum(counts) > 2


def _gradescope_names(path: Path) -> dict[str, str]:
    """Without them, a row is named after its folder."""
    with suppress(OSError, yaml.YAMLError, AttributeError, KeyError, TypeError):
        return {
            folder: " and ".join(str(each[":name"]) for each in about[":submitters"])
            for folder, about in yaml.safe_load(path.read_bytes()).items()
        }
    return {}
