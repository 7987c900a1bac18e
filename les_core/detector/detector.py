"""A trained, calibrated detector, and its file. Torch is imported only to score images."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import Field

from les_core.detector.recipe import Recipe
from les_core.detector.trace import Layers, Trace, layer_arrays, layers_from_arrays
from les_core.errors import LesError
from les_core.evaluation.metrics import DEFAULT_K, percentile_threshold, roc_auc
from les_core.storage import Header, Value, fingerprint, pack_arrays, read_arrays, write_atomically

if TYPE_CHECKING:
    from torch import Tensor

    from les_core.detector.network import EnergyNetwork

MIN_CALIBRATION_IMAGES = 20
CHANCE_AUC = 0.6


class Provenance(Value):
    data: str
    substitute: str
    pairs: int
    versions: dict[str, str]


class DetectorHeader(Header):
    FORMAT = "detector"

    recipe: Recipe
    provenance: Provenance
    calibrated_on: str
    size: int = Field(ge=1, le=1024)  # the threshold holds for size×size images only


@dataclass(frozen=True, eq=False)
class Detector:
    name: str
    header: DetectorHeader
    layers: Layers
    traces: tuple[Trace, ...]
    calibration: np.ndarray  # the energies of natural images

    @property
    def recipe(self) -> Recipe:
        return self.header.recipe

    @property
    def size(self) -> int:
        return self.header.size

    @property
    def parameters(self) -> int:
        return sum(kernel.size + bias.size for kernel, bias in self.layers)

    @property
    def fingerprint(self) -> str:
        return fingerprint(array for layer in self.layers for array in layer)

    @property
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
            f"Its threshold is taken from natural images and harmless copies ({changes}) in equal "
            "shares, so K counts both, and fewer untouched images are flagged than K suggests."
        )

    @property
    def warning(self) -> str | None:
        if not self.at_chance:
            return None
        return (
            f"This detector ended at chance (held-out ROC-AUC {self.held_out_auc:.2f}), so its "
            "verdicts mean nothing. Train with the whitened optimiser, or for more steps."
        )

    def settings(self) -> dict[str, str]:
        """How it was made, in words."""
        recipe, origin = self.recipe, self.header.provenance
        stages = {
            label: ", ".join(f"{getattr(stage, key):g}" for stage in recipe.stages)
            for label, key in (
                ("widths", "width"),
                ("λa", "target"),
                ("steps", "steps"),
                ("rates", "rate"),
            )
        }
        described = {
            "recipe": recipe.name,
            "data": origin.data,
            "substitute": origin.substitute,
            "attacks": ", ".join(attack.title for attack in recipe.attacks),
            "attack settings": ", ".join(
                f"{k} {v:g}" for k, v in recipe.attack.settings.items() if k != "eps"
            ),
            "changes": ", ".join(copy.change.title for copy in recipe.copies) or "none",
            "training pairs": f"{origin.pairs:,}",
            **stages,
            "λn": recipe.natural_target,
            **{
                key.replace("_", " "): getattr(recipe, key)
                for key in ("loss", "optimiser", "padding", "batch_norm", "batch", "seed")
            },
            "parameters": f"{self.parameters:,}",
            "calibration": (
                f"{len(self.calibration):,} images of {self.header.calibrated_on}, {self.size} "
                "pixels"
            ),
        }
        return {name: str(value) for name, value in described.items()}

    @cached_property
    def network(self) -> "EnergyNetwork":
        from les_core.detector.network import EnergyNetwork

        return EnergyNetwork(self.layers, self.recipe)

    def energy(self, images: "Tensor | np.ndarray") -> "Tensor":
        """N energies, for uint8 or [0, 1] float images of N×3×H×W."""
        return self.network.score(images)

    def layer_energies(self, images: "Tensor | np.ndarray") -> "Tensor":
        return self.network.score(images, every_layer=True)

    def threshold(self, k: float = DEFAULT_K) -> float:
        return float(percentile_threshold(self.calibration, k))

    def flags(self, images: "Tensor | np.ndarray", k: float = DEFAULT_K) -> "Tensor":
        """Which images lie above the threshold."""
        energies = self.energy(images)
        self.check_size(*images.shape[2:])
        return energies.double() > self.threshold(k)

    def check_size(self, height: int, width: int) -> None:
        if (height, width) != (self.size, self.size):
            raise LesError(
                f"The threshold of {self.name} holds for {self.size}×{self.size} images, not "
                f"{width}×{height}. Choose another detector, or recalibrate at that size."
            )

    def recalibrated(self, images: "Tensor | np.ndarray", source: str = "own images") -> Self:
        """The same network with a threshold from these clean images, valid at their size."""
        if len(images) < MIN_CALIBRATION_IMAGES:
            raise LesError(
                f"Calibration needs at least {MIN_CALIBRATION_IMAGES} distinct clean images, and "
                f"{source} gave {len(images)}. Add more; 200 or more give a steady threshold."
            )
        energies = self.energy(images).numpy()
        if images.shape[2] != images.shape[3]:
            raise LesError("Calibration images must be square. Crop them first.")
        changes = self.recipe.calibration_changes
        for turn, change in enumerate(changes, 1):
            rows = slice(turn, None, len(changes) + 1)
            pixels = np.asarray(images[rows])
            if pixels.dtype != np.uint8:
                pixels = (pixels * 255).round().astype(np.uint8)
            energies[rows] = self.energy(change(pixels)).numpy()
        header = self.header.changed(calibrated_on=source, size=images.shape[2])
        return replace(self, header=header, calibration=energies)

    def to_bytes(self) -> bytes:
        arrays = {"calibration": self.calibration} | layer_arrays(self.layers)
        for number, trace in enumerate(self.traces, 1):
            arrays |= trace.arrays(f"stage{number}.")
        return pack_arrays(self.header, arrays)

    def save(self, path: str | Path) -> None:
        write_atomically(Path(path), self.to_bytes())

    @classmethod
    def read(cls, path: Path) -> Self:
        header, arrays = read_arrays(path, DetectorHeader)
        numbers = range(1, len(header.recipe.stages) + 1)
        try:
            layers, calibration = layers_from_arrays(arrays), arrays["calibration"]
            traces = tuple(Trace.from_arrays(arrays, f"stage{number}.") for number in numbers)
        except KeyError as error:
            raise DetectorHeader.damaged(path, f"it lacks {error}") from error
        shapes = [(kernel.shape, bias.shape) for kernel, bias in layers]
        if not (
            shapes == [(shape, shape[:1]) for shape in header.recipe.shapes]
            and all(trace.energies.shape[:-1] == (trace.steps.size, 2) for trace in traces)
            and all(array.size and np.isfinite(array).all() for array in arrays.values())
        ):
            raise DetectorHeader.damaged(path, "its numbers do not fit its recipe")
        return cls(path.stem, header, layers, traces, calibration)
