"""A stored evaluation: numbers for each test image, and no pixels."""

import hashlib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

import numpy as np

from les_core.attacks.catalogue import Attack
from les_core.detector.detector import Detector
from les_core.detector.library import is_bundled
from les_core.evaluation.metrics import DEFAULT_K, percentile_threshold
from les_core.evaluation.trial import Trial
from les_core.paths import ASSETS, home
from les_core.storage import Header, Value, pack_arrays, read_arrays, write_atomically

if TYPE_CHECKING:
    import pandas as pd

Box = Literal["black", "white"]

# Without labels, the clean prediction stands in, and these words would claim too much.
UNLABELLED_NAMES = {
    "accuracy": "clean_images_accepted",
    "error": "prediction_changed_and_missed",
    "accuracy_without_detector": "clean_images_accepted_without_detector",
    "error_without_detector": "prediction_changed_without_detector",
}


class Condition(Value):
    attack: Attack
    box: Box | None  # None for noise, which uses no model


class EvaluationHeader(Header):
    FORMAT = "evaluation"

    detector: str  # its fingerprint
    data: str
    size: int
    calibrated_on: str
    attacker: str
    classifier: str
    labelled: bool
    seed: int
    conditions: tuple[Condition, ...]
    versions: dict[str, str]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Along the first axis of the last three arrays: the natural images, then each condition."""

    header: EvaluationHeader
    calibration: np.ndarray
    image_ids: np.ndarray
    labels: np.ndarray
    predictions: np.ndarray
    changed: np.ndarray
    energies: np.ndarray  # sets × images × layers

    def threshold(self, k: float = DEFAULT_K) -> float:
        return float(percentile_threshold(self.calibration, k))

    def trial(self, index: int) -> Trial:
        right = self.predictions[[0, index + 1]] == self.labels
        return Trial(self.energies[0], self.energies[index + 1], self.changed[index + 1], *right)

    def trials(self, box: Box) -> dict[str, Trial]:
        return {
            condition.attack.title: self.trial(index)
            for index, condition in enumerate(self.header.conditions)
            if condition.box in (box, None)
        }

    def summary(self, k: float = DEFAULT_K) -> "pd.DataFrame":
        """One row a condition."""
        import pandas as pd

        threshold = self.threshold(k)
        table = pd.DataFrame(
            {"attack": condition.attack.title, "box": condition.box or "none", "k": k}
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
                "attack": np.repeat(["natural", *(c.attack.title for c in conditions)], images),
                "box": np.repeat(["none", *(c.box or "none" for c in conditions)], images),
                "label" if self.header.labelled else "clean_prediction": np.tile(self.labels, sets),
                "prediction": self.predictions.ravel(),
                "changed": self.changed.ravel(),
            }
            | {f"energy_{i + 1}": self.energies[..., i].ravel() for i in range(layers)}
        )

    def save(self, path: Path) -> None:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        write_atomically(path, pack_arrays(self.header, arrays))

    @classmethod
    def read(cls, path: Path) -> Self:
        header, arrays = read_arrays(path, EvaluationHeader)
        return cls(header, **arrays)


def image_ids(images: np.ndarray) -> np.ndarray:
    """Hashes that find an image again in any copy of its data set, however that is ordered."""
    digests = (hashlib.sha256(image.tobytes()).digest()[:8] for image in images)
    return np.frombuffer(b"".join(digests), "<i8")


def evaluation_path(detector_name: str) -> Path:
    root = ASSETS if is_bundled(detector_name) else home()
    return root / "evaluations" / f"{detector_name}.safetensors"


def stored_evaluation(detector: Detector) -> Evaluation | None:
    """None also if the one on disk belongs to other weights of the same name."""
    path = evaluation_path(detector.name)
    evaluation = Evaluation.read(path) if path.exists() else None
    return evaluation if evaluation and evaluation.header.detector == detector.fingerprint else None
