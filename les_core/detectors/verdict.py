"""What a detector says of one picture, and where in it."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from les_core.detectors.calibration import is_flagged

SMALLEST_SIDE = 24
TOO_SMALL = f"too small to judge: it needs at least {SMALLEST_SIDE} pixels a side."
SMOOTHING_PIXELS = 24


@dataclass(frozen=True)
class Region:
    """In pixels, from the top left corner of the upright picture."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True, eq=False)
class Scan:
    """A picture's energy and its map. Nothing here depends on K."""

    width: int
    height: int
    energy: float
    map: np.ndarray = field(repr=False)
    border: float = 0  # the pixels along each edge that have no value of their own

    @cached_property
    def smooth_map(self) -> np.ndarray:
        from scipy.ndimage import uniform_filter

        cell = (self.width - 2 * self.border) / self.map.shape[1]
        return np.asarray(uniform_filter(self.map, round(SMOOTHING_PIXELS / cell) | 1))

    def loud_region(self, threshold: float) -> Region:
        """The box around the loud patch that holds the most energy."""
        from scipy import ndimage

        values = self.smooth_map
        if np.median(values) > threshold:
            return Region(0, 0, self.width, self.height)
        # Halfway to the peak on a log scale: smoothing spreads a loud attack past its edge.
        loud = values >= min(np.sqrt(threshold * values.max()), values.max())
        patches, _ = ndimage.label(loud)
        loudest = np.bincount(patches[loud], values[loud]).argmax()
        rows, columns = ndimage.find_objects(patches)[loudest - 1]
        top, bottom = self._in_pixels(rows, values.shape[0], self.height)
        left, right = self._in_pixels(columns, values.shape[1], self.width)
        return Region(left, top, right - left, bottom - top)

    def _in_pixels(self, cells: slice, count: int, length: int) -> list[int]:
        edges = np.linspace(self.border, length - self.border, count + 1)
        edges[[0, -1]] = 0, length
        return [round(edges[cells.start]), round(edges[cells.stop])]


@dataclass(frozen=True, eq=False)
class Verdict:
    detector: str
    scan: Scan
    threshold: float
    note: str = ""  # why it may not hold

    @property
    def energy(self) -> float:
        return self.scan.energy

    @property
    def adversarial(self) -> bool:
        return bool(is_flagged(self.energy, self.threshold))

    @property
    def word(self) -> str:
        return "flagged" if self.adversarial else "not flagged"

    @cached_property
    def region(self) -> Region | None:
        return self.scan.loud_region(self.threshold) if self.adversarial else None

    @property
    def is_local(self) -> bool:
        """Whether it is flagged for a part of the picture only."""
        return self.region not in (None, Region(0, 0, self.scan.width, self.scan.height))

    def report(self) -> dict[str, Any]:
        """As the commands print it."""
        return {
            "energy": self.energy,
            "threshold": self.threshold,
            "adversarial": self.adversarial,
            "detector": self.detector,
            "width": self.scan.width,
            "height": self.scan.height,
            "region": self.region and asdict(self.region),
        } | ({"note": self.note} if self.note else {})
