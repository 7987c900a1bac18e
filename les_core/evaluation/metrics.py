"""Every figure of merit, as a cheap function of energies. Thresholds may be arrays."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from les_core.errors import LesError

DEFAULT_K = 95.0

Rate = float | np.ndarray


def check_k(k: ArrayLike) -> np.ndarray:
    percent = np.asarray(k, np.float64)
    if not np.all((percent >= 0) & (percent <= 100)):
        raise LesError(f"K is a percentile: give a number from 0 to 100, not {percent}.")
    if percent.ndim == 0 and 0 < percent < 1:
        raise LesError(f"K is a percentile, in percent: give {100 * percent:g}, not {percent}.")
    return percent


def percentile_threshold(calibration: np.ndarray, k: ArrayLike) -> np.ndarray:
    """The K-th percentile of natural energies. An energy above it is flagged."""
    return np.asarray(np.percentile(calibration.astype(np.float64), check_k(k)))


def is_flagged(energies: Any, threshold: Any) -> Any:
    """The one comparison behind every verdict: for numbers, arrays and tensors."""
    return energies > threshold


def count_accepted(energies: np.ndarray, threshold: ArrayLike) -> np.ndarray:
    return np.asarray(np.searchsorted(np.sort(energies).astype(np.float64), threshold, "right"))


def share(count: ArrayLike, total: int) -> np.ndarray:
    """NaN where there is nothing to take a share of."""
    return np.asarray(np.divide(count, total or np.nan))


def flagged_rate(energies: np.ndarray, threshold: ArrayLike) -> np.ndarray:
    return share(len(energies) - count_accepted(energies, threshold), len(energies))


def roc_auc(natural: np.ndarray, adversarial: np.ndarray) -> float:
    """The chance that an adversarial image has more energy than a natural one; ties count half."""
    ranked = np.sort(natural)
    below = np.searchsorted(ranked, adversarial, "left") + np.searchsorted(
        ranked, adversarial, "right"
    )
    return float(share(below.sum() / 2, len(natural) * len(adversarial)))


def auc_at_k(natural: np.ndarray, adversarial: np.ndarray, threshold: ArrayLike) -> np.ndarray:
    """The paper's AUC: that of the yes/no decisions, (TPR + TNR) / 2."""
    return (flagged_rate(adversarial, threshold) + 1 - flagged_rate(natural, threshold)) / 2


def separation(natural: np.ndarray, adversarial: np.ndarray) -> float:
    return float(share(adversarial.sum(dtype=np.float64), len(adversarial)) - natural.mean())


def roc_curve(natural: np.ndarray, adversarial: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """False-alarm and detection rates, from the highest threshold to the lowest."""
    thresholds = np.append(np.unique(np.concatenate([natural, adversarial]))[::-1], -np.inf)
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
