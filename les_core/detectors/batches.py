"""Checking the images that a caller hands to a detector."""

import numpy as np
import torch
from torch import Tensor

from les_core.base.errors import LesError


def as_batch(images: Tensor | np.ndarray) -> Tensor:
    if isinstance(images, np.ndarray):
        images = torch.from_numpy(np.require(images, requirements=["C", "W"]))
    if not isinstance(images, Tensor) or images.ndim != 4 or images.shape[1] != 3:
        found = tuple(images.shape) if isinstance(images, Tensor) else type(images).__name__
        raise LesError(f"Images must be an N×3×H×W tensor, not {found}.")
    if not (images.dtype == torch.uint8 or images.is_floating_point()):
        raise LesError(f"Images must be uint8, or floats in [0, 1], not {images.dtype}.")
    return images


def in_unit_range(chunk: Tensor) -> Tensor:
    """Asked of each chunk as it is scored, when it is in the cache anyway."""
    if chunk.is_floating_point():
        low, high = chunk.aminmax()
        if not (low >= 0 and high <= 1):
            raise LesError(
                "Float images must lie in [0, 1], without NaN. "
                "Divide by 255, undo any normalisation, or pass uint8."
            )
    return chunk
