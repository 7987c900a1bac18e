"""Every figure of merit, as a cheap function of energies. Thresholds may be arrays."""

import numpy as np
from numpy.typing import ArrayLike

from les_core.base.ranking import share

Rate = float | np.ndarray


def count_accepted(energies: np.ndarray, threshold: ArrayLike) -> np.ndarray:
    return np.asarray(np.searchsorted(np.sort(energies).astype(np.float64), threshold, "right"))


def flagged_rate(energies: np.ndarray, threshold: ArrayLike) -> np.ndarray:
    return share(len(energies) - count_accepted(energies, threshold), len(energies))


def auc_at_k(natural: np.ndarray, adversarial: np.ndarray, threshold: ArrayLike) -> np.ndarray:
    """The paper's AUC: that of the yes/no decisions, (TPR + TNR) / 2."""
    return (flagged_rate(adversarial, threshold) + 1 - flagged_rate(natural, threshold)) / 2


def separation(natural: np.ndarray, adversarial: np.ndarray) -> float:
    return float(share(adversarial.sum(dtype=np.float64), len(adversarial)) - natural.mean())


def roc_curve(natural: np.ndarray, adversarial: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """False-alarm and detection rates, from the highest threshold to the lowest."""
    thresholds = np.unique(np.concatenate([natural, adversarial, [-np.inf]]))[::-1]
    return flagged_rate(natural, thresholds), flagged_rate(adversarial, thresholds)


def expected_cost(
    caught: Rate, alarms: Rate, p: float, miss_cost: float, alarm_cost: float
) -> np.ndarray:
    """The mean cost of an image, when a share p of all images is attacked."""
    return np.asarray(p * (1 - caught) * miss_cost + (1 - p) * alarms * alarm_cost)


def precision(caught: Rate, alarms: Rate, p: float) -> np.ndarray:
    """The share of alarms that are real; NaN if there are none."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.divide(p * caught, p * caught + (1 - p) * alarms))


def cheapest(
    caught: np.ndarray, alarms: np.ndarray, p: float, miss_cost: float, alarm_cost: float
) -> int:
    """Which of the thresholds that gave these rates costs least; of equals, the last."""
    costs = expected_cost(caught, alarms, p, miss_cost, alarm_cost)
    return int(np.flatnonzero(costs == costs.min())[-1])
