"""CIFAR-10, CIFAR-100 and Tiny ImageNet, in the Hugging Face hub's Parquet layout."""

import json
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from les_core.data.dataset import Part, PartName, shuffled
from les_core.data.decode import decode, fit
from les_core.errors import LesError
from les_core.paths import data_dir
from les_core.progress import Progress, batches, silent

CALIBRATION_IMAGES = 2000


@dataclass(frozen=True)
class PublicSet:
    name: str
    repo: str
    repo_folder: str
    image_column: str
    label_column: str
    test_split: str
    size: int

    @property
    def folder(self) -> Path:
        return data_dir() / self.name

    def files(self, split: str) -> list[Path]:
        return sorted(self.folder.rglob(f"{split}-*.parquet"))

    @property
    def at_hand(self) -> bool:
        return bool(self.files("train") and self.files(self.test_split))

    def check_at_hand(self) -> None:
        if not self.at_hand:
            raise LesError(
                f"{self.name} is not in {data_dir()}. Run `les download {self.name}`, "
                f"or set LES_DATA_DIR to a folder that holds {self.name}/."
            )

    def read(self, part: PartName, size: int, limit: int | None, progress: Progress) -> Part:
        """Calibration images are held out of the published training split."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        self.check_at_hand()
        try:
            files = self.files(self.test_split if part == "test" else "train")
            table = pa.concat_tables(pq.read_table(file) for file in files)
            features = json.loads(table.schema.metadata[b"huggingface"])["info"]["features"]
            classes = tuple(features[self.label_column]["names"])
            order = shuffled(len(table))
            held_out = min(CALIBRATION_IMAGES, len(table) // 5)
            rows = {"calibration": order[:held_out], "train": order[held_out:], "test": order}
            table = table.take(rows[part][:limit])
            cells, labels = table[self.image_column].to_pylist(), table[self.label_column]
        except (pa.ArrowException, OSError, KeyError, TypeError) as error:
            raise LesError(
                f"The files in {self.folder} are damaged. "
                f"Remove that folder and run `les download {self.name}`."
            ) from error
        images = np.empty((len(cells), 3, size, size), np.uint8)
        for batch in batches(len(cells), 500, f"Reading {self.name}", progress):
            images[batch] = [
                fit(decode(cell["bytes"], self.name), size).pixels for cell in cells[batch]
            ]
        return Part(images, labels.to_numpy().astype(np.int64), classes)

    def download(self, progress: Progress = silent) -> None:
        """Files reach the data folder only once all have arrived."""
        from huggingface_hub import HfApi

        from les_core import hub

        if self.at_hand:
            return
        with hub.plain_failure(self.name, f"put its Parquet files in {self.folder}"):
            listed = HfApi().list_repo_tree(self.repo, self.repo_folder, repo_type="dataset")
            names = [entry.path for entry in listed if entry.path.endswith(".parquet")]
            data_dir().mkdir(parents=True, exist_ok=True)
            prefix = f".{self.name}.download-"
            for cancelled in data_dir().glob(f"{prefix}*"):
                shutil.rmtree(cancelled)
            with tempfile.TemporaryDirectory(prefix=prefix, dir=data_dir()) as draft:
                for number, name in enumerate(names, 1):
                    task = f"Downloading {self.name}, file {number} of {len(names)}"
                    hub.fetch(self.repo, name, task, progress, repo_type="dataset", local_dir=draft)
                self.folder.mkdir(exist_ok=True)
                for name in names:
                    Path(draft, name).replace(self.folder / Path(name).name)
            if not self.at_hand:
                raise FileNotFoundError(self.repo_folder)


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
