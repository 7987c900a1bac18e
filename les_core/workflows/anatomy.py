"""One image's way through an LES detector: every layer's output, and the step to its energy."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch

from les_core.base.device import as_unit
from les_core.detectors.les.architecture import window_geometry
from les_core.detectors.les.detector import LesDetector


@dataclass(frozen=True, eq=False)
class Anatomy:
    pixels: np.ndarray
    magnitudes: list[np.ndarray]  # |Z| of each layer, channels × H × W
    windows: np.ndarray | None  # the last map's average in each, if the detector has windows
    energy: float

    @classmethod
    def of(cls, detector: LesDetector, pixels: np.ndarray) -> Self:
        network, windows = detector.network, None
        outputs = network.outputs(as_unit(torch.tensor(pixels[None]), network.device))
        magnitudes = [output.abs() for output in outputs]
        heard = network.do.energy_map(magnitudes[-1])
        energy = heard.mean()
        if detector.recipe.any_picture:
            means = network.do.window_means(heard, *window_geometry(detector.recipe))
            windows, energy = means[0, 0].cpu().numpy(), network.windowed_energy(heard)
        return cls(pixels, [each[0].cpu().numpy() for each in magnitudes], windows, float(energy))

    @cached_property
    def averages(self) -> np.ndarray:
        """Of each layer, over its channels and places."""
        return np.array([each.mean() for each in self.magnitudes])

    def map(self, layer: int, channel: int | None = None) -> np.ndarray:
        """Of one channel, or the mean of all."""
        channels = self.magnitudes[layer]
        return np.asarray(channels.mean(0) if channel is None else channels[channel])
