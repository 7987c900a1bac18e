"""The energies of clean images, by image size: where every threshold comes from."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from les_core.errors import LesError
from les_core.evaluation.metrics import DEFAULT_K, percentile_threshold

MIN_CALIBRATION_IMAGES = 20


def side_of(width: int, height: int) -> float:
    """The side of a square with as many pixels, by which any shape is given a size."""
    return math.sqrt(width * height)


@dataclass(frozen=True, eq=False)
class Calibration:
    sides: tuple[float, ...]  # rising
    energies: np.ndarray  # sides × images. With several sides, each row is sorted.

    @classmethod
    def by_size(cls, sides: ArrayLike, energies: ArrayLike) -> Self:
        order = np.argsort(sides)
        return cls(tuple(np.asarray(sides, float)[order].tolist()), np.sort(energies)[order])

    def at(self, side: float) -> np.ndarray:
        """Between two sizes each rank is interpolated; beyond the ends, the nearest size holds."""
        place = np.interp(math.log(side), np.log(self.sides), np.arange(len(self.sides)))
        below, above = self.energies[math.floor(place)], self.energies[math.ceil(place)]
        return np.asarray(below + float(place % 1) * (above - below))

    def threshold(self, side: float, k: float = DEFAULT_K) -> float:
        return float(percentile_threshold(self.at(side), k))

    def moved_to(self, sides: np.ndarray, energies: np.ndarray, source: str) -> "Calibration":
        """From other clean images. How the threshold varies with size is carried over."""
        if len(energies) < MIN_CALIBRATION_IMAGES:
            raise LesError(
                f"Calibration needs at least {MIN_CALIBRATION_IMAGES} distinct clean images, and "
                f"{source} gave {len(energies)}. Add more; 200 or more give a steady threshold."
            )
        if len(self.sides) == 1:
            return Calibration((float(np.median(sides)),), energies[None].astype(np.float32))
        curve = [self.threshold(side) for side in self.sides]
        relative = energies / np.interp(np.log(sides), np.log(self.sides), curve)
        return self.by_size(self.sides, np.outer(curve, relative).astype(np.float32))
