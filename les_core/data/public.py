"""CIFAR-10, CIFAR-100 and Tiny ImageNet, in the Hugging Face hub's Parquet layout."""

import json
import shutil
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np

from les_core.base.errors import LesError
from les_core.base.progress import Progress, batches, silent
from les_core.base.workspace import Workspace
from les_core.data.classes import tiny_imagenet_ids
from les_core.data.dataset import ImageSet, Split, shuffled
from les_core.data.decode import decode, fit

if TYPE_CHECKING:
    from les_core.base.hub import Download

CALIBRATION_IMAGES = 2000
# How the hub spells a CIFAR-100 class.
MISSPELT = {"cra": "crab"}


@dataclass(frozen=True)
class PublicSet:
    name: str
    repo: str
    repo_folder: str
    image_column: str
    label_column: str
    test_split: str
    size: int

    def files(self, workspace: Workspace, split: str) -> list[Path]:
        return sorted((workspace.datasets / self.name).rglob(f"{split}-*.parquet"))

    def at_hand(self, workspace: Workspace) -> bool:
        return bool(self.files(workspace, "train") and self.files(workspace, self.test_split))

    def check_at_hand(self, workspace: Workspace) -> None:
        if not self.at_hand(workspace):
            raise LesError(
                f"{self.name} is not in {workspace.datasets}. Run `les download {self.name}`, "
                f"or set LES_DATA_DIR to a folder that holds {self.name}/."
            )

    def read(
        self, workspace: Workspace, part: Split, size: int, limit: int | None, progress: Progress
    ) -> ImageSet:
        """Calibration images are held out of the published training split."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        self.check_at_hand(workspace)
        try:
            files = self.files(workspace, self.test_split if part == "test" else "train")
            table = pa.concat_tables(pq.read_table(file) for file in files)
            classes = self._classes(table.schema)
            order = shuffled(len(table))
            held_out = min(CALIBRATION_IMAGES, len(table) // 5)
            rows = {"calibration": order[:held_out], "train": order[held_out:], "test": order}
            stated = table[self.label_column].to_numpy()
            if not set(stated.tolist()) <= set(range(len(classes))):
                raise KeyError(self.label_column)
            real = self._are_real(classes)
            kept = rows[part][real[stated[rows[part]]]][:limit]
            cells = table[self.image_column].take(kept).to_pylist()
        except (pa.ArrowException, OSError, KeyError, TypeError, json.JSONDecodeError) as error:
            raise LesError(
                f"The files in {workspace.datasets / self.name} are damaged. "
                f"Remove that folder and run `les download {self.name}`."
            ) from error
        images = np.empty((len(cells), 3, size, size), np.uint8)
        for batch in batches(len(cells), 500, f"Reading {self.name}", progress):
            images[batch] = [
                fit(decode(cell["bytes"], self.name), size).pixels for cell in cells[batch]
            ]
        labels = (real.cumsum() - 1)[stated[kept]]
        return ImageSet(images, labels, tuple(compress(classes, real)))

    def download(self, workspace: Workspace, progress: Progress = silent) -> None:
        """Files reach the data folder only once all have arrived."""
        from les_core.base import hub

        if self.at_hand(workspace):
            return
        way_out = f"put its Parquet files in {workspace.datasets / self.name}"
        download = hub.Download(self.repo, "dataset", self.name, way_out, progress)
        with download.alone(workspace.datasets):
            if not self.at_hand(workspace):
                self._fetch(workspace, download)

    def _fetch(self, workspace: Workspace, download: Download) -> None:
        names = [name for name in download.listing(self.repo_folder) if name.endswith(".parquet")]
        prefix = f".{self.name}.download-"
        for cancelled in workspace.datasets.glob(f"{prefix}*"):
            shutil.rmtree(cancelled, ignore_errors=True)
        with TemporaryDirectory(
            prefix=prefix, dir=workspace.datasets, ignore_cleanup_errors=True
        ) as draft:
            files = [
                download.fetch(name, Path(draft), f", file {number} of {len(names)}")
                for number, name in enumerate(names, 1)
            ]
            if not {"train", self.test_split} <= {file.name.partition("-")[0] for file in files}:
                raise download.failure("the hub does not list its files")
            (folder := workspace.datasets / self.name).mkdir(exist_ok=True)
            for file in files:
                file.replace(folder / file.name)

    def _are_real(self, classes: tuple[str, ...]) -> np.ndarray:
        """Some copies of Tiny ImageNet carry stray classes beside its 200."""
        known = tiny_imagenet_ids().values() if self.name == "tiny-imagenet" else classes
        return np.isin(classes, list(known))

    def _classes(self, schema: Any) -> tuple[str, ...]:
        """In the order of the labels, and spelt as the classifiers have them."""
        described = (schema.metadata or {}).get(b"huggingface")
        if not described and self.name == "tiny-imagenet":
            return tuple(tiny_imagenet_ids().values())
        names = json.loads(described or "")["info"]["features"][self.label_column]["names"]
        spellings = MISSPELT | tiny_imagenet_ids()
        return tuple(spellings.get(name, name) for name in names)


PUBLIC_SETS = {
    entry.name: entry
    for entry in (
        PublicSet("cifar10", "uoft-cs/cifar10", "plain_text", "img", "label", "test", 32),
        PublicSet("cifar100", "uoft-cs/cifar100", "cifar100", "img", "fine_label", "test", 32),
        PublicSet("tiny-imagenet", "zh-plus/tiny-imagenet", "data", "image", "label", "valid", 64),
    )
}


def find_public_set(name: str) -> PublicSet:
    if name not in PUBLIC_SETS:
        raise LesError(f"There is no data set {name!r}. Use {', '.join(PUBLIC_SETS)}.")
    return PUBLIC_SETS[name]
