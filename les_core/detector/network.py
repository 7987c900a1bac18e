"""The detector's network, and the energy of its layers."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from les_core.detector.recipe import Recipe
from les_core.detector.trace import Layers
from les_core.device import as_unit, best_device
from les_core.errors import LesError

# A chunk this small keeps its activations in the processor's cache.
CPU_VALUES_PER_CHUNK = 48 * 32 * 32 * 32
GPU_CHUNK_FACTOR = 32


def energy(output: Tensor) -> Tensor:
    """The mean magnitude of a convolution's output: one number an image."""
    return output.abs().mean((1, 2, 3))


class EnergyNetwork:
    """Plain 3×3 convolutions with ReLU between them. Whitening and batch norm are folded in."""

    def __init__(self, layers: Layers, recipe: Recipe) -> None:
        self.device = best_device()
        self.recipe = recipe
        self.layers = [
            (as_unit(torch.tensor(kernel), self.device), torch.tensor(bias, device=self.device))
            for kernel, bias in layers
        ]

    def outputs(self, pixels: Tensor) -> Iterator[Tensor]:
        """Each layer's output before ReLU, which then overwrites it: use it before the next."""
        for depth, (kernel, bias) in enumerate(self.layers):
            inputs = pixels.relu_() if depth else pixels
            pixels = functional.conv2d(inputs, kernel, bias, padding=int(self.recipe.padding))
            yield pixels

    @torch.no_grad()
    def maps(self, image: np.ndarray) -> list[np.ndarray]:
        """Where in one image each layer finds its energy."""
        pixels = as_unit(self._checked(image[None]), self.device)
        return [output[0].abs().mean(0).cpu().numpy() for output in self.outputs(pixels)]

    def last_energy(self, pixels: Tensor) -> Tensor:
        """The energy that decides, with gradients if the pixels ask for them."""
        *_, output = self.outputs(pixels)
        return energy(output)

    def layer_energies(self, pixels: Tensor) -> Tensor:
        return torch.stack([energy(z) for z in self.outputs(pixels)], 1)

    @torch.no_grad()
    def score(self, images: Tensor | np.ndarray, *, every_layer: bool = False) -> Tensor:
        """N energies on the CPU, or N×layers."""
        images = self._checked(images)
        measure = self.layer_energies if every_layer else self.last_energy
        energies = torch.empty((len(images), len(self.layers)) if every_layer else len(images))
        size = self.chunk_size(images)
        # glibc hands freed memory back, to fault it in again for every chunk, unless it has seen
        # a block larger than a chunk's needs come and go. This untouched one triples the speed.
        torch.empty(2 * CPU_VALUES_PER_CHUNK)
        for start in range(0, len(images), size):
            chunk = images[start : start + size]
            if chunk.is_floating_point():
                low, high = chunk.aminmax()
                if not (low >= 0 and high <= 1):
                    raise LesError(
                        "Float images must lie in [0, 1], without NaN. "
                        "Divide by 255, undo any normalisation, or pass uint8."
                    )
            energies[start : start + size] = measure(as_unit(chunk, self.device))
        return energies

    def chunk_size(self, images: Tensor) -> int:
        values = max(len(bias) for _, bias in self.layers) * images.shape[2] * images.shape[3]
        factor = 1 if self.device.type == "cpu" else GPU_CHUNK_FACTOR
        return max(1, factor * CPU_VALUES_PER_CHUNK // values)

    def _checked(self, images: Tensor | np.ndarray) -> Tensor:
        if isinstance(images, np.ndarray):
            images = torch.from_numpy(np.require(images, requirements=["C", "W"]))
        if not isinstance(images, Tensor) or images.ndim != 4 or images.shape[1] != 3:
            found = tuple(images.shape) if isinstance(images, Tensor) else type(images).__name__
            raise LesError(f"Images must be an N×3×H×W tensor, not {found}.")
        if not (images.dtype == torch.uint8 or images.is_floating_point()):
            raise LesError(f"Images must be uint8, or floats in [0, 1], not {images.dtype}.")
        if min(images.shape[2:]) < self.recipe.smallest_image:
            raise LesError(f"Images must be at least {self.recipe.smallest_image} pixels a side.")
        return images
