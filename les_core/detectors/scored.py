"""Pictures in, numbers out: the one step that every calibration and evaluation starts with."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING, Self

import numpy as np

from les_core.base.errors import LesError
from les_core.data.dataset import image_ids
from les_core.data.decode import UnreadableImage
from les_core.data.origin import Origin
from les_core.data.pictures import Picture, Pictures
from les_core.detectors.calibration import side_of

if TYPE_CHECKING:
    from les_core.classifiers.classifier import Classifier
    from les_core.detectors.detector import Detector

PIXELS_PER_BATCH = 64 * 32 * 32


def measure_each[Result](
    pictures: Pictures, detector: Detector, measure: Callable[[list[Picture]], Iterable[Result]]
) -> Iterator[Result | UnreadableImage]:
    """One result a picture, in order. Small neighbours of one size are measured together."""
    waiting: list[Picture] = []

    def flush() -> Iterator[Result]:
        if waiting:
            yield from measure(waiting)
            waiting.clear()

    for picture in pictures:
        if isinstance(picture, Picture) and (refusal := detector.refusal(*picture.image.size)):
            picture = UnreadableImage(picture.name, refusal)
        if isinstance(picture, UnreadableImage):
            yield from chain(flush(), [picture])
            continue
        if waiting and waiting[0].image.size != picture.image.size:
            yield from flush()
        waiting.append(picture)
        if len(waiting) * picture.image.width * picture.image.height >= PIXELS_PER_BATCH:
            yield from flush()
        del picture  # A large one must be gone before the next is decoded.
    yield from flush()


@dataclass
class ScoredSet[AnyDetector: "Detector"]:
    """Numbers for each picture, and no pixels."""

    detector: AnyDetector
    classifier: Classifier | None = None
    # Then each distinct picture counts once, and the detector may want a changed copy of it.
    is_for_threshold: bool = False
    names: list[str] = field(default_factory=list)
    ids: list[int] = field(default_factory=list)
    sizes: list[tuple[int, int]] = field(default_factory=list)
    energies: list[np.ndarray] = field(default_factory=list)  # of each layer
    predictions: list[int] = field(default_factory=list)
    refused: list[UnreadableImage] = field(default_factory=list)

    def adding(self, pictures: Pictures) -> Iterator[object]:
        """It pauses after each picture, so that a server can take turns."""
        for result in measure_each(pictures, self.detector, self._add_alike):
            if isinstance(result, UnreadableImage):
                self.refused.append(result)
            yield result

    def add(self, pictures: Pictures) -> Self:
        for _ in self.adding(pictures):
            pass
        return self

    def add_pixels(self, images: np.ndarray, names: Sequence[str] = ()) -> Self:
        """uint8 N×3×H×W."""
        ids = image_ids(images).tolist()
        if self.is_for_threshold:
            known = set(self.ids)
            rows = {image: row for row, image in enumerate(ids) if image not in known}
            if not rows:
                return self
            copies = [self.detector.calibration_copy(images[row], i) for i, row in rows.items()]
            images, ids, names = np.stack(copies), list(rows), ()
        self.energies += list(self.detector.measure(images, every_layer=not self.is_for_threshold))
        self.predictions += self.classifier.predict(images).tolist() if self.classifier else []
        self.sizes += [(images.shape[3], images.shape[2])] * len(ids)
        self.ids += ids
        self.names += names
        return self

    @property
    def sides(self) -> np.ndarray:
        return np.array([side_of(*size) for size in self.sizes])

    def checked(self, name: str) -> Self:
        if not self.energies:
            cause = f" {self.refused[0]}" if self.refused else ""
            raise LesError(f"{name} holds no image that {self.detector.name} can judge.{cause}")
        return self

    def calibrated(self, origin: Origin) -> AnyDetector:
        """The detector, with a threshold from these clean pictures."""
        energies = np.array([each[-1] for each in self.energies])
        return self.detector.with_clean(self.sides, energies, origin)

    def _add_alike(self, pictures: list[Picture]) -> list[str]:
        names = [each.name for each in pictures]
        self.add_pixels(
            np.stack([np.asarray(p.image) for p in pictures]).transpose(0, 3, 1, 2), names
        )
        return names
