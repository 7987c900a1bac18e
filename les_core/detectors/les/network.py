"""The detector's network, and the energy of its layers."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, product
from operator import mul

import numpy as np
import torch
from PIL.Image import Image
from torch import Tensor, nn
from torch.nn import functional

from les_core.base.device import as_unit, best_device
from les_core.base.errors import LesError
from les_core.detectors.batches import as_batch, in_unit_range
from les_core.detectors.les.recipe import Recipe
from les_core.detectors.les.trace import Layers

# A chunk this small keeps its activations in the processor's cache.
CPU_VALUES_PER_CHUNK = 48 * 32 * 32 * 32
GPU_CHUNK_FACTOR = 32
TILE = 256
MAP_CELL = 4  # the fewest pixels a side that one value of a map stands for
WINDOW = 64
WINDOW_POWER = 3

Cut = Callable[[slice, slice], Tensor]
"""Gives these rows and columns of equally sized images, so that no whole image is copied."""


def energy(output: Tensor) -> Tensor:
    """The mean magnitude of a convolution's output: one number an image."""
    return output.abs().mean((1, 2, 3))


def window_geometry(recipe: Recipe) -> tuple[int, int, int]:
    """A window's side, its step, and how far it may hang over the edge, in outputs."""
    side = max(4, WINDOW // recipe.stride)
    return side, side // 4, side // 2


def windowed_energy(maps: Tensor, recipe: Recipe) -> Tensor:
    """The power mean of the energies of overlapping windows of N×1×H×W maps.

    An even attack gets its plain energy. One loud window among n counts n^(−1/3) of its own, so
    it is heard, while a large picture does not ring merely because it has many windows.
    """
    windows = functional.avg_pool2d(maps, *window_geometry(recipe), count_include_pad=False)
    return windows.pow(WINDOW_POWER).mean((1, 2, 3)).pow(1 / WINDOW_POWER)


def activations(recipe: Recipe) -> list[nn.Module]:
    """What follows each layer. It may overwrite its input."""
    first = nn.Hardtanh(inplace=True) if recipe.saturate else nn.ReLU(inplace=True)
    return [first, *(nn.ReLU(inplace=True) for _ in recipe.layers[1:])]


class EnergyNetwork:
    """Plain convolutions with activations between them. Whitening and batch norm are folded in."""

    @torch.inference_mode(False)  # Tensors made in that mode could never carry a gradient.
    def __init__(self, layers: Layers, recipe: Recipe) -> None:
        self.device = best_device()
        self.recipe = recipe
        self.activations = activations(recipe)
        self.geometry = [(layer.stride, recipe.border(layer)) for layer in recipe.layers]
        self.layers = [
            (as_unit(torch.tensor(kernel), self.device), torch.tensor(bias, device=self.device))
            for kernel, bias in layers
        ]

    def outputs(self, pixels: Tensor) -> Iterator[Tensor]:
        """Each layer's output, which its activation then overwrites: use it before the next."""
        for depth, (kernel, bias) in enumerate(self.layers):
            inputs = self.activations[depth - 1](pixels) if depth else pixels
            pixels = functional.conv2d(inputs, kernel, bias, *self.geometry[depth])
            yield pixels

    def last_output(self, pixels: Tensor) -> Tensor:
        return deque(self.outputs(pixels), 1)[0]

    @torch.no_grad()
    def maps(self, image: np.ndarray) -> list[np.ndarray]:
        """Where in one image each layer finds its energy."""
        pixels = as_unit(self._checked(image[None]), self.device)
        return [output[0].abs().mean(0).cpu().numpy() for output in self.outputs(pixels)]

    def last_energy(self, pixels: Tensor) -> Tensor:
        """The energy that decides, with gradients if the pixels ask for them."""
        return self._deciding(self.last_output(pixels))

    def layer_energies(self, pixels: Tensor) -> Tensor:
        last = len(self.layers) - 1
        outputs = enumerate(self.outputs(pixels))
        return torch.stack([(self._deciding if n == last else energy)(z) for n, z in outputs], 1)

    @torch.no_grad()
    def score(self, images: Tensor | np.ndarray, *, every_layer: bool = False) -> Tensor:
        """N energies on the CPU, or N×layers."""
        images = self._checked(images)
        measure = self.layer_energies if every_layer else self.last_energy
        energies = torch.empty((len(images), len(self.layers)) if every_layer else len(images))
        height, width = images.shape[2:]
        size = self.chunk_size(height, width)
        _keep_freed_memory()
        for start in range(0, len(images), size):
            chunk = in_unit_range(images[start : start + size])
            if every_layer or height * width <= TILE**2:
                energies[start : start + size] = measure(as_unit(chunk, self.device))
            else:
                energies[start : start + size] = self.scan(_cutting(chunk), height, width)[0]
        return energies

    @torch.no_grad()
    def scan(self, cut: Cut, height: int, width: int) -> tuple[Tensor, Tensor]:
        """N energies and N×h×w maps, tile by tile. The energies equal those of a single pass."""
        self._check_size(height, width)
        _keep_freed_memory()
        windowed = self.recipe.any_picture
        pooling = 1 if windowed else max(1, MAP_CELL // self.recipe.stride)
        cell = pooling * self.recipe.stride
        maps = sums = torch.empty(0)
        count = bottom = right = 0
        for (top, down, own_rows), (left, across, own_columns) in product(
            self._tiles(height), self._tiles(width)
        ):
            output = self.last_output(as_unit(cut(down, across), self.device))
            piece = output[:, :, own_rows, own_columns].abs_().mean(1, keepdim=True).cpu()
            if not count:
                # Made once: small pieces kept between the tiles' large blocks would pin gigabytes.
                maps = torch.empty(len(piece), 1, height // cell + 1, width // cell + 1)
                sums = torch.zeros(len(piece), dtype=torch.float64)
            sums += piece.sum((1, 2, 3))
            count += piece[0].numel()
            piece = functional.avg_pool2d(piece, pooling, ceil_mode=True)
            bottom, right = top // cell + piece.shape[2], left // cell + piece.shape[3]
            maps[:, :, top // cell : bottom, left // cell : right] = piece
        maps = maps[:, :, :bottom, :right]
        energies = windowed_energy(maps, self.recipe) if windowed else (sums / count).float()
        return energies, maps[:, 0]

    def chunk_size(self, height: int, width: int) -> int:
        strides = accumulate((stride for stride, _ in self.geometry), mul)
        sizes = zip(self.layers, strides, strict=False)
        values = max(len(bias) * height * width // stride**2 for (_, bias), stride in sizes) or 1
        factor = 1 if self.device.type == "cpu" else GPU_CHUNK_FACTOR
        return max(1, factor * CPU_VALUES_PER_CHUNK // values)

    def _deciding(self, output: Tensor) -> Tensor:
        if self.recipe.any_picture:
            return windowed_energy(output.abs().mean(1, keepdim=True), self.recipe)
        return energy(output)

    def _tiles(self, length: int) -> list[tuple[int, slice, slice]]:
        """Along one side: where each tile starts, the pixels that it reads, and its own outputs."""
        stride, reach = self.recipe.stride, self.recipe.reach
        # Padding spoils the outputs near a cut, so a padded network reads from further back.
        lead = -(-reach // stride) * stride if self.recipe.padding else 0
        tiles = []
        for start in range(0, max(1, length - reach), TILE):
            first, stop = max(0, start - lead), min(length, start + TILE + reach)
            end = None if stop == length else (start + TILE - first) // stride
            tiles.append((start, slice(first, stop), slice((start - first) // stride, end)))
        return tiles

    def _checked(self, images: Tensor | np.ndarray) -> Tensor:
        images = as_batch(images)
        self._check_size(*images.shape[2:])
        return images

    def _check_size(self, *sides: int) -> None:
        if min(sides) < self.recipe.smallest_image:
            raise LesError(f"Images must be at least {self.recipe.smallest_image} pixels a side.")


def _cutting(images: Tensor) -> Cut:
    return lambda rows, columns: images[:, :, rows, columns]


def cutting_pictures(images: Sequence[Image]) -> Cut:
    def cut(rows: slice, columns: slice) -> Tensor:
        box = (columns.start, rows.start, columns.stop, rows.stop)
        pieces = [image if box == (0, 0, *image.size) else image.crop(box) for image in images]
        return torch.from_numpy(np.stack([np.asarray(piece) for piece in pieces])).movedim(3, 1)

    return cut


def _keep_freed_memory() -> None:
    # glibc hands freed memory back, to fault it in again for every chunk, unless it has seen
    # a block larger than a chunk's needs come and go. This untouched one triples the speed.
    torch.empty(5 * CPU_VALUES_PER_CHUNK)
