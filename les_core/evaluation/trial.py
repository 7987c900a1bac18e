"""One attack against one detector, and the figures that follow at any threshold."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from les_core.base.ranking import roc_auc, share
from les_core.detectors.calibration import is_flagged
from les_core.evaluation import metrics


@dataclass(frozen=True)
class Trial:
    """One row a test image."""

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
        natural, adversarial = self.energies()
        attacked = self.attacked[:, -1]

        def accepted_share(energies: np.ndarray) -> np.ndarray:
            return share(metrics.count_accepted(energies, threshold), len(natural))

        return {
            "auc_at_k": metrics.auc_at_k(natural, adversarial, threshold),
            "detection_rate": metrics.flagged_rate(adversarial, threshold),
            "false_alarm_rate": metrics.flagged_rate(natural, threshold),
            "detection_among_successes": metrics.flagged_rate(attacked[self.flipped], threshold),
            "accuracy": accepted_share(natural[self.right_before]),
            "error": accepted_share(attacked[~self.right_after]),
        }

    def constants(self) -> dict[str, float]:
        """What does not move with K."""
        return {
            "roc_auc": self.roc_auc(),
            "separation": self.separation(),
            "attack_success": float(share(self.flipped.sum(), self.right_before.sum())),
            "accuracy_without_detector": float(self.right_before.mean()),
            "error_without_detector": float(1 - self.right_after.mean()),
            "unchanged": int((~self.changed).sum()),
        }

    def figures(self, threshold: float) -> dict[str, float]:
        rates = {name: float(value) for name, value in self.rates(threshold).items()}
        return self.constants() | rates


@dataclass(frozen=True, eq=False)
class Measured:
    """Along the first axis of all but the labels: the natural images, then each condition."""

    labels: np.ndarray
    predictions: np.ndarray
    changed: np.ndarray
    energies: np.ndarray  # sets × images × layers

    def trial(self, index: int) -> Trial:
        right = self.predictions[[0, index + 1]] == self.labels
        return Trial(self.energies[0], self.energies[index + 1], self.changed[index + 1], *right)
