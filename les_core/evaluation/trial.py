"""One attack against one detector, and the figures that follow at any threshold."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from les_core.base.ranking import roc_auc, share
from les_core.detectors.calibration import is_flagged
from les_core.evaluation import metrics
from les_core.evaluation.intervals import rate_intervals, roc_auc_interval, with_bounds


@dataclass(frozen=True)
class Trial:
    """One row a test image. Without a classifier the last two are empty, and its figures NaN."""

    natural: np.ndarray  # energies, images × layers
    attacked: np.ndarray
    changed: np.ndarray  # whether the attack altered the image at all
    right_before: np.ndarray
    right_after: np.ndarray

    def energies(self, layer: int = -1) -> tuple[np.ndarray, np.ndarray]:
        """Natural and adversarial. An unchanged image is no adversarial example."""
        return self.natural[:, layer], self.attacked[self.changed, layer]

    def roc_auc(self, layer: int = -1) -> float:
        return roc_auc(*self.energies(layer))

    def separation(self, layer: int = -1) -> float:
        return metrics.separation(*self.energies(layer))

    @property
    def flipped(self) -> np.ndarray:
        return np.asarray(self.right_before & ~self.right_after)

    def slipped_through(self, threshold: float) -> np.ndarray:
        """Which images are flipped and not flagged."""
        energies = self.attacked[:, -1].astype(np.float64)
        return np.asarray(self.flipped & ~is_flagged(energies, threshold))

    def counts(self, threshold: ArrayLike) -> dict[str, np.ndarray]:
        """The confusion matrix."""
        natural, adversarial = self.energies()
        accepted = metrics.count_accepted(natural, threshold)
        missed = metrics.count_accepted(adversarial, threshold)
        return {
            "accepted": accepted,
            "false_alarms": len(natural) - accepted,
            "missed": missed,
            "caught": len(adversarial) - missed,
        }

    def rates(self, threshold: ArrayLike) -> dict[str, np.ndarray]:
        """What moves with K."""
        shares = {name: share(*tally) for name, tally in self.tallies(threshold).items()}
        return {"auc_at_k": metrics.auc_at_k(*self.energies(), threshold)} | shares

    def tallies(self, threshold: ArrayLike) -> dict[str, tuple[np.ndarray, int]]:
        """The hits and the total behind each rate that moves with K."""
        natural, adversarial = self.energies()
        attacked = self.attacked[:, -1]

        def flagged(energies: np.ndarray) -> tuple[np.ndarray, int]:
            return len(energies) - metrics.count_accepted(energies, threshold), len(energies)

        def accepted(energies: np.ndarray) -> tuple[np.ndarray, int]:
            return metrics.count_accepted(energies, threshold), len(self.right_before)

        return {
            "detection_rate": flagged(adversarial),
            "false_alarm_rate": flagged(natural),
            "detection_among_successes": flagged(attacked[self.flipped.nonzero()]),
            "accuracy": accepted(natural[self.right_before.nonzero()]),
            "error": accepted(attacked[(~self.right_after).nonzero()]),
        }

    def constants(self) -> dict[str, float]:
        """What does not move with K."""
        return (
            {"roc_auc": self.roc_auc(), "separation": self.separation()}
            | {name: float(share(*tally)) for name, tally in self._fixed_tallies().items()}
            | {"unchanged": int((~self.changed).sum())}
        )

    def figures(self, threshold: float) -> dict[str, float]:
        rates = {name: float(value) for name, value in self.rates(threshold).items()}
        return self.constants() | rates

    def intervals(self, threshold: ArrayLike) -> dict[str, tuple[Any, Any]]:
        """Over the test images, for this threshold."""
        tallies = self._fixed_tallies() | self.tallies(threshold)
        bounds = {name: rate_intervals(*tally) for name, tally in tallies.items()}
        caught, alarms = bounds["detection_rate"], bounds["false_alarm_rate"]
        return bounds | {
            "roc_auc": roc_auc_interval(*self.energies()),
            "auc_at_k": ((caught[0] + 1 - alarms[1]) / 2, (caught[1] + 1 - alarms[0]) / 2),
        }

    def row(self, threshold: float) -> dict[str, float]:
        """Every figure, with NAME_low and NAME_high after each that has an interval."""
        return with_bounds(self.figures(threshold), self.intervals(threshold))

    def resampled(self, rows: np.ndarray) -> Trial:
        return Trial(*(column[rows] for column in vars(self).values()))

    def _fixed_tallies(self) -> dict[str, tuple[Any, int]]:
        right, count = self.right_before.sum(), len(self.right_before)
        return {
            "attack_success": (self.flipped.sum(), right),
            "accuracy_without_detector": (right, count),
            "error_without_detector": ((~self.right_after).sum(), count),
        }
