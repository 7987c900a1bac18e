"""Scoring any number of images of any size, in pieces that stay in the processor's cache."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, product
from operator import mul
from typing import Any, Literal, Protocol

import numpy as np
from PIL.Image import Image, fromarray

from les_core.base.errors import LesError
from les_core.detectors.batches import as_batch, in_unit_range
from les_core.detectors.les.recipe import Recipe

VALUES_PER_CHUNK = 192 * 1024
CORES = os.cpu_count() or 1
TILE = 256
MAP_CELL = 4  # the fewest pixels a side that one value of a map stands for

Computation = Literal["last_energy", "layer_energies", "last_map", "windowed_energy"]
Cut = Callable[[slice, slice], np.ndarray]
"""Gives these rows and columns of equally sized images, so that no whole image is copied."""
Span = tuple[int, slice, slice]


class Engine(Protocol):
    chunk_factor: int

    def compute(self, what: Computation, values: np.ndarray) -> np.ndarray:
        """The Architecture's method of that name, on uint8 or float32 values."""


@dataclass(frozen=True)
class Scorer:
    recipe: Recipe
    engine: Engine

    def score(self, images: Any, *, every_layer: bool = False) -> np.ndarray:
        """N energies, or N×layers."""
        images = as_batch(images)
        height, width = images.shape[2:]
        self._check_size(height, width)
        if not len(images):
            return np.empty((0, len(self.recipe.layers)) if every_layer else 0, np.float32)
        if height * width > (4 if every_layer else 1) * TILE**2:
            return np.stack([self._score_large(image[None], every_layer) for image in images])
        what: Computation = "layer_energies" if every_layer else "last_energy"
        size = self.chunk_size(height, width)

        def score_all(starts: range) -> np.ndarray:
            chunks = (in_unit_range(images[start : start + size]) for start in starts)
            return np.concatenate([self.engine.compute(what, chunk) for chunk in chunks])

        # One long stretch a core: waking a thread takes as long as scoring a few images.
        starts = range(0, len(images), size)
        each = -(-len(starts) // CORES)
        stretches = [starts[first : first + each] for first in range(0, len(starts), each)]
        return np.concatenate(list(_on_all_cores(score_all, stretches)))

    def scan(self, cut: Cut, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
        """N energies and N×h×w maps, tile by tile. The energies equal those of a single pass."""
        self._check_size(height, width)
        windowed = self.recipe.any_picture
        pooling = 1 if windowed else max(1, MAP_CELL // self.recipe.stride)
        cell, tiles = pooling * self.recipe.stride, self._tiles(height, width)

        def own_map(tile: tuple[Span, Span]) -> np.ndarray:
            (_, down, own_rows), (_, across, own_columns) = tile
            return self.engine.compute("last_map", cut(down, across))[:, 0, own_rows, own_columns]

        maps = sums = np.empty(0)
        count = bottom = right = 0
        for ((top, *_), (left, *_)), piece in zip(
            tiles, _on_all_cores(own_map, tiles), strict=True
        ):
            if not count:
                # Made once: small pieces kept between the tiles' large blocks would pin gigabytes.
                maps = np.empty((len(piece), height // cell + 1, width // cell + 1), np.float32)
                sums = np.zeros(len(piece))
            sums += piece.sum((1, 2), np.float64)
            count += piece[0].size
            if pooling > 1:
                piece = np.stack([np.asarray(fromarray(each).reduce(pooling)) for each in piece])
            bottom, right = top // cell + piece.shape[1], left // cell + piece.shape[2]
            maps[:, top // cell : bottom, left // cell : right] = piece
        maps = maps[:, :bottom, :right]
        if windowed:
            return self.engine.compute("windowed_energy", maps[:, None]), maps
        return (sums / count).astype(np.float32), maps

    def chunk_size(self, height: int, width: int) -> int:
        strides = accumulate((layer.stride for layer in self.recipe.layers), mul)
        sizes = zip(self.recipe.widths, strides, strict=True)
        values = max(channels * height * width // stride**2 for channels, stride in sizes) or 1
        return max(1, self.engine.chunk_factor * VALUES_PER_CHUNK // values)

    def _score_large(self, image: np.ndarray, every_layer: bool) -> np.ndarray:
        """The earlier layers, which decide nothing, count the tiles' thin overlaps twice."""

        def cut(rows: slice, columns: slice) -> np.ndarray:
            return in_unit_range(image[:, :, rows, columns])

        (energy,), _ = self.scan(cut, *image.shape[2:])
        if not every_layer:
            return np.asarray(energy)
        pieces = [image[:, :, down[1], across[1]] for down, across in self._tiles(*image.shape[2:])]
        each = _on_all_cores(
            lambda p: self.engine.compute("layer_energies", in_unit_range(p)), pieces
        )
        layers = np.average(np.concatenate(list(each)), 0, [piece.size for piece in pieces])
        return np.array([*layers[:-1], energy], np.float32)

    def _tiles(self, height: int, width: int) -> list[tuple[Span, Span]]:
        return list(product(self._spans(height), self._spans(width)))

    def _spans(self, length: int) -> Iterator[Span]:
        """Along one side: where each tile starts, the pixels that it reads, and its own outputs."""
        stride, reach = self.recipe.stride, self.recipe.reach
        # Padding spoils the outputs near a cut, so a padded network reads from further back.
        lead = -(-reach // stride) * stride if self.recipe.padding else 0
        for start in range(0, max(1, length - reach), TILE):
            first, stop = max(0, start - lead), min(length, start + TILE + reach)
            end = None if stop == length else (start + TILE - first) // stride
            yield start, slice(first, stop), slice((start - first) // stride, end)

    def _check_size(self, *sides: int) -> None:
        if min(sides) < self.recipe.smallest_image:
            raise LesError(f"Images must be at least {self.recipe.smallest_image} pixels a side.")


def cutting_pictures(images: Sequence[Image]) -> Cut:
    for image in images:
        image.load()  # Here, since threads must not decode one file together.

    def cut(rows: slice, columns: slice) -> np.ndarray:
        box = (columns.start, rows.start, columns.stop, rows.stop)
        pieces = [image if box == (0, 0, *image.size) else image.crop(box) for image in images]
        return np.stack([np.asarray(piece) for piece in pieces]).transpose(0, 3, 1, 2)

    return cut


def _on_all_cores(work: Callable[[Any], np.ndarray], pieces: Sequence[Any]) -> Iterator[np.ndarray]:
    """A piece a core is quicker than all cores on each piece."""
    return _workers().map(work, pieces) if len(pieces) > 1 else map(work, pieces)


@cache
def _workers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(CORES, "scoring")


if hasattr(os, "register_at_fork"):  # A forked process has the pool, but none of its threads.
    os.register_at_fork(after_in_child=_workers.cache_clear)
