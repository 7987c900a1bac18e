"""A trained LES detector, and its file. Judging pictures imports no torch."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from PIL.Image import Image
from pydantic import Field, PositiveFloat

from les_core.base.ranking import roc_auc
from les_core.base.storage import (
    Header,
    Value,
    fingerprint,
    pack_arrays,
    read_arrays,
)
from les_core.data.origin import Origin, origin_from_version_1
from les_core.data.public import PUBLIC_SETS
from les_core.detectors.batches import as_tensor
from les_core.detectors.calibration import Calibration
from les_core.detectors.detector import Detector
from les_core.detectors.les.recipe import Recipe, recipe_to_version_2
from les_core.detectors.les.scoring import Scorer, cutting_pictures
from les_core.detectors.les.trace import Layers, Trace, layer_arrays, layers_from_arrays
from les_core.detectors.verdict import Scan

if TYPE_CHECKING:
    from torch import Tensor

    from les_core.detectors.les.network import EnergyNetwork

CHANCE_AUC = 0.6


class Provenance(Value):
    data: Origin
    substitute: str
    pairs: int
    versions: dict[str, str]


def _to_version_2(content: dict[str, Any]) -> dict[str, Any]:
    size = content["size"]
    provenance = content["provenance"]
    return recipe_to_version_2(content) | {
        "provenance": provenance | {"data": origin_from_version_1(provenance["data"])},
        "calibrated_on": origin_from_version_1(content["calibrated_on"]),
        "sides": [size],
        "span": [size, size],
    }


class DetectorHeader(Header):
    FORMAT = "detector"
    UPGRADES = (_to_version_2,)
    MAX_BYTES = 64_000_000

    recipe: Recipe
    provenance: Provenance
    calibrated_on: Origin
    size: int = Field(ge=1, le=1024)
    sides: tuple[PositiveFloat, ...] = Field(min_length=1)  # one for each row of the calibration
    span: tuple[PositiveFloat, PositiveFloat] | None  # of its clean images; None: every size


@dataclass(frozen=True, eq=False, kw_only=True)
class LesDetector(Detector):
    recipe: Recipe
    provenance: Provenance
    layers: Layers
    traces: tuple[Trace, ...]

    @property
    def home_data(self) -> str | None:
        """The public data set that it was last calibrated on, or else what it was trained on."""
        calibrated_on = self.by_size.origin.data_name
        return calibrated_on if calibrated_on in PUBLIC_SETS else self.provenance.data.data_name

    @property
    def parameters(self) -> int:
        return sum(kernel.size + bias.size for kernel, bias in self.layers)

    @property
    def fingerprint(self) -> str:
        return fingerprint(array for layer in self.layers for array in layer)

    @property
    def energy_key(self) -> str:
        recipe = self.recipe
        wiring = (recipe.padding, recipe.saturate, recipe.any_picture, recipe.shapes)
        return f"{self.fingerprint} {wiring} {[layer.stride for layer in recipe.layers]}"

    @property
    def suits_any_size(self) -> bool:
        return self.recipe.any_picture

    def count_operations(self) -> int:
        side, total = self.size, 0
        for stage, (kernel, _) in zip(self.recipe.layers, self.layers, strict=True):
            side = (side + 2 * self.recipe.border(stage) - stage.kernel) // stage.stride + 1
            total += side**2 * kernel.size
        return total

    @cached_property
    def held_out_auc(self) -> float:
        """ROC-AUC on pairs of the training attack that no step trained on."""
        return roc_auc(*self.traces[-1].energies[-1])

    @property
    def at_chance(self) -> bool:
        return self.held_out_auc < CHANCE_AUC

    @property
    def calibration_note(self) -> str:
        changes = ", ".join(change.title for change in self.recipe.calibration_changes)
        return changes and (
            f"Its threshold is taken from natural images and harmless copies ({changes}) in about "
            "equal shares. K counts both, so fewer untouched images are flagged than it suggests."
        )

    @property
    def warning(self) -> str | None:
        if not self.at_chance:
            return None
        return (
            f"This detector ended at chance (held-out ROC-AUC {self.held_out_auc:.2f}), so its "
            "verdicts mean nothing. Train with the whitened optimiser, or for more steps."
        )

    @cached_property
    def network(self) -> EnergyNetwork:
        from les_core.detectors.les.network import EnergyNetwork

        return EnergyNetwork(self.layers, self.recipe)

    @cached_property
    def scorer(self) -> Scorer:
        if os.environ.get("LES_DEVICE", "cpu") not in ("", "cpu"):
            return self.network.scorer
        from les_core.detectors.les.runtime import OnnxEngine

        return Scorer(self.recipe, OnnxEngine(self.layers, self.recipe))

    def energy(self, images: Tensor | np.ndarray) -> Tensor:
        return as_tensor(self.scorer.score(images))

    def measure(self, images: Tensor | np.ndarray, *, every_layer: bool) -> np.ndarray:
        energies = self.scorer.score(images, every_layer=every_layer)
        return energies if every_layer else energies[:, None]

    def differentiable_energy(self, pixels: Tensor) -> Tensor:
        from les_core.base.device import plain_torch

        with plain_torch():
            energies = self.network.last_energy(pixels.to(self.network.device).float())
        return energies.to(pixels.device)

    def mapped(self, images: Sequence[Image]) -> list[Scan]:
        width, height = images[0].size
        energies, maps = self.scorer.scan(cutting_pictures(images), height, width)
        return [
            Scan(width, height, energy, values, self.recipe.unmapped_border)
            for energy, values in zip(energies.tolist(), maps, strict=True)
        ]

    def calibration_copy(self, pixels: np.ndarray, image_id: int) -> np.ndarray:
        """As it is, or after one of the recipe's changes. Its content picks, never its place."""
        changes, lot = [None, *self.recipe.calibration_changes], image_id % 2**31
        change = changes[lot % len(changes)]
        return change(pixels[None], lot)[0] if change else pixels

    def to_bytes(self) -> bytes:
        header = DetectorHeader(
            recipe=self.recipe,
            provenance=self.provenance,
            calibrated_on=self.by_size.origin,
            size=self.size,
            sides=self.by_size.sides,
            span=self.by_size.span,
        )
        arrays = {"calibration": self.by_size.energies} | layer_arrays(self.layers)
        for number, trace in enumerate(self.traces, 1):
            arrays |= trace.arrays(f"stage{number}.")
        return pack_arrays(header, arrays)

    @classmethod
    def read(cls, path: str | Path) -> Self:
        path = Path(path)
        header, arrays = read_arrays(path, DetectorHeader)
        numbers = range(1, len(header.recipe.stages) + 1)
        try:
            layers, calibration = layers_from_arrays(arrays), np.atleast_2d(arrays["calibration"])
            traces = tuple(Trace.from_arrays(arrays, f"stage{number}.") for number in numbers)
        except KeyError as error:
            raise DetectorHeader.damaged(path, f"it lacks {error}") from error
        shapes = [(kernel.shape, bias.shape) for kernel, bias in layers]
        if not (
            shapes == [(shape, shape[:1]) for shape in header.recipe.shapes]
            and calibration.shape[:-1] == (len(header.sides),)
            and all(trace.energies.shape[:-1] == (trace.steps.size, 2) for trace in traces)
            and all(array.size and np.isfinite(array).all() for array in arrays.values())
        ):
            raise DetectorHeader.damaged(path, "its numbers do not fit its recipe")
        return cls(
            name=path.stem,
            size=header.size,
            by_size=Calibration(header.sides, calibration, header.calibrated_on, header.span),
            recipe=header.recipe,
            provenance=header.provenance,
            layers=layers,
            traces=traces,
        )
