"""A user's own module as a classifier, taken as it comes."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from les_core.base.device import as_unit, plain_torch
from les_core.base.errors import LesError
from les_core.classifiers.classifier import Classifier

HALF_TYPES = (torch.float16, torch.bfloat16)


class _GivingLogits(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network
        self.kind = next((w.dtype for w in network.parameters()), torch.float32)
        self.gives_probabilities = False

    def forward(self, images: Tensor) -> Any:
        is_half = self.kind in HALF_TYPES
        with torch.autocast(images.device.type, self.kind if is_half else None, enabled=is_half):
            # Many models call view(), which fails on the layout that ours are given.
            output = self.network(images.contiguous().to(self.kind))
        if not isinstance(output := getattr(output, "logits", output), Tensor):
            return output
        # Attacks that work on margins would otherwise find hardly any slope.
        return output.float().clamp(1e-38).log() if self.gives_probabilities else output.float()


@plain_torch()
def wrapped_classifier(network: Any, images: np.ndarray) -> Classifier:
    """A copy of the module, after a trial on the first images."""
    if not isinstance(network, nn.Module):
        raise LesError(f"give an nn.Module or a name, not a {type(network).__name__}.")
    name, size = type(network).__name__, images.shape[2]
    trial = Classifier(name, _GivingLogits(network), (), size)
    with torch.no_grad():
        logits = trial.network(pixels := as_unit(torch.tensor(images[:8]), trial.device))
    shape = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
    if not (isinstance(shape, tuple) and shape[:-1] == (len(pixels),) and shape[-1] > 1):
        raise LesError(
            f"for images of shape {tuple(pixels.shape)} it gave {shape}. It must give a "
            "tensor of N×classes logits, with at least two classes."
        )
    if not logits.isfinite().all():
        raise LesError("its logits hold NaN or infinity. It is given images in [0, 1].")
    wrapper: Any = trial.network
    wrapper.gives_probabilities = bool(logits.min() >= 0 and (logits.sum(1) - 1).abs().max() < 0.02)
    classes = [str(number) for number in range(logits.shape[1])]
    model = Classifier(name, wrapper, classes, size, fingerprint=trial.fingerprint)
    model.input_shape = (3, *images.shape[2:])
    return model
