"""Whether two hand-ins are the same work, however slightly one has been changed."""

from collections.abc import Sequence

import numpy as np

from les_core.classroom.challenges.challenge import Challenge, Part
from les_core.classroom.challenges.entries import Entry
from les_core.classroom.challenges.marking import checked_energies, distances
from les_core.detectors.les.detector import LesDetector

PROBES = 64
SKETCH = 256
# The squared distance of two traits, as a share of the squared length of the shorter.
# Detectors of one recipe with different seeds lie a hundred times further apart.
NEAR: dict[Part, float] = {"defence": 1e-4, "attack": 0.1}


def traits_of(challenge: Challenge, entry: Entry) -> np.ndarray:
    """One row for a detector, and one for each attacked image."""
    if isinstance(entry.work, LesDetector):
        return _behaviour(challenge, entry.work)
    return _perturbations(challenge, entry.work)


def _behaviour(challenge: Challenge, detector: LesDetector) -> np.ndarray:
    """Centred log energies, which no scaling of the last layer changes."""
    sets = (challenge.arrays()[f"leaderboard.{kind}"] for kind in ("clean", "attacked"))
    probes = np.concatenate([each[:: max(1, len(each) // PROBES)][:PROBES] for each in sets])
    logs = np.log(checked_energies(detector, probes).clip(1e-30))
    return np.asarray(logs - logs.mean())[None]


def _perturbations(challenge: Challenge, images: np.ndarray) -> np.ndarray:
    """Everyone's images lie near the kit's, so only what was added to those is compared."""
    targets, rows = challenge.arrays()["targets"], []
    # Sums under random signs keep distances, and take little room at any image size.
    signs = np.random.default_rng(0).choice([-1, 1], targets[0].size)
    buckets = np.arange(signs.size) % SKETCH
    for image in images:
        apart = distances(image, targets)
        if 0 < apart.min() <= challenge.rules.eps:
            change = image.astype(int) - targets[apart.argmin()]
            rows.append(np.bincount(buckets, signs * change.ravel(), SKETCH))
    return np.reshape(rows, (-1, SKETCH))


class Gallery:
    """The traits of many hand-ins of one part, stacked so that one product compares them all."""

    def __init__(self, part: Part, traits: Sequence[np.ndarray]) -> None:
        self.share = NEAR[part]
        self.rows = np.concatenate(traits)
        self.lengths = (self.rows**2).sum(1)
        self.sizes = np.array([len(each) for each in traits])
        self.owners = np.repeat(np.arange(len(traits)), self.sizes)

    def alike(self, traits: np.ndarray) -> list[int]:
        """Those that share with it at least half the rows of whichever has fewer."""
        lengths = (traits**2).sum(1)[:, None]
        apart = lengths + self.lengths - 2 * traits @ self.rows.T
        is_near = (apart <= self.share * np.minimum(lengths, self.lengths)).any(0)
        shared = np.bincount(self.owners[is_near], minlength=len(self.sizes))
        enough = np.maximum(1, np.minimum(self.sizes, len(traits)) / 2)
        return [int(index) for index in np.flatnonzero(shared >= enough)]
