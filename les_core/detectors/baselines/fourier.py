"""Logistic regression on the log magnitudes of each colour's spectrum."""

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from torch import Tensor

from les_core.base.device import as_unit
from les_core.detectors.baselines.formula import CPU, FormulaDetector, best_of
from les_core.detectors.examples import Examples

PENALTIES = (1e-4, 1e-3, 1e-2, 1e-1)


def fit(examples: Examples) -> FormulaDetector:

    def features(pixels: Tensor) -> Tensor:
        return (torch.fft.rfft2(pixels).abs() + 1e-2).log().flatten(1)  # type: ignore[no-any-return]

    samples = features(as_unit(examples.pairs.training.flatten(0, 1), CPU)).numpy()
    scaler = StandardScaler().fit(samples)
    samples, kinds = scaler.transform(samples), np.repeat([0, 1], len(samples) // 2)
    points = examples.size**2

    def with_penalty(inverse_strength: float) -> FormulaDetector:
        model = LogisticRegression(C=inverse_strength, max_iter=500).fit(samples, kinds)
        weights = torch.tensor(model.coef_.T / scaler.scale_[:, None], dtype=torch.float32)
        transform = round(3 * points * np.log2(points))
        return FormulaDetector(
            name="fourier",
            size=examples.size,
            formula=lambda pixels: (features(pixels) @ weights)[:, 0],
            weights=len(weights) + 1,
            uncounted_operations=transform,
        )

    return best_of(examples, [with_penalty(penalty) for penalty in PENALTIES])
