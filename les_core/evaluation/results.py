"""A stored evaluation: numbers for each test image, and no pixels."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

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
from les_core.base.workspace import ASSETS, CHECKPOINTS
from les_core.data.everyday import EverydayChange
from les_core.data.origin import Origin, origin_from_version_1
from les_core.detectors.calibration import DEFAULT_K, percentile_threshold
from les_core.evaluation.trial import Measured, Trial

if TYPE_CHECKING:
    import pandas as pd

Box = Literal["black", "white"]
Suite = Literal["standard", "stress"]
SUITES: tuple[Suite, ...] = ("standard", "stress")

# Without labels, the clean prediction stands in, and these words would claim too much.
UNLABELLED_NAMES = {
    "accuracy": "clean_images_accepted",
    "error": "prediction_changed_and_missed",
    "accuracy_without_detector": "clean_images_accepted_without_detector",
    "error_without_detector": "prediction_changed_without_detector",
}


class Condition(Value):
    """What is done to the test images: an attack, an everyday change, or one after the other."""

    attack: Attack | None = None
    box: Box | None = None  # None where no model is used
    change: EverydayChange | None = None
    aim: float | None = None  # the K whose threshold a detector-aware attack stays under

    @property
    def title(self) -> str:
        title = " + ".join(part.title for part in (self.attack, self.change) if part)
        return title if self.aim in (None, DEFAULT_K) else f"{title} under K = {self.aim:g}"


def _to_version_2(content: dict[str, Any]) -> dict[str, Any]:
    """In version 1, the adaptive attack always aimed at K = 95."""
    conditions = [
        each | {"aim": 95 if each["attack"] and each["attack"]["name"] == "adaptive" else None}
        for each in content["conditions"]
    ]
    origins = {key: origin_from_version_1(content[key]) for key in ("data", "calibrated_on")}
    return content | origins | {"conditions": conditions}


class EvaluationHeader(Header):
    FORMAT = "evaluation"
    UPGRADES = (_to_version_2,)

    detector: str  # its fingerprint
    data: Origin
    size: int
    calibrated_on: Origin
    attacker: str
    classifier: str
    labelled: bool
    note: str = ""  # what a folder was found to hold, and why its labels were not used
    seed: int
    conditions: tuple[Condition, ...]
    versions: dict[str, str]


@dataclass(frozen=True, eq=False)
class Evaluation(Measured):
    header: EvaluationHeader
    calibration: np.ndarray
    image_ids: np.ndarray

    @cached_property
    def key(self) -> str:
        """Equal for equal content."""
        return self.header.pack(fingerprint([self.calibration, self.energies, self.predictions]))

    def threshold(self, k: float = DEFAULT_K) -> float:
        return float(percentile_threshold(self.calibration, k))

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
        aims = [condition.aim for condition in self.header.conditions]
        trials = [self.trial(index) for index, aim in enumerate(aims) if aim and aim <= k]
        if not trials:
            return np.nan
        through = np.any([trial.slipped_through(self.threshold(k)) for trial in trials], 0)
        return float(share(through.sum(), trials[0].right_before.sum()))

    def summary(self, k: float = DEFAULT_K) -> "pd.DataFrame":
        """One row a condition."""
        import pandas as pd

        threshold = self.threshold(k)
        table = pd.DataFrame(
            {"attack": condition.title, "box": condition.box or "none", "k": k}
            | {"threshold": threshold}
            | self.trial(index).figures(threshold)
            for index, condition in enumerate(self.header.conditions)
        )
        return table if self.header.labelled else table.rename(columns=UNLABELLED_NAMES)

    def per_image(self) -> "pd.DataFrame":
        import pandas as pd

        sets, images, layers = self.energies.shape
        conditions = self.header.conditions
        return pd.DataFrame(
            {
                "image": np.tile(np.arange(images), sets),
                "attack": np.repeat(["natural", *(c.title for c in conditions)], images),
                "box": np.repeat(["none", *(c.box or "none" for c in conditions)], images),
                "label" if self.header.labelled else "clean_prediction": np.tile(self.labels, sets),
                "prediction": self.predictions.ravel(),
                "changed": self.changed.ravel(),
            }
            | {f"energy_{i + 1}": self.energies[..., i].ravel() for i in range(layers)}
        )

    def save(self, path: str | Path) -> None:
        arrays = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "header"}
        write_atomically(Path(path), pack_arrays(self.header, arrays))

    @classmethod
    def read(cls, path: str | Path) -> Self:
        header, arrays = read_arrays(Path(path), EvaluationHeader)
        return cls(header=header, **arrays)


def evaluation_path(detector_file: Path, suite: Suite = "standard") -> Path:
    """Beside the folder of the detector's own file."""
    root = detector_file.parents[1]
    folder = (ASSETS if root == CHECKPOINTS else root) / "evaluations"
    return folder / f"{detector_file.stem}.{suite}.safetensors"
