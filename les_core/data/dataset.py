"""A data set in memory: three disjoint parts of equally sized images."""

import hashlib
from dataclasses import dataclass
from typing import Literal

import numpy as np

Split = Literal["train", "calibration", "test"]


@dataclass(frozen=True)
class ImageSet:
    images: np.ndarray  # uint8, N×3×size×size
    labels: np.ndarray | None = None  # indices into classes
    classes: tuple[str, ...] = ()
    note: str = ""  # what was found in a folder

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, rows: slice | np.ndarray) -> ImageSet:
        labels = None if self.labels is None else self.labels[rows]
        return ImageSet(self.images[rows], labels, self.classes, self.note)


def shuffled(count: int) -> np.ndarray:
    """The fixed order behind every split: no seed of a run moves an image to another part."""
    # RandomState's stream, unlike Generator's, is frozen across NumPy releases.
    return np.random.RandomState(0).permutation(count)


def image_ids(images: np.ndarray) -> np.ndarray:
    """Hashes that find an image again in any copy of its data set, however that is ordered."""
    digests = (hashlib.sha256(image.tobytes()).digest()[:8] for image in images)
    return np.frombuffer(b"".join(digests), "<i8")
