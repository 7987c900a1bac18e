"""A detector that is one function of the pixels, at one image size."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from les_core.base.device import as_unit
from les_core.base.errors import LesError
from les_core.base.ranking import roc_auc
from les_core.detectors.batches import as_batch, in_unit_range
from les_core.detectors.detector import Detector
from les_core.detectors.examples import Examples

CPU = torch.device("cpu")
Formula = Callable[[Tensor], Tensor]


@dataclass(frozen=True, eq=False, kw_only=True)
class FormulaDetector(Detector):
    formula: Formula
    weights: int
    uncounted_operations: int = 0  # those that torch's counter does not see

    @property
    def parameters(self) -> int:
        return self.weights

    def differentiable_energy(self, pixels: Tensor) -> Tensor:
        return self.formula(pixels.cpu()).to(pixels.device)

    @torch.no_grad()
    def energy(self, images: Tensor | np.ndarray) -> Tensor:
        pixels = as_batch(images)
        if pixels.shape[2:] != (self.size, self.size):
            raise LesError(f"{self.name} takes only {self.size}×{self.size} images.")
        return torch.cat([self.formula(as_unit(in_unit_range(c), CPU)) for c in pixels.split(64)])


def best_of(examples: Examples, candidates: list[FormulaDetector]) -> FormulaDetector:
    """On the held-out pairs, and calibrated. Among equals the first, which is the cheapest."""
    probe = examples.pairs.probe
    best = max(candidates, key=lambda each: roc_auc(*(each.energy(side).numpy() for side in probe)))
    return examples.calibrate(best)
