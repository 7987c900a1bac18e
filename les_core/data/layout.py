"""What the subfolders of a data set mean: its splits and its classes."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import PurePath

import numpy as np

from les_core.base.wording import counted, some
from les_core.data.classes import plain_spelling
from les_core.data.dataset import Split
from les_core.data.pictures import is_collection

Place = tuple[str, ...]  # the subfolders above an image

# Shares of a folder, from and to. Calibration gets much: a small sample makes a noisy threshold.
SHARES: dict[Split, tuple[float, float]] = {
    "train": (0, 0.4),
    "calibration": (0.4, 0.8),
    "test": (0.8, 1),
}
SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
# With more images than this outside them, subfolders are not taken for classes.
MAX_STRAY_SHARE = 0.1


@dataclass(frozen=True)
class FolderLayout:
    rows: dict[Split, list[int]]
    labels: dict[int, int]  # by row; a part has labels for all of its rows or for none
    classes: tuple[str, ...]
    description: str


def find_layout(names: Sequence[str]) -> FolderLayout:
    """From the images' paths inside the data set."""
    places = _places(names)
    groups = _splits(places)
    if is_split := bool(groups):
        places = [place[1:] for place in places]
    groups = groups or {"all": list(range(len(names)))}
    spellings: dict[str, str] = {}
    class_of: dict[int, str] = {}
    for split, rows in groups.items():
        if filed := _filed_by_class(rows, places):
            groups[split] = filed
            for row in filed:
                class_of[row] = spellings.setdefault(plain_spelling(places[row][0]), places[row][0])
    classes = tuple(sorted(spellings.values()))
    numbers = {name: number for number, name in enumerate(classes)}

    sentences = [_describe_splits(groups) if is_split else f"{counted(len(names), 'image')}."]
    bare = [split for split, rows in groups.items() if rows[0] not in class_of]
    if classes:
        sentences.append(f"Subfolders give {len(classes):,} classes ({some(classes)}).")
        sentences += [f"The {split} images have no labels." for split in bare]
    else:
        sentences.append("No labels: they need a subfolder for each class, with its images in it.")
    used = {row for rows in groups.values() for row in rows}
    if strays := [name for row, name in enumerate(names) if row not in used]:
        left_out = counted(len(strays), "image")
        sentences.append(f"Left out {left_out} outside those subfolders ({some(strays)}).")
    labels = {row: numbers[name] for row, name in class_of.items()}
    return FolderLayout(_parts(groups), labels, classes, " ".join(sentences))


def _places(names: Sequence[str]) -> list[Place]:
    """An archive is no subfolder, and nor is one that wraps everything."""
    folders = [PurePath(*filterfalse(is_collection, PurePath(name).parts[:-1])) for name in names]
    wrapper = os.path.commonpath(folders)
    return [folder.relative_to(wrapper).parts for folder in folders]


def _splits(places: Sequence[Place]) -> dict[str, list[int]]:
    """Empty without two of them: CIFAR-100 has a class named train."""
    found = np.array([SPLITS.get(place[0].casefold(), "") if place else "" for place in places])
    groups = {split: np.flatnonzero(found == split).tolist() for split in ("train", "val", "test")}
    groups = {split: rows for split, rows in groups.items() if rows}
    return groups if len(groups) > 1 else {}


def _filed_by_class(rows: list[int], places: Sequence[Place]) -> list[int]:
    filed = [row for row in rows if places[row]]
    several = len({plain_spelling(places[row][0]) for row in filed}) > 1
    return filed if several and len(rows) - len(filed) <= MAX_STRAY_SHARE * len(rows) else []


def _parts(groups: dict[str, list[int]]) -> dict[Split, list[int]]:
    """The last split is for testing. With only one before it, its halves do the rest."""
    *earlier, last = groups.values()
    if not earlier:
        return {
            part: last[round(start * len(last)) : round(stop * len(last))]
            for part, (start, stop) in SHARES.items()
        }
    if len(earlier) == 1:
        half = len(earlier[0]) // 2
        earlier = [earlier[0][:half], earlier[0][half:]]
    return {"train": earlier[0], "calibration": earlier[1], "test": last}


def _describe_splits(groups: dict[str, list[int]]) -> str:
    uses = ["training", "calibration"] if len(groups) == 3 else ["training and calibration"]
    pieces = (
        f"{counted(len(rows), f'{split} image')} for {use}"
        for (split, rows), use in zip(groups.items(), [*uses, "testing"], strict=True)
    )
    return f"{', '.join(pieces)}."
