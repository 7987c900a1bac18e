"""A stored evaluation: numbers for each test image, and no pixels."""

import re
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from les_core.attacks.catalogue import Attack
from les_core.base.errors import LesError
from les_core.base.ranking import share
from les_core.base.storage import (
    Header,
    Value,
    fingerprint,
    pack_arrays,
    read_arrays,
    write_atomically,
)
from les_core.base.workspace import ASSETS, CHECKPOINTS, Workspace, free_file, typed_path
from les_core.data.everyday import EverydayChange
from les_core.data.origin import Origin, origin_from_version_1
from les_core.detectors.calibration import DEFAULT_K, percentile_threshold
from les_core.evaluation.intervals import ENDINGS
from les_core.evaluation.trial import Trial

if TYPE_CHECKING:
    import pandas as pd

Box = Literal["black", "white"]
Suite = Literal["standard", "stress", "comparison"]
SUITES: tuple[Suite, ...] = ("standard", "stress", "comparison")
OWN_SUITE = "own"

# Without labels, the clean prediction stands in, and these words would claim too much.
_UNLABELLED = {
    "accuracy": "clean_images_accepted",
    "error": "prediction_changed_and_missed",
    "accuracy_without_detector": "clean_images_accepted_without_detector",
    "error_without_detector": "prediction_changed_without_detector",
}
UNLABELLED_NAMES = {
    usual + end: other + end for usual, other in _UNLABELLED.items() for end in ENDINGS
}


class Condition(Value):
    """What is done to the test images: an attack, an everyday change, or one after the other."""

    attack: Attack | None = None
    box: Box | None = None  # None where no model is used
    change: EverydayChange | None = None
    aim: float | None = None  # the K whose threshold a detector-aware attack stays under
    name: str = ""  # what a user calls it, and all that is known of images attacked elsewhere

    @property
    def is_harmless(self) -> bool:
        return not (self.attack or self.name)

    @property
    def title(self) -> str:
        return self.title_at(DEFAULT_K)

    def title_at(self, k: float) -> str:
        """It says where an attack aimed, unless that is the K in force."""
        title = self.name or " + ".join(part.title for part in (self.attack, self.change) if part)
        return title if self.aim in (None, k) else f"{title} under K = {self.aim:g}"


def _to_version_2(content: dict[str, Any]) -> dict[str, Any]:
    """In version 1, the adaptive attack always aimed at K = 95."""
    conditions = [
        each | {"aim": 95 if each["attack"] and each["attack"]["name"] == "adaptive" else None}
        for each in content["conditions"]
    ]
    origins = {key: origin_from_version_1(content[key]) for key in ("data", "calibrated_on")}
    return content | origins | {"conditions": conditions}


def _to_version_3(content: dict[str, Any]) -> dict[str, Any]:
    """The file's own name then stands in for the detector's."""
    return content | {"detector_name": ""}


class Cost(Value):
    parameters: int
    operations: int  # multiply-adds an image
    images_per_second: int  # on one core


class EvaluationHeader(Header):
    FORMAT = "evaluation"
    UPGRADES = (_to_version_2, _to_version_3, lambda content: content | {"k": DEFAULT_K})
    MAX_BYTES = 500_000_000

    detector: str  # its fingerprint
    detector_name: str
    cost: Cost | None = None
    data: Origin
    size: int
    calibrated_on: Origin
    attacker: str = ""
    classifier: str  # empty if there was none
    labelled: bool = False
    note: str = ""  # what a folder was found to hold, and why its labels were not used
    seed: int = 0
    conditions: tuple[Condition, ...]
    versions: dict[str, str]
    k: float  # the one that it was asked for
    refused: int = 0  # files that got no verdict
    only_ranks: bool = False  # the detector is a function, whose scores have no known scale
    names: tuple[tuple[str, ...], ...] = ()  # of the images of each set, where they have any


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Its sets are the natural images, and then each condition's. NaN fills up a short set."""

    header: EvaluationHeader
    calibration: np.ndarray
    image_ids: np.ndarray
    labels: np.ndarray  # empty without a classifier, as the predictions are
    predictions: np.ndarray  # sets × images
    changed: np.ndarray
    energies: np.ndarray  # sets × images × layers

    @property
    def present(self) -> np.ndarray:
        return np.asarray(~np.isnan(self.energies[..., -1]))

    @property
    def natural_count(self) -> int:
        return int(self.present[0].sum())

    def trial(self, index: int) -> Trial:
        right = self.predictions[[0, index + 1]] == self.labels
        clean, rows = self.present[[0, index + 1]]
        attacked = self.energies[index + 1, rows]
        return Trial(self.energies[0, clean], attacked, self.changed[index + 1, rows], *right)

    @cached_property
    def key(self) -> str:
        """Equal for equal content."""
        return self.header.pack(fingerprint([self.calibration, self.energies, self.predictions]))

    def threshold(self, k: float | None = None) -> float:
        return float(self.thresholds(self.header.k if k is None else k))

    def thresholds(self, ks: ArrayLike) -> np.ndarray:
        return percentile_threshold(self.calibration, ks, self.header.only_ranks)

    def trials(self, box: Box) -> dict[Condition, Trial]:
        return {
            condition: self.trial(index)
            for index, condition in enumerate(self.header.conditions)
            if condition.box in (box, None)
        }

    def trial_of(
        self, attack: Attack | None, box: Box = "black", change: EverydayChange | None = None
    ) -> Trial:
        """By the attack's name and ε only, since a stored one may have had other defaults."""

        def matches(stored: Attack | None) -> bool:
            if stored is None or attack is None:
                return stored is attack
            return (stored.name, stored.settings.get("eps")) == (
                attack.name,
                attack.settings.get("eps"),
            )

        for condition, trial in self.trials(box).items():
            if matches(condition.attack) and condition.change == change:
                return trial
        raise LesError(f"This evaluation lacks {Condition(attack=attack, change=change).title}.")

    def evaded(self, k: float = DEFAULT_K) -> float:
        """The share fooled and missed by an attacker who knows the threshold at K.

        It takes, for each image, the best of the stored attempts that aimed at K or under it,
        so it is a lower bound. It is NaN if none did.
        """
        return float(share(*self.evaded_tally(k)))

    def evaded_tally(self, k: float) -> tuple[int, int]:
        aims = [condition.aim for condition in self.header.conditions]
        trials = [self.trial(index) for index, aim in enumerate(aims) if aim and aim <= k]
        if not trials:
            return 0, 0
        through = np.any([trial.slipped_through(self.threshold(k)) for trial in trials], 0)
        return int(through.sum()), int(trials[0].right_before.sum())

    def table(self, k: float | None = None) -> pd.DataFrame:
        """One row an attack. Each ROC-AUC and rate has its 95% interval beside it."""
        import pandas as pd

        header, threshold = self.header, self.threshold(k)
        k = header.k if k is None else k
        table = pd.DataFrame(
            {"detector": header.detector_name, "attack": condition.title_at(k)}
            | {"box": condition.box or "none", "k": k, "threshold": threshold}
            | {"data": str(header.data), "calibrated_on": str(header.calibrated_on)}
            | {"clean_images": len(trial.natural), "attacked_images": len(trial.attacked)}
            | trial.row(threshold)
            for condition, trial in ((c, self.trial(i)) for i, c in enumerate(header.conditions))
        )
        if not header.classifier:
            return table.loc[:, ~table.columns.str.contains("success|accuracy|error")]
        return table if header.labelled else table.rename(columns=UNLABELLED_NAMES)

    def per_image(self) -> pd.DataFrame:
        import pandas as pd

        sets, images, layers = self.energies.shape
        conditions = self.header.conditions
        classified = {
            "label" if self.header.labelled else "clean_prediction": np.tile(self.labels, sets),
            "prediction": self.predictions.ravel(),
        }
        table = pd.DataFrame(
            {
                "detector": self.header.detector_name,
                "image": np.tile(np.arange(images), sets),
                "attack": np.repeat(["natural", *(c.title for c in conditions)], images),
                "box": np.repeat(["none", *(c.box or "none" for c in conditions)], images),
            }
            | (classified if self.header.classifier else {})
            | {"changed": self.changed.ravel()}
            | {f"energy_{i + 1}": self.energies[..., i].ravel() for i in range(layers)}
        )
        table = table[self.present.ravel()]
        names = [name for each in self.header.names for name in each]
        return table.assign(image=names) if names else table

    def to_bytes(self) -> bytes:
        arrays = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "header"}
        return pack_arrays(self.header, arrays)

    def save(self, path: str | Path | None = None) -> Path:
        """Without a path, it gets a new file in your own folder, where the app lists it."""
        if path is None:
            name = re.sub(r"[^\w-]+", " ", self.header.detector_name).strip() or "evaluation"
            folder = Workspace.from_environment().home / "evaluations"
            path = free_file(folder, name, f".{OWN_SUITE}.safetensors")
        write_atomically(typed_path(path), self.to_bytes())
        return typed_path(path)

    @classmethod
    def read(cls, path: str | Path) -> Self:
        header, arrays = read_arrays(path := typed_path(path), EvaluationHeader)
        header = header.changed(detector_name=header.detector_name or path.stem.split(".")[0])
        wanted = {field.name for field in fields(cls)} - {"header"}
        if arrays.keys() != wanted or not (found := cls(header=header, **arrays))._fits_together():
            raise EvaluationHeader.damaged(path, "its numbers do not fit its description")
        return found

    def _fits_together(self) -> bool:
        if self.energies.ndim != 3 or not (self.energies.size and self.header.conditions):
            return False
        sets, images = len(self.header.conditions) + 1, self.energies.shape[1]
        classified = images if self.header.classifier else 0
        return bool(
            self.changed.shape == (sets, images) == self.energies.shape[:2]
            and self.changed.dtype == bool
            and (self.labels.shape, self.predictions.shape) == ((classified,), (sets, classified))
            and self.calibration.shape == (max(1, self.calibration.size),)
            and np.isfinite(self.calibration).all()
            and np.isfinite(self.energies[self.present]).all()
            and self.present[:, : classified or 1].all()
            and sum(map(len, self.header.names)) in (0, self.present.sum())
        )


def saved_evaluations(workspace: Workspace) -> dict[str, Path]:
    """By name, those that `save()` put in the user's folder."""
    ending = f".{OWN_SUITE}.safetensors"
    paths = sorted((workspace.home / "evaluations").glob(f"*{ending}"))
    return {path.name.removesuffix(ending): path for path in paths}


def evaluation_path(detector_file: Path, suite: Suite = "standard") -> Path:
    """Beside the folder of the detector's own file."""
    root = detector_file.parents[1]
    folder = (ASSETS if root == CHECKPOINTS else root) / "evaluations"
    return folder / f"{detector_file.stem}.{suite}.safetensors"
