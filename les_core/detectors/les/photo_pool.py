"""A folder's photos at their own size, for a detector that is to serve any picture."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from les_core.base.errors import LesError
from les_core.base.progress import Progress, silent
from les_core.base.workspace import Workspace
from les_core.data.dataset import image_ids
from les_core.data.decode import fit
from les_core.data.folders import listed_images
from les_core.data.pictures import Picture, read_pictures
from les_core.data.sources import DATA_NAMES, check_data, read_split

# Of the photos that are not for testing. Each of the others gives many calibration images.
TRAINING_SHARE = 0.6875
MOST_PHOTOS = 600
LONGEST_SIDE = 1024


@dataclass(frozen=True)
class PhotoPool:
    training: list[Image.Image]
    weights: np.ndarray  # of each of those: a small subfolder counts for more than its share
    calibration: list[Image.Image]


def pool_ids(
    workspace: Workspace, data: str, size: int, progress: Progress = silent
) -> tuple[list[int], list[int]]:
    """The photos to train and to calibrate on: not those that test a detector of this size."""
    if data in DATA_NAMES:
        raise LesError(f"This recipe needs a folder of photos, not {data}.")
    splits = [
        read_split(workspace, data, s, size, None, progress) for s in ("train", "calibration")
    ]
    used = image_ids(np.concatenate([split.images for split in splits])[:MOST_PHOTOS]).tolist()
    cut = round(len(used) * TRAINING_SHARE)
    return used[:cut], used[cut:]


def read_pool(workspace: Workspace, data: str, size: int, progress: Progress) -> PhotoPool:
    training, calibration = pool_ids(workspace, data, size, progress)
    found: dict[int, Picture] = {}
    for path in listed_images([check_data(workspace, data)]):
        for picture in read_pictures(path):
            if isinstance(picture, Picture):
                (key,) = image_ids(fit(picture.image, size).pixels[None])
                if key in training or key in calibration:
                    found.setdefault(key, Picture(picture.name, _middle(picture.image)))
    folders = [Path(found[key].name).parent for key in training]
    counts = Counter(folders)
    return PhotoPool(
        [found[key].image for key in training],
        np.array([counts[folder] ** -0.5 for folder in folders]),
        [found[key].image for key in calibration],
    )


def _middle(photo: Image.Image) -> Image.Image:
    left, top = (max(0, length - LONGEST_SIDE) // 2 for length in photo.size)
    width, height = (min(length, LONGEST_SIDE) for length in photo.size)
    return photo.crop((left, top, left + width, top + height))
