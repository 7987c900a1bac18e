"""One photo attacked at rising ε, with its labels and verdicts. Reading one needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from les_core.base.storage import Header, Value, pack_arrays, read_arrays, write_atomically
from les_core.base.workspace import ASSETS

if TYPE_CHECKING:
    from les_core.workflows.lab import AttackResult, Lab

STORED = ASSETS / "start" / "showcase.safetensors"


class Stop(Value):
    """What the classifier and the detector make of the photo at one ε."""

    eps: int
    label: str
    confidence: float
    fooled: bool  # its class is not the untouched photo's
    energy: float
    flagged: bool


class ShowcaseHeader(Header):
    FORMAT = "showcase"

    classifier: str
    detector: str
    target: str | None
    k: float
    threshold: float
    stops: tuple[Stop, ...]  # from ε = 0


@dataclass(frozen=True, eq=False)
class Showcase:
    header: ShowcaseHeader
    photo: np.ndarray
    changes: np.ndarray  # stops × 3 × H × W, in levels

    @classmethod
    def of(cls, lab: Lab, results: Sequence[AttackResult], k: float) -> Self:
        clean, target = results[0].before, results[0].attack.target
        readings = {0: clean} | {int(each.attack.settings["eps"]): each.after for each in results}
        stops = (
            Stop(
                eps=eps,
                label=reading.label,
                confidence=float(reading.probabilities.max()),
                fooled=reading.index != clean.index,
                energy=reading.energy,
                flagged=lab.verdict(reading, k).adversarial,
            )
            for eps, reading in readings.items()
        )
        header = ShowcaseHeader(
            classifier=lab.classifier.name,
            detector=lab.detector.name,
            target=None if target is None else clean.classes[target],
            k=k,
            threshold=lab.verdict(clean, k).threshold,
            stops=tuple(stops),
        )
        pixels = np.stack([reading.pixels for reading in readings.values()]).astype(np.int16)
        return cls(header, clean.pixels, (pixels - clean.pixels).astype(np.int8))

    @property
    def twins(self) -> np.ndarray:
        return np.asarray((self.photo + self.changes).astype(np.uint8))

    def save(self, path: Path = STORED) -> None:
        arrays = {"photo": self.photo, "changes": self.changes}
        write_atomically(path, pack_arrays(self.header, arrays))

    @classmethod
    def read(cls, path: Path = STORED) -> Self:
        header, arrays = read_arrays(path, ShowcaseHeader)
        return cls(header, arrays["photo"], arrays["changes"])
