"""Sets of images as people hand them over, and how the images of two sets are paired."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from PIL.Image import Image

from les_core.base.errors import LesError
from les_core.base.progress import Progress, silent
from les_core.base.wording import some
from les_core.data.arrays import Layout, as_array, check_range
from les_core.data.decode import UnreadableImage, to_pixels
from les_core.data.folders import listed_images
from les_core.data.origin import Origin
from les_core.data.pictures import NoImage, Picture, Pictures, as_image, read_pictures

Key = tuple[str | int, ...]


def pictures_under(paths: Any, task: str = "Scoring", progress: Progress = silent) -> Pictures:
    files = listed_images(paths)
    for done, path in enumerate(files, 1):
        yield from read_pictures(path)
        progress(task, done, len(files))


def is_path(images: Any) -> bool:
    return isinstance(images, str | os.PathLike)


def origin_given(images: Any) -> Origin:
    if not is_path(images):
        return Origin(kind="images")
    name = Path(os.path.abspath(images)).name  # noqa: PTH100  A link keeps its own name.
    return Origin(kind="folder" if Path(images).is_dir() else "file", name=name)


def pictures_of(images: Any, progress: Progress = silent) -> Pictures:
    """From a path, an array, a tensor or a list. Names never say where the whole set lies."""
    if isinstance(images, Iterator):
        yield from images
    elif is_path(images):
        place = path if (path := Path(images)).is_dir() else path.parent
        for each in pictures_under([path], f"Scoring {path.name}", progress):
            name = os.path.relpath(each.name, place).replace(os.sep, "/")
            yield replace(each, name=name) if isinstance(each, Picture) else each
    elif isinstance(images, list | tuple):
        for number, each in enumerate(images):
            yield Picture(Path(each).name if is_path(each) else str(number), as_image(each))
    elif isinstance(values := as_array(images), np.ndarray):
        layout = Layout.of(values.shape, values.dtype, "the array")
        if values.dtype != np.uint8:
            check_range(values, "the array")
        for number, each in enumerate(values.reshape(layout.count, *layout.image_shape)):
            yield Picture(str(number), layout.image(each, f"image {number}"))
    else:
        raise LesError(f"give a tensor, an array, a path or a list, not a {type(images).__name__}.")


def _numbered_order(names: Sequence[str]) -> list[int]:
    """The rows of files, in the order that a tensor or a list of labels would have them in."""
    numbers = _numbers(_keys(names)) or []
    rows = sorted(range(len(numbers)), key=numbers.__getitem__)
    has_no_gaps = bool(numbers) and max(numbers) - min(numbers) == len(numbers) - 1
    if has_no_gaps or rows == sorted(range(len(names)), key=names.__getitem__):
        return rows
    raise LesError(
        f"the files ({some(names)}) are not numbered in a row, so their order is not known. Give "
        "a list of their paths, in the order that you mean."
    )


def _partner_rows(clean: Sequence[str], attacked: Sequence[str]) -> list[int]:
    """For each clean file, the row of the attacked file with its name, or else its number."""
    keys = _keys(clean), _keys(attacked)
    for own, theirs in (keys, map(_numbers, keys)):
        rows = {key: row for row, key in enumerate(theirs or ())}
        if len(rows) == len(clean) == len(attacked) and set(own or ()) == rows.keys():
            return [rows[key] for key in own or ()]
    raise LesError(
        f"its {len(attacked):,} files ({some(attacked)}) cannot be paired with the {len(clean):,} "
        f"clean ones ({some(clean)}). Give each the name or the number of its clean image."
    )


def _keys(names: Sequence[str]) -> list[Key]:
    """The words and numbers of each name, without those that all names have."""
    bare = (re.sub(r"\.[a-z0-9]+(?=\[\d+]$|$)", "", name.casefold()) for name in names)
    parts = [re.findall(r"\d+|[^\W\d_]+", name) for name in bare]
    for end in (0, -1):
        while all(parts) and len({each[end] for each in parts}) == 1:
            parts = [each[1:] if end == 0 else each[:-1] for each in parts]
    return [tuple(int(part) if part.isdecimal() else part for part in each) for each in parts]


def _numbers(keys: Sequence[Key]) -> list[int] | None:
    """The one number that tells all the names apart, if there is just one."""
    columns = zip(*([part for part in key if isinstance(part, int)] for key in keys), strict=False)
    distinct = [list(column) for column in columns if len(set(column)) == len(keys)]
    return distinct[0] if len(distinct) == 1 else None


@dataclass(frozen=True)
class Stack:
    """Images of one size, to be attacked or classified. None is skipped, since rows are paired."""

    names: list[str]
    pixels: np.ndarray
    is_files: bool  # of a folder or an archive, whose order means nothing

    @classmethod
    def of(cls, images: Any, fit: Callable[[Image], np.ndarray] = to_pixels) -> Self:
        names, rows = [], []
        for picture in pictures_of(images):
            if isinstance(picture, UnreadableImage) and not isinstance(picture, NoImage):
                raise picture
            if isinstance(picture, Picture):
                names.append(picture.name)
                rows.append(fit(picture.image))
        if len({row.shape for row in rows}) != 1:
            raise LesError("to be attacked or classified, give images of one size.")
        is_array = len({name.rpartition("[")[0] or name for name in names}) == 1
        return cls(names, np.stack(rows), is_path(images) and not is_array)

    def in_order(self) -> Stack:
        return self._taking(_numbered_order(self.names)) if self.is_files else self

    def paired_with(self, clean: Stack) -> Stack:
        if self.pixels.shape != clean.pixels.shape:
            raise LesError(
                "with a classifier, give an attacked copy of each clean image. Its shape is "
                f"{self.pixels.shape}, and the classifier was given {clean.pixels.shape}."
            )
        if clean.is_files and self.is_files:
            paired = self._taking(_partner_rows(clean.names, self.names))
        elif clean.is_files:
            paired = self._taking(np.argsort(_numbered_order(clean.names)).tolist())
        else:
            paired = self.in_order()
        _check_alike(clean.pixels, paired.pixels)
        return paired

    def _taking(self, rows: list[int]) -> Stack:
        return Stack([self.names[row] for row in rows], self.pixels[rows], self.is_files)


def _check_alike(clean: np.ndarray, attacked: np.ndarray) -> None:
    """Names can mislead, but an attacked image looks like its clean one."""
    from scipy.spatial.distance import cdist

    step = max(1, clean.shape[-1] // 16)
    own, theirs = (each[..., ::step, ::step].reshape(len(each), -1) for each in (clean, attacked))
    apart = cdist(theirs[:100], own)
    if (apart.diagonal() > 3 * apart.min(1)).mean() > 0.25:
        raise LesError("its images look like other clean images than those they are paired with.")
