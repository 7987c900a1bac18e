"""The principal directions of image patches, and how images and filters lie along them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def patch_covariance(images: np.ndarray, side: int) -> np.ndarray:
    """Of every side×side patch of 3×H×W or N×3×H×W values, each laid out as a kernel is."""
    windows = sliding_window_view(images, (3, side, side), axis=(-3, -2, -1))
    return np.cov(windows.reshape(-1, 3 * side**2), rowvar=False)


@dataclass(frozen=True, eq=False)
class Directions:
    """From the one along which the patches vary most, to the weakest."""

    patterns: np.ndarray  # directions × 3 × side × side, each of length one
    variances: np.ndarray

    @classmethod
    def of(cls, images: np.ndarray, side: int = 3) -> Self:
        variances, columns = np.linalg.eigh(patch_covariance(images, side))
        vectors = columns.T[::-1]
        # A direction's sign is arbitrary: fix it, so that every machine draws the same pattern.
        largest = np.take_along_axis(vectors, np.abs(vectors).argmax(1)[:, None], 1)
        return cls((vectors * np.sign(largest)).reshape(-1, 3, side, side), variances[::-1])

    def __len__(self) -> int:
        return len(self.variances)

    @property
    def spread(self) -> float:
        """The condition number, by which gradient descent is slower along the weakest."""
        return float(self.variances[0] / self.variances[-1])

    @property
    def weak(self) -> slice:
        """The weaker half."""
        return slice((len(self) + 1) // 2, None)

    def variance_of(self, images: np.ndarray) -> np.ndarray:
        """Along each direction, for images or for changes to them."""
        vectors = self.patterns.reshape(len(self), -1)
        covariance = patch_covariance(images, self.patterns.shape[-1])
        return np.asarray(np.einsum("di,ij,dj->d", vectors, covariance, vectors).clip(min=0))

    def components(self, kernel: np.ndarray) -> np.ndarray:
        """Filters × directions. A smaller filter is a larger one with zeros around it."""
        side = kernel.shape[-1]
        start = (self.patterns.shape[-1] - side) // 2
        middles = self.patterns[..., start : start + side, start : start + side]
        return np.asarray(np.einsum("fcyx,dcyx->fd", kernel, middles))

    def weight_shares(self, kernel: np.ndarray) -> np.ndarray:
        """How a layer's squared weights divide among the directions."""
        squares = (self.components(kernel) ** 2).sum(0)
        return np.asarray(squares / (squares.sum() or 1))

    def random_shares(self, side: int) -> np.ndarray:
        """What `weight_shares` comes to for many random filters of this side."""
        return self.weight_shares(np.eye(3 * side**2).reshape(-1, 3, side, side))
