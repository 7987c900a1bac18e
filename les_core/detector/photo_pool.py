"""A folder's photos at their own size, for a detector that is to serve any picture."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import Image

from les_core.data.dataset import image_ids
from les_core.data.decode import fit
from les_core.data.folders import listed_images
from les_core.data.pictures import Picture, read_pictures
from les_core.data.sources import DATA_NAMES, check_data, read_part
from les_core.errors import LesError
from les_core.progress import Progress

# Of the photos that are not for testing. Each of the others gives many calibration images.
TRAINING_SHARE = 0.6875
MOST_PHOTOS = 600
LONGEST_SIDE = 1024


@dataclass(frozen=True)
class PhotoPool:
    training: list[Image.Image]
    weights: np.ndarray  # of each of those: a small subfolder counts for more than its share
    calibration: list[Image.Image]


def read_pool(data: str, size: int, progress: Progress) -> PhotoPool:
    """It leaves out the photos on which a detector of this size is tested."""
    if data in DATA_NAMES:
        raise LesError(f"This recipe needs a folder of photos, not {data}.")
    parts = [read_part(data, part, size, progress=progress) for part in ("train", "calibration")]
    used = image_ids(np.concatenate([part.images for part in parts])[:MOST_PHOTOS]).tolist()
    found: dict[int, Picture] = {}
    for picture in chain.from_iterable(map(read_pictures, listed_images([check_data(data)]))):
        if isinstance(picture, Picture):
            (key,) = image_ids(fit(picture.image, size).pixels[None])
            if key in used:
                found.setdefault(key, Picture(picture.name, _middle(picture.image)))
    cut = round(len(used) * TRAINING_SHARE)
    folders = [Path(found[key].name).parent for key in used[:cut]]
    counts = Counter(folders)
    return PhotoPool(
        [found[key].image for key in used[:cut]],
        np.array([counts[folder] ** -0.5 for folder in folders]),
        [found[key].image for key in used[cut:]],
    )


def _middle(photo: Image.Image) -> Image.Image:
    left, top = (max(0, length - LONGEST_SIDE) // 2 for length in photo.size)
    width, height = (min(length, LONGEST_SIDE) for length in photo.size)
    return photo.crop((left, top, left + width, top + height))
