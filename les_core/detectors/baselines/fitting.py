"""What the baselines share when they are fitted."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from torch import Tensor

from les_core.base.device import as_unit
from les_core.base.errors import LesError
from les_core.base.ranking import roc_auc
from les_core.data.sources import origin_of
from les_core.detectors.baselines.baseline import Baseline, Formula
from les_core.detectors.examples import Examples
from les_core.detectors.registry import KINDS

CPU = torch.device("cpu")
FEWEST_SUCCESSES = 5


def baseline_of(
    kind: str, examples: Examples, weights: Mapping[str, Any], *, saw_attacks: bool = True
) -> Baseline:
    model = examples.substitute if KINDS[kind].reads_classifier else None
    attacks = examples.recipe.attacks if saw_attacks else ()
    return Baseline(
        name=kind,
        size=examples.size,
        kind=kind,
        weights={name: np.asarray(values) for name, values in weights.items()},
        trained_on=origin_of(examples.data),
        workspace=examples.workspace,
        fitted_on=tuple(dict.fromkeys(attack.title for attack in attacks)),
        classifier=model.name if model else "",
        classifier_fingerprint=model.fingerprint if model else "",
        loaded_model=model,
    )


def best_of(kind: str, examples: Examples, candidates: Iterable[Mapping[str, Any]]) -> Baseline:
    """On the held-out pairs, and calibrated. Among equals the first, which is the cheapest."""

    def held_out_auc(baseline: Baseline) -> float:
        return roc_auc(*(baseline.energy(side).numpy() for side in examples.pairs.probe))

    baselines = (baseline_of(kind, examples, weights) for weights in candidates)
    return examples.calibrate(max(baselines, key=held_out_auc))


@torch.no_grad()
def features_of(images: Tensor, features: Formula) -> np.ndarray:
    return torch.cat([features(as_unit(chunk, CPU)) for chunk in images.split(64)]).numpy()


def paired_examples(examples: Examples) -> tuple[Tensor, np.ndarray]:
    """Images, and whether each is attacked."""
    pairs = examples.pairs.training
    return pairs.flatten(0, 1), np.repeat([0, 1], pairs.shape[1])


def examples_with_noise(examples: Examples, pairs: Tensor) -> tuple[Tensor, np.ndarray]:
    """Successful attacks, against their clean images and copies with as much random noise."""
    before, after = (examples.substitute.predict(side.numpy()) for side in pairs)
    natural, attacked = pairs[:, before != after]
    if len(natural) < FEWEST_SUCCESSES:
        raise LesError("Too few training attacks fooled the classifier. Choose a stronger attack.")
    strength = (attacked.float() - natural).square().mean((1, 2, 3), keepdim=True).sqrt()
    generator = torch.Generator().manual_seed(examples.recipe.seed)
    noise = strength * torch.randn(natural.shape, generator=generator)
    noisy = (natural + noise).round().clamp(0, 255).byte()
    return torch.cat([natural, noisy, attacked]), np.repeat([0, 0, 1], len(natural))


def fit_regression(
    features: np.ndarray, kinds: np.ndarray, penalty: float = 1
) -> dict[str, np.ndarray]:
    """Logistic, on standardised features; the scaling is folded into the result."""
    scaler = StandardScaler().fit(features)
    model = LogisticRegression(alpha=penalty, max_iter=500).fit(scaler.transform(features), kinds)
    slope = model.coef_[0] / scaler.scale_
    return {"slope": slope, "offset": model.intercept_ - slope @ scaler.mean_}


def regression(baseline: Baseline, features: Formula) -> Formula:
    slope, offset = baseline.tensors["slope"], baseline.tensors["offset"]
    return lambda pixels: positive((features(pixels) @ slope[:, None])[:, 0] + offset)


def positive(decisions: Tensor) -> Tensor:
    """In the same order, above zero as energies are, and 1 where the decision is 0."""
    return decisions.asinh().exp()
