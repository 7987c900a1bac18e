"""A trained, calibrated detector, and its file. Torch is imported only to score images."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from PIL.Image import Image
from pydantic import Field, PositiveFloat

from les_core.data.decode import to_pixels
from les_core.data.pictures import as_image
from les_core.data.public import PUBLIC_SETS
from les_core.detector.calibration import Calibration, side_of
from les_core.detector.recipe import Recipe, recipe_to_version_2
from les_core.detector.trace import Layers, Trace, layer_arrays, layers_from_arrays
from les_core.detector.verdict import SMALLEST_SIDE, TOO_SMALL, Scan, Verdict
from les_core.errors import LesError
from les_core.evaluation.metrics import DEFAULT_K, is_flagged, roc_auc
from les_core.storage import Header, Value, fingerprint, pack_arrays, read_arrays, write_atomically

if TYPE_CHECKING:
    from torch import Tensor

    from les_core.detector.network import EnergyNetwork

CHANCE_AUC = 0.6
MODEL_SIZES = (32, 64, 224)
FAR = 1.5  # a threshold is trusted up to this factor beyond the sizes that it was taken at


class Provenance(Value):
    data: str
    substitute: str
    pairs: int
    versions: dict[str, str]


def _to_version_2(content: dict[str, Any]) -> dict[str, Any]:
    size = content["size"]
    return recipe_to_version_2(content) | {"sides": [size], "span": [size, size]}


class DetectorHeader(Header):
    FORMAT = "detector"
    UPGRADES = (_to_version_2,)
    MAX_BYTES = 64_000_000

    recipe: Recipe
    provenance: Provenance
    calibrated_on: str
    size: int = Field(ge=1, le=1024)  # of the models that it is attacked and evaluated through
    sides: tuple[PositiveFloat, ...] = Field(min_length=1)  # one for each row of the calibration
    span: tuple[PositiveFloat, PositiveFloat] | None  # of its clean images; None: every size


@dataclass(frozen=True, eq=False)
class Detector:
    name: str
    header: DetectorHeader
    layers: Layers
    traces: tuple[Trace, ...]
    by_size: Calibration

    @property
    def calibration(self) -> np.ndarray:
        """The energies of natural images of its own size."""
        return self.by_size.at(self.size)

    @property
    def recipe(self) -> Recipe:
        return self.header.recipe

    @property
    def size(self) -> int:
        return self.header.size

    @property
    def home_data(self) -> str:
        """The public data set that it was last calibrated on, or else what it was trained on."""
        calibrated_on = self.header.calibrated_on
        return calibrated_on if calibrated_on in PUBLIC_SETS else self.header.provenance.data

    @property
    def parameters(self) -> int:
        return sum(kernel.size + bias.size for kernel, bias in self.layers)

    @property
    def fingerprint(self) -> str:
        return fingerprint(array for layer in self.layers for array in layer)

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
                ("strides", "stride"),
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
                f"{len(self.calibration):,} images of {self.header.calibrated_on}, "
                f"{self.calibrated_sizes}"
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

    def threshold(self, k: float = DEFAULT_K, size: tuple[int, int] | None = None) -> float:
        """For images of this width and height, or of its own size."""
        return self.by_size.threshold(side_of(*size) if size else self.size, k)

    def flags(self, images: "Tensor | np.ndarray", k: float = DEFAULT_K) -> "Tensor":
        """Which images lie above the threshold. It raises where a verdict would carry a doubt."""
        energies, (height, width) = self.energy(images), images.shape[2:]
        self._check_judgeable(width, height)
        if doubt := self.size_note(width, height):
            raise LesError(doubt)
        flagged: Tensor = is_flagged(energies.double(), self.threshold(k, (width, height)))
        return flagged

    def judge(self, image: Any, k: float = DEFAULT_K) -> Verdict:
        """The verdict on a path, a PIL image, an array or a tensor, taken as it is."""
        return self.verdict(self.scan([as_image(image)])[0], k)

    def scan(self, images: Sequence[Image]) -> list[Scan]:
        """Of equally sized RGB images."""
        from les_core.detector.network import cutting_pictures

        width, height = images[0].size
        self._check_judgeable(width, height)
        energies, maps = self.network.scan(cutting_pictures(images), height, width)
        return [
            Scan(width, height, energy, values, self.recipe.unmapped_border)
            for energy, values in zip(energies.tolist(), maps.numpy(), strict=True)
        ]

    def verdict(self, scan: Scan, k: float = DEFAULT_K, note: str = "") -> Verdict:
        size = (scan.width, scan.height)
        notes = " ".join(filter(None, (self.warning, self.size_note(*size), note)))
        return Verdict(self.name, scan, self.threshold(k, size), notes)

    def size_note(self, width: int, height: int) -> str:
        span = self.header.span
        if span is None or span[0] / FAR <= side_of(width, height) <= span[1] * FAR:
            return ""
        return (
            f"Unreliable: the threshold of {self.name} holds for {self.calibrated_sizes}, not "
            f"{width}×{height}. Use general, or recalibrate at that size."
        )

    def at_size(self, size: int) -> Self:
        """The same detector, to be attacked and evaluated through models of another size."""
        return self if size == self.size else replace(self, header=self.header.changed(size=size))

    def recalibrated(self, images: "Tensor | np.ndarray", source: str = "own images") -> Self:
        """The same network with a threshold from these clean images, valid near their size."""
        energies = self.energy(images).numpy()
        if self.recipe.calibration_changes:
            copies = [
                self.recipe.calibration_copy(as_image(image), turn)
                for turn, image in enumerate(images)
            ]
            energies = self.energy(np.stack([to_pixels(copy) for copy in copies])).numpy()
        return self.with_clean(np.full(len(images), side_of(*images.shape[2:])), energies, source)

    def with_clean(self, sides: np.ndarray, energies: np.ndarray, source: str) -> Self:
        """The same network with a threshold from the energies of clean images of these sizes."""
        by_size = self.by_size.moved_to(sides, energies, source)
        header = self.header.changed(
            calibrated_on=source,
            size=min(MODEL_SIZES, key=lambda size: abs(math.log(size / np.median(sides)))),
            sides=by_size.sides,
            span=(sides.min(), sides.max()),
        )
        return replace(self, header=header, by_size=by_size)

    @property
    def calibrated_sizes(self) -> str:
        if self.header.span is None:
            return "every size"
        return " to ".join(dict.fromkeys(f"{side:.0f}×{side:.0f}" for side in self.header.span))

    def _check_judgeable(self, width: int, height: int) -> None:
        if min(width, height) < SMALLEST_SIDE:
            raise LesError(f"An image of {width}×{height} is {TOO_SMALL}")

    def to_bytes(self) -> bytes:
        arrays = {"calibration": self.by_size.energies} | layer_arrays(self.layers)
        for number, trace in enumerate(self.traces, 1):
            arrays |= trace.arrays(f"stage{number}.")
        return pack_arrays(self.header, arrays)

    def save(self, path: str | Path) -> None:
        write_atomically(Path(path), self.to_bytes())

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
        return cls(path.stem, header, layers, traces, Calibration(header.sides, calibration))
