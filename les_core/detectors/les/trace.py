"""The record of a stage: the network after it, and snapshots to watch or replay it by."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

Layers = tuple[tuple[np.ndarray, np.ndarray], ...]  # each convolution's kernel and bias


@dataclass(frozen=True)
class Trace:
    steps: np.ndarray  # the step of each snapshot
    losses: np.ndarray  # the held-out pairs' mean loss at each
    energies: np.ndarray  # snapshots × (natural, attacked) × held-out pairs

    def arrays(self, prefix: str = "") -> dict[str, np.ndarray]:
        return {prefix + field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], prefix: str = "") -> Self:
        return cls(*(arrays[prefix + field.name] for field in fields(cls)))


@dataclass(frozen=True)
class TrainedStage:
    layers: Layers
    trace: Trace


def layer_arrays(layers: Layers) -> dict[str, np.ndarray]:
    return {
        f"layer{number}.{name}": array
        for number, layer in enumerate(layers, 1)
        for name, array in zip(("kernel", "bias"), layer, strict=True)
    }


def layers_from_arrays(arrays: Mapping[str, np.ndarray]) -> Layers:
    numbers = itertools.takewhile(lambda n: f"layer{n}.kernel" in arrays, itertools.count(1))
    return tuple((arrays[f"layer{n}.kernel"], arrays[f"layer{n}.bias"]) for n in numbers)
