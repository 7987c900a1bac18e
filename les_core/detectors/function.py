"""A user's own function as a detector."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from les_core.attacks.adaptive import ScoreLimit
from les_core.base.device import as_unit
from les_core.base.errors import LesError, blaming
from les_core.data.arrays import as_array
from les_core.detectors.batches import as_batch, as_tensor, in_unit_range
from les_core.detectors.detector import Detector


@dataclass(frozen=True, eq=False, kw_only=True)
class FunctionDetector(Detector):
    ONLY_RANKS = True

    function: Callable[[Tensor], Any]

    @property
    def parameters(self) -> int:
        return 0

    @property
    def fingerprint(self) -> str:
        return f"function {self.name}"

    def refusal(self, width: int, height: int) -> str:
        return ""

    def limit(self, k: float, size: tuple[int, int] | None = None) -> ScoreLimit:
        return ScoreLimit(self.differentiable_energy, self.threshold(k, size))

    def differentiable_energy(self, pixels: Tensor) -> Tensor:
        scores: Tensor = self.function(pixels.cpu().contiguous())
        return scores.flatten().to(pixels.device)

    def energy(self, images: Tensor | np.ndarray) -> Tensor:
        pixels = as_unit(as_tensor(in_unit_range(as_batch(images))), torch.device("cpu"))
        with blaming("detector"):
            scores = np.asarray(as_array(self.function(pixels.contiguous())), np.float64)
            if scores.size != len(pixels) or scores.ndim > 2:
                raise LesError(
                    f"for {len(pixels)} images it gave shape {scores.shape}, not one score each."
                )
            if not np.isfinite(scores).all():
                raise LesError("it gave NaN or infinity. Every score must be a finite number.")
        return as_tensor(scores.ravel())
