"""The energies of clean images, by image size: where every threshold comes from."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from les_core.base.errors import LesError
from les_core.data.origin import Origin

DEFAULT_K = 95.0
MIN_CALIBRATION_IMAGES = 20
FAR = 1.5  # a threshold is trusted up to this factor beyond the sizes that it was taken at


def check_k(k: ArrayLike) -> np.ndarray:
    percent = np.asarray(k, np.float64)
    if not np.all((percent >= 0) & (percent <= 100)):
        raise LesError(f"K is a percentile: give a number from 0 to 100, not {percent}.")
    if percent.ndim == 0 and 0 < percent < 1:
        raise LesError(f"K is a percentile, in percent: give {100 * percent:g}, not {percent}.")
    return percent


def percentile_threshold(calibration: np.ndarray, k: ArrayLike, ranks: bool = False) -> np.ndarray:
    """The K-th percentile of natural energies. An energy above it is flagged.

    Where only `ranks` have a meaning, nothing lies between two scores, so it is the lower one.
    """
    values, percent = calibration.astype(np.float64), check_k(k)
    return np.asarray(np.percentile(values, percent, method="lower" if ranks else "linear"))


def is_flagged(energies: Any, threshold: Any) -> Any:
    """The one comparison behind every verdict: for numbers, arrays and tensors."""
    return energies > threshold


def side_of(width: int, height: int) -> float:
    """The side of a square with as many pixels, by which any shape is given a size."""
    return math.sqrt(width * height)


@dataclass(frozen=True, eq=False)
class Calibration:
    sides: tuple[float, ...]  # rising
    energies: np.ndarray  # sides × images. With several sides, each row is sorted.
    origin: Origin
    span: tuple[float, float] | None = None  # the sides of its clean images; None: every size

    @classmethod
    def by_size(cls, sides: ArrayLike, energies: ArrayLike, origin: Origin) -> Self:
        order = np.argsort(sides)
        return cls(
            tuple(np.asarray(sides, float)[order].tolist()), np.sort(energies)[order], origin
        )

    def at(self, side: float) -> np.ndarray:
        """Between two sizes each rank is interpolated; beyond the ends, the nearest size holds."""
        place = np.interp(math.log(side), np.log(self.sides), np.arange(len(self.sides)))
        below, above = self.energies[math.floor(place)], self.energies[math.ceil(place)]
        return np.asarray(below + float(place % 1) * (above - below))

    def threshold(self, side: float, k: float = DEFAULT_K, ranks: bool = False) -> float:
        return float(percentile_threshold(self.at(side), k, ranks))

    def as_if_at(self, side: float, sides: np.ndarray, energies: np.ndarray) -> np.ndarray:
        """Energies of images of many sizes on one size's scale: each keeps its verdict at any K."""
        moved, wanted = energies.copy(), self.at(side)
        for other in set(sides.tolist()) - {side} if len(self.sides) > 1 else ():
            own, rows = self.at(other), sides == other
            within = energies[rows].clip(own[0], own[-1])
            moved[rows] = np.interp(within, own, wanted) * energies[rows] / within
        return moved

    def moved_to(self, sides: np.ndarray, energies: np.ndarray, origin: Origin) -> Calibration:
        """From other clean images. How the threshold varies with size is carried over."""
        if len(energies) < MIN_CALIBRATION_IMAGES:
            raise LesError(
                f"Calibration needs at least {MIN_CALIBRATION_IMAGES} distinct clean images, and "
                f"{origin} gave {len(energies)}. Add more; 200 or more give a steady threshold."
            )
        span = (float(sides.min()), float(sides.max()))
        if len(self.sides) == 1:
            return Calibration((float(np.median(sides)),), energies[None], origin, span)
        curve = [self.threshold(side) for side in self.sides]
        relative = energies / np.interp(np.log(sides), np.log(self.sides), curve)
        return Calibration(
            self.sides, np.outer(curve, np.sort(relative)).astype(np.float32), origin, span
        )

    def covers(self, side: float) -> bool:
        return self.span is None or self.span[0] / FAR <= side <= self.span[1] * FAR

    @property
    def sizes_in_words(self) -> str:
        sizes = dict.fromkeys(f"{side:.0f}×{side:.0f}" for side in self.span or ())
        return " to ".join(sizes) or "every size"


UNCALIBRATED = Calibration((1,), np.empty((1, 0)), Origin(kind="images"))
