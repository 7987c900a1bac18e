"""A detector other than LES: a kind's formula with its fitted numbers, and its file."""

import logging
import multiprocessing
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import Field, PositiveFloat

from les_core.base.errors import LesError
from les_core.base.progress import silent
from les_core.base.storage import Header, fingerprint, pack_arrays, read_arrays
from les_core.base.workspace import Workspace
from les_core.data.origin import Origin
from les_core.detectors.batches import as_batch, as_tensor, in_unit_range
from les_core.detectors.calibration import Calibration
from les_core.detectors.detector import Detector
from les_core.detectors.registry import KINDS

if TYPE_CHECKING:
    from torch import Tensor

    from les_core.classifiers.classifier import Classifier

Formula = Callable[["Tensor"], "Tensor"]
PIXELS_PER_CHUNK = 64 * 32 * 32
MAX_PIXELS = 2_000_000

log = logging.getLogger(__name__)


class BaselineHeader(Header):
    FORMAT = "baseline"
    # Version 1 knew its classifier by name alone.
    UPGRADES = (lambda content: content | {"classifier_fingerprint": ""},)
    MAX_BYTES = 500_000_000

    kind: str
    size: int = Field(ge=1, le=1024)
    trained_on: Origin
    fitted_on: tuple[str, ...]
    classifier: str
    classifier_fingerprint: str
    calibrated_on: Origin
    span: tuple[PositiveFloat, PositiveFloat]


@dataclass(frozen=True, eq=False, kw_only=True)
class Baseline(Detector):
    """Its kind's module has `formula(baseline)`, and may set the names that are read below."""

    kind: str
    weights: Mapping[str, np.ndarray]
    trained_on: Origin
    workspace: Workspace
    fitted_on: tuple[str, ...] = ()  # the attacks that it has seen
    classifier: str = ""
    classifier_fingerprint: str = ""
    loaded_model: Classifier | None = None  # a model of the user's has no name to load it by

    @property
    def reads(self) -> str:
        return self.classifier

    @property
    def home_data(self) -> str | None:
        return self.trained_on.data_name

    @property
    def fingerprint(self) -> str:
        return f"{self.kind} {self.classifier} " + fingerprint(
            self.weights[name] for name in sorted(self.weights)
        )

    @property
    def parameters(self) -> int:
        """With those of the classifier, if it needs one."""
        borrowed = self.model.network.parameters() if self.reads else ()
        return sum(w.size for w in self.weights.values()) + sum(w.numel() for w in borrowed)

    @cached_property
    def model(self) -> Classifier:
        """By its name, or else among the user's files, which may have been renamed."""
        from les_core.classifiers.loading import load_classifier

        if self.loaded_model:
            return self.loaded_model
        own_files = sorted((self.workspace.home / "classifiers").glob("*.safetensors"))
        for candidate in (self.classifier, *map(str, own_files)):
            with suppress(LesError):
                if self._was_fitted_on(found := load_classifier(candidate, silent, self.workspace)):
                    return found
        raise LesError(
            f"{self.name} looks into the classifier {self.classifier}, and none here has its "
            "weights. Give it with --classifier, or with classifier= in Python."
        )

    def guarding(self, classifier: Classifier) -> Self:
        if self.reads and not self._was_fitted_on(classifier):
            raise LesError(
                f"The detector {self.name} looks into {self.reads}, and the classifier "
                f"{classifier.name} has other weights. Give that one, or run: les train --kind"
            )
        is_bound = not self.reads or self.loaded_model is classifier
        return self if is_bound else replace(self, loaded_model=classifier)

    def _was_fitted_on(self, classifier: Classifier) -> bool:
        if self.classifier_fingerprint:
            return classifier.fingerprint == self.classifier_fingerprint
        return classifier.name == self.classifier

    @property
    def energy_key(self) -> str:
        return f"{self.fingerprint} {self.classifier_fingerprint}"

    def save(self, path: str | Path) -> None:
        super().save(path)
        if "reference" in self.weights and not self.trained_on.data_name:
            held = f"{len(self.weights['reference'])} images of {self.trained_on}"
            log.warning("%s holds %s, which it needs. Share it only if you may.", path, held)

    @cached_property
    def tensors(self) -> dict[str, Tensor]:
        return {name: as_tensor(array.astype(np.float32)) for name, array in self.weights.items()}

    @cached_property
    def formula(self) -> Formula:
        from les_core.base.device import plain_torch

        with plain_torch():
            return KINDS[self.kind].load().formula(self)  # type: ignore[no-any-return]

    def refusal(self, width: int, height: int) -> str:
        if not getattr(KINDS[self.kind].load(), "ANY_SIZE", False):
            is_own_size = (width, height) == (self.size, self.size)
            return (
                ""
                if is_own_size
                else f"not of the {self.size}×{self.size} pixels that {self.name} takes."
            )
        if width * height > MAX_PIXELS:
            return f"too large for {self.name}, which takes {MAX_PIXELS // 10**6} megapixels."
        return super().refusal(width, height)

    def energy(self, images: Tensor | np.ndarray) -> Tensor:
        import torch

        from les_core.base.device import as_unit, plain_torch

        if multiprocessing.parent_process():
            torch.set_num_threads(1)  # After a fork, torch would wait for threads that are gone.
        pixels, formula = as_batch(images), self.formula
        self._check_judgeable(pixels.shape[3], pixels.shape[2])
        size = max(1, PIXELS_PER_CHUNK // (pixels.shape[2] * pixels.shape[3]))
        chunks = (
            in_unit_range(pixels[start : start + size]) for start in range(0, len(pixels), size)
        )
        with plain_torch(), torch.no_grad():
            scores = [formula(as_unit(as_tensor(chunk), torch.device("cpu"))) for chunk in chunks]
        return torch.cat([torch.empty(0), *scores])

    def differentiable_energy(self, pixels: Tensor) -> Tensor:
        if not getattr(KINDS[self.kind].load(), "DIFFERENTIABLE", False):
            return super().differentiable_energy(pixels)
        return self.formula(pixels.cpu()).to(pixels.device)

    def count_operations(self) -> int:
        from torch.utils.flop_counter import FlopCounterMode

        image = np.zeros((1, 3, self.size, self.size), np.uint8)
        self.energy(image)  # What it does only once is not counted.
        with FlopCounterMode(display=False) as counter:
            self.energy(image)
        outside_torch = getattr(KINDS[self.kind].load(), "UNCOUNTED_OPERATIONS_A_PIXEL", 0)
        return int(counter.get_total_flops() // 2 + outside_torch * self.size**2)

    def with_clean(self, sides: np.ndarray, energies: np.ndarray, origin: Origin) -> Self:
        moved = super().with_clean(sides, energies, origin)
        return moved.at_size(self.size) if self.refusal(moved.size, moved.size) else moved

    def to_bytes(self) -> bytes:
        header = BaselineHeader(
            kind=self.kind,
            size=self.size,
            trained_on=self.trained_on,
            fitted_on=self.fitted_on,
            classifier=self.classifier,
            classifier_fingerprint=self.classifier_fingerprint,
            calibrated_on=self.by_size.origin,
            span=self.by_size.span or (self.size, self.size),
        )
        return pack_arrays(header, {**self.weights, "calibration": self.calibration})

    @classmethod
    def read(cls, path: Path, workspace: Workspace) -> Self:
        header, arrays = read_arrays(path, BaselineHeader)
        if header.kind not in KINDS.keys() - {"les"}:
            raise LesError(f"{path} holds a kind of detector that this release lacks. Upgrade.")
        if not np.size(calibration := arrays.pop("calibration", np.empty(0))):
            raise BaselineHeader.damaged(path, "it lacks its calibration")
        return cls(
            name=path.stem,
            size=header.size,
            by_size=Calibration(
                (header.size,), calibration[None], header.calibrated_on, header.span
            ),
            kind=header.kind,
            weights=arrays,
            trained_on=header.trained_on,
            workspace=workspace,
            fitted_on=header.fitted_on,
            classifier=header.classifier,
            classifier_fingerprint=header.classifier_fingerprint,
        )
