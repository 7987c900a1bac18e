"""The one definition of the network and its energies. Torch runs it, and ONNX graphs record it."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from les_core.detectors.les.recipe import Recipe

WINDOW = 64
WINDOW_POWER = 3


class Operations[Values](Protocol):
    def convolve(
        self, values: Values, kernel: Any, bias: Any, stride: int, border: int
    ) -> Values: ...

    def activate(self, values: Values, clipped: bool) -> Values:
        """ReLU, or a clip to ±1. It may overwrite its input."""

    def energy(self, values: Values) -> Values:
        """The mean magnitude of each image's values."""

    def energy_map(self, values: Values) -> Values:
        """The mean magnitude over the channels: N×1×H×W."""

    def window_means(self, maps: Values, side: int, step: int, overhang: int) -> Values: ...

    def power(self, values: Values, exponent: float) -> Values: ...

    def side_by_side(self, columns: list[Values]) -> Values: ...


def is_clipped(recipe: Recipe, depth: int) -> bool:
    return recipe.saturate and depth == 0


def window_geometry(recipe: Recipe) -> tuple[int, int, int]:
    """A window's side, its step, and how far it may hang over the edge, in outputs."""
    side = max(4, WINDOW // recipe.stride)
    return side, side // 4, side // 2


@dataclass
class Architecture[Values]:
    """Plain convolutions with activations between them. Whitening and batch norm are folded in."""

    layers: Sequence[tuple[Any, Any]]
    recipe: Recipe
    do: Operations[Values]

    def outputs(self, values: Values) -> Iterator[Values]:
        """Each layer's output, which its activation then overwrites: use it before the next."""
        recipe = self.recipe
        for depth, (weights, stage) in enumerate(zip(self.layers, recipe.layers, strict=False)):
            inputs = self.do.activate(values, is_clipped(recipe, depth - 1)) if depth else values
            values = self.do.convolve(inputs, *weights, stage.stride, recipe.border(stage))
            yield values

    def last_output(self, pixels: Values) -> Values:
        return deque(self.outputs(pixels), 1)[0]

    def last_map(self, pixels: Values) -> Values:
        return self.do.energy_map(self.last_output(pixels))

    def last_energy(self, pixels: Values) -> Values:
        """The energy that decides."""
        return self._deciding(self.last_output(pixels))

    def layer_energies(self, pixels: Values) -> Values:
        last, outputs = len(self.layers) - 1, enumerate(self.outputs(pixels))
        return self.do.side_by_side(
            [self._deciding(z) if depth == last else self.do.energy(z) for depth, z in outputs]
        )

    def windowed_energy(self, maps: Values) -> Values:
        """The power mean of the energies of overlapping windows of N×1×H×W maps.

        An even attack gets its plain energy. One loud window among n counts n^(−1/3) of its own,
        so it is heard, while a large picture does not ring merely because it has many windows.
        """
        do, windows = self.do, self.do.window_means(maps, *window_geometry(self.recipe))
        return do.power(do.energy(do.power(windows, WINDOW_POWER)), 1 / WINDOW_POWER)

    def _deciding(self, output: Values) -> Values:
        if self.recipe.any_picture:
            return self.windowed_energy(self.do.energy_map(output))
        return self.do.energy(output)
