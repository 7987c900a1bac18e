"""What every detector is: images in, one energy an image out. Verdicts are made here for all."""

import logging
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from PIL.Image import Image

from les_core.base.errors import LesError
from les_core.base.storage import write_atomically
from les_core.data.decode import to_pixels
from les_core.data.given import pictures_of
from les_core.data.origin import Origin
from les_core.data.pictures import as_image
from les_core.detectors.batches import as_tensor
from les_core.detectors.calibration import DEFAULT_K, UNCALIBRATED, Calibration, is_flagged, side_of
from les_core.detectors.scored import ScoredSet
from les_core.detectors.verdict import SMALLEST_SIDE, TOO_SMALL, Scan, Verdict

if TYPE_CHECKING:
    from torch import Tensor

    from les_core.attacks.adaptive import ScoreLimit
    from les_core.classifiers.classifier import Classifier

MODEL_SIZES = (32, 64, 224)
OWN_IMAGES = Origin(kind="images")


@dataclass(frozen=True, eq=False, kw_only=True)
class Detector(ABC):
    ONLY_RANKS: ClassVar[bool] = False  # whether its scores have no scale that is known

    name: str
    size: int  # of the models that it is attacked and evaluated through
    by_size: Calibration = UNCALIBRATED

    @abstractmethod
    def energy(self, images: Tensor | np.ndarray) -> Tensor:
        """N energies, for uint8 or [0, 1] float images of N×3×H×W. Higher is more suspect."""

    @property
    @abstractmethod
    def parameters(self) -> int: ...

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """Of its fitted numbers. Stored evaluations and hand-ins know it by this."""

    # What a kind of detector may offer besides.

    @property
    def energy_key(self) -> str:
        """Equal only for detectors that give equal energies."""
        return self.fingerprint

    def layer_energies(self, images: Tensor | np.ndarray) -> Tensor:
        """N×layers; the last is the energy."""
        return as_tensor(self.measure(images, every_layer=True))

    def measure(self, images: Tensor | np.ndarray, *, every_layer: bool) -> np.ndarray:
        """The same as an array, with the last column alone if that is all that is needed."""
        return self.energy(images).numpy()[:, None]

    def differentiable_energy(self, pixels: Tensor) -> Tensor:
        """As `energy`, of [0, 1] floats and with gradients. Nothing is checked or rounded."""
        raise LesError(f"{self.name} has no gradient to follow. Choose another attack.")

    def mapped(self, images: Sequence[Image]) -> list[Scan]:
        """Without a map of its own, the whole frame has the one energy."""
        energies = self.energy(np.stack([to_pixels(image) for image in images])).tolist()
        return [
            Scan(*images[0].size, energy, np.full((1, 1), energy, np.float32))
            for energy in energies
        ]

    def to_bytes(self) -> bytes:
        raise LesError(f"{self.name} is code, which no file holds. Save its evaluation instead.")

    def count_operations(self) -> int:
        """The multiply-adds for one image of its own size; 0 if they are not known."""
        return 0

    def refusal(self, width: int, height: int) -> str:
        """Why it gives a picture of this size no verdict."""
        return TOO_SMALL if min(width, height) < SMALLEST_SIDE else ""

    @property
    def reads(self) -> str:
        """The classifier that it looks into; empty if it needs only the image."""
        return ""

    def guarding(self, classifier: Classifier) -> Self:
        """One that looks into a classifier refuses any other than the one it was fitted on."""
        return self

    def limit(self, k: float, size: tuple[int, int] | None = None) -> ScoreLimit:
        """For the adaptive attack: a little under the threshold, so that any machine agrees."""
        from les_core.attacks.adaptive import ScoreLimit

        return ScoreLimit(self.differentiable_energy, 0.995 * self.threshold(k, size))

    @property
    def home_data(self) -> str | None:
        """The built-in data set whose classifiers suit it."""
        return self.by_size.origin.data_name

    @property
    def suits_any_size(self) -> bool:
        return False

    @property
    def calibration_note(self) -> str:
        """Empty unless changed copies stand in for some clean images."""
        return ""

    def calibration_copy(self, pixels: np.ndarray, image_id: int) -> np.ndarray:
        """What stands in for a clean image in a calibration."""
        return pixels

    @property
    def warning(self) -> str | None:
        """Why none of its verdicts can be trusted."""
        return None

    # The same for every kind.

    @property
    def calibration(self) -> np.ndarray:
        """The energies of natural images of its own size."""
        return self.by_size.at(self.size)

    def save(self, path: str | Path) -> None:
        write_atomically(Path(path), self.to_bytes())

    def __getstate__(self) -> dict[str, Any]:
        """Sessions and networks are made again on first use."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def threshold(self, k: float = DEFAULT_K, size: tuple[int, int] | None = None) -> float:
        """For images of this width and height, or of its own size."""
        return self.by_size.threshold(side_of(*size) if size else self.size, k, self.ONLY_RANKS)

    def flags(self, images: Tensor | np.ndarray, k: float = DEFAULT_K) -> Tensor:
        """Which images lie above the threshold. It raises where a verdict would carry a doubt."""
        energies, (height, width) = self.energy(images), images.shape[2:]
        self._check_judgeable(width, height)
        if doubt := self.size_note(width, height):
            raise LesError(doubt)
        flagged: Tensor = is_flagged(energies.double(), self.threshold(k, (width, height)))
        return flagged

    def judge(self, image: Any, k: float = DEFAULT_K) -> Verdict:
        """The verdict on a path, a file, bytes, a PIL image, an array or a tensor, as it is."""
        return self.verdict(self.scan([as_image(image)])[0], k)

    def scan(self, images: Sequence[Image]) -> list[Scan]:
        """Of equally sized RGB images."""
        self._check_judgeable(*images[0].size)
        return self.mapped(images)

    def verdict(self, scan: Scan, k: float = DEFAULT_K, note: str = "") -> Verdict:
        size = (scan.width, scan.height)
        notes = " ".join(filter(None, (self.warning, self.size_note(*size), note)))
        return Verdict(self.name, scan, self.threshold(k, size), notes)

    def size_note(self, width: int, height: int) -> str:
        if self.by_size.covers(side_of(width, height)):
            return ""
        return (
            f"Unreliable: the threshold of {self.name} holds for {self.by_size.sizes_in_words}, "
            f"not {width}×{height}. Use general, or recalibrate at that size."
        )

    def at_size(self, size: int) -> Self:
        """The same detector, to be attacked and evaluated through models of another size."""
        return self if size == self.size else replace(self, size=size)

    def recalibrated(self, images: Any, origin: Origin = OWN_IMAGES) -> Self:
        """The same network with a threshold from these clean images, valid near their size."""
        sample = ScoredSet(self, is_for_threshold=True).add(pictures_of(images))
        for refused in sample.refused:
            logging.getLogger(__name__).warning("Skipped %s", refused)
        return sample.calibrated(origin)

    def with_clean(self, sides: np.ndarray, energies: np.ndarray, origin: Origin) -> Self:
        """The same detector with a threshold from the energies of clean images of these sizes."""
        by_size = self.by_size.moved_to(sides, energies, origin)
        size = min(MODEL_SIZES, key=lambda size: abs(math.log(size / np.median(sides))))
        return replace(self, size=size, by_size=by_size)

    def _check_judgeable(self, width: int, height: int) -> None:
        if refusal := self.refusal(width, height):
            raise LesError(f"An image of {width}×{height} is {refusal}")
