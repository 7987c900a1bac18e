"""The detector's network in torch: for training, for gradients and for a GPU."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from les_core.base.device import as_unit, best_device, plain_torch
from les_core.detectors.batches import as_tensor
from les_core.detectors.les.architecture import Architecture, is_clipped
from les_core.detectors.les.recipe import Recipe
from les_core.detectors.les.scoring import Computation, Scorer
from les_core.detectors.les.trace import Layers

GPU_CHUNK_FACTOR = 256


def energy(output: Tensor) -> Tensor:
    """The mean magnitude of a convolution's output: one number an image."""
    return output.abs().mean((1, 2, 3))


def activations(recipe: Recipe) -> list[nn.Module]:
    """What follows each layer. It may overwrite its input."""
    return [_ACTIVATIONS[is_clipped(recipe, depth)] for depth in range(len(recipe.layers))]


_ACTIVATIONS = {True: nn.Hardtanh(inplace=True), False: nn.ReLU(inplace=True)}


def convolve(values: Tensor, kernel: Tensor, bias: Tensor, stride: int, border: int) -> Tensor:
    if kernel.shape[-1] == 1:
        # With a stride, torch's gradient for such a kernel writes past its buffer on a CPU.
        values, stride = values[..., ::stride, ::stride], 1
    return functional.conv2d(values, kernel, bias, stride, border)


class _TorchOperations:
    convolve = staticmethod(convolve)

    def activate(self, values: Tensor, clipped: bool) -> Tensor:
        return _ACTIVATIONS[clipped](values)  # type: ignore[no-any-return]

    def energy(self, values: Tensor) -> Tensor:
        return energy(values)

    def energy_map(self, values: Tensor) -> Tensor:
        return values.abs().mean(1, keepdim=True)

    def window_means(self, maps: Tensor, side: int, step: int, overhang: int) -> Tensor:
        return functional.avg_pool2d(maps, side, step, overhang, count_include_pad=False)

    def power(self, values: Tensor, exponent: float) -> Tensor:
        return values.pow(exponent)

    def side_by_side(self, columns: list[Tensor]) -> Tensor:
        return torch.stack(columns, 1)


class EnergyNetwork(Architecture[Tensor]):
    @torch.inference_mode(False)  # Tensors made in that mode could never carry a gradient.
    def __init__(self, layers: Layers, recipe: Recipe) -> None:
        self.device = best_device()
        self.activations = activations(recipe)
        self.chunk_factor = 1 if self.device.type == "cpu" else GPU_CHUNK_FACTOR
        weights = [
            (as_unit(torch.tensor(kernel), self.device), torch.tensor(bias, device=self.device))
            for kernel, bias in layers
        ]
        super().__init__(weights, recipe, _TorchOperations())

    @property
    def scorer(self) -> Scorer:
        return Scorer(self.recipe, self)

    @plain_torch()
    @torch.no_grad()
    def compute(self, what: Computation, values: np.ndarray) -> np.ndarray:
        result: Tensor = getattr(self, what)(as_unit(as_tensor(values), self.device))
        return result.cpu().numpy()

    @torch.no_grad()
    def maps(self, image: np.ndarray) -> list[np.ndarray]:
        """Where in one image each layer finds its energy."""
        outputs = self.outputs(as_unit(as_tensor(image[None]), self.device))
        return [self.do.energy_map(output)[0, 0].cpu().numpy() for output in outputs]
