"""Logistic regression on the log magnitudes of each colour's spectrum."""

import torch
from torch import Tensor

from les_core.detectors.baselines import fitting
from les_core.detectors.baselines.baseline import Baseline, Formula
from les_core.detectors.examples import Examples

DIFFERENTIABLE = True
UNCOUNTED_OPERATIONS_A_PIXEL = 3 * 10  # an FFT of 2¹⁰ points in each colour
PENALTIES = (10_000, 1000, 100, 10)


def features(pixels: Tensor) -> Tensor:
    return (torch.fft.rfft2(pixels).abs() + 1e-2).log().flatten(1)  # type: ignore[no-any-return]


def fit(examples: Examples) -> Baseline:
    images, kinds = fitting.paired_examples(examples)
    samples = fitting.features_of(images, features)
    candidates = (fitting.fit_regression(samples, kinds, each) for each in PENALTIES)
    return fitting.best_of("fourier", examples, candidates)


def formula(baseline: Baseline) -> Formula:
    return fitting.regression(baseline, features)
