"""Two measures that every layer needs."""

import numpy as np
from numpy.typing import ArrayLike


def share(count: ArrayLike, total: int) -> np.ndarray:
    """NaN where there is nothing to take a share of."""
    return np.asarray(np.divide(count, total or np.nan))


def roc_auc(natural: np.ndarray, adversarial: np.ndarray) -> float:
    """The chance that an adversarial image has more energy than a natural one; ties count half."""
    ranked = np.sort(natural)
    below = np.searchsorted(ranked, adversarial, "left") + np.searchsorted(
        ranked, adversarial, "right"
    )
    return float(share(below.sum() / 2, len(natural) * len(adversarial)))
