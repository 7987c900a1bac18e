"""Attacked data sets, kept on disk under a name made from their content."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from les_core.attacks.catalogue import Attack
from les_core.attacks.run import run_attack
from les_core.base.cache import cached_file
from les_core.base.progress import Progress, silent
from les_core.base.storage import Header, fingerprint, pack_arrays, read_arrays
from les_core.classifiers.classifier import Classifier


class AttackedSet(Header):
    FORMAT = "attacked set"

    attack: Attack
    model: str
    seed: int


@dataclass(frozen=True)
class AttackCache:
    """Attacks whole sets. With a folder, the same work is never done twice."""

    folder: Path | None = None

    def __call__(
        self,
        attack: Attack,
        model: Classifier,
        images: np.ndarray,
        labels: np.ndarray,
        seed: int,
        progress: Progress = silent,
    ) -> np.ndarray:
        def attacked() -> np.ndarray:
            return run_attack(attack, model, images, labels, seed=seed, progress=progress)

        if self.folder is None:
            return attacked()
        header = AttackedSet(attack=attack, model=model.fingerprint, seed=seed)
        key = (header.pack(), fingerprint([images, labels.astype(np.int64)]))
        return cached_file(
            self.folder,
            key,
            lambda: pack_arrays(header, {"images": attacked()}),
            lambda path: read_arrays(path, AttackedSet)[1]["images"],
        )
