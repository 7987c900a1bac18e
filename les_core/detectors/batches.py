"""Checking the images that a caller hands to a detector."""

from typing import TYPE_CHECKING, Any

import numpy as np

from les_core.base.errors import LesError
from les_core.data.arrays import as_array

if TYPE_CHECKING:
    from torch import Tensor


def as_batch(images: Any) -> np.ndarray:
    images = as_array(images)
    if not isinstance(images, np.ndarray) or images.ndim != 4 or images.shape[1] != 3:
        found = images.shape if isinstance(images, np.ndarray) else type(images).__name__
        raise LesError(f"Images must be an N×3×H×W tensor, not {found}.")
    if not (images.dtype == np.uint8 or images.dtype.kind == "f"):
        raise LesError(f"Images must be uint8, or floats in [0, 1], not {images.dtype}.")
    return images


def in_unit_range(chunk: np.ndarray) -> np.ndarray:
    """As uint8 or float32. Asked of each chunk as it is scored, when it is in the cache anyway."""
    if chunk.dtype == np.uint8:
        return chunk
    if not (chunk.min() >= 0 and chunk.max() <= 1):
        raise LesError(
            "Float images must lie in [0, 1], without NaN. "
            "Divide by 255, undo any normalisation, or pass uint8."
        )
    return chunk.astype(np.float32, copy=False)


def as_tensor(values: np.ndarray) -> Tensor:
    import torch

    return torch.from_numpy(np.require(values, requirements=["C", "W"]))
