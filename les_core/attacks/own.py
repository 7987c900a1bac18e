"""Running an attack that a user wrote, or took from another library."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from les_core.attacks.run import within_budget
from les_core.base.device import as_unit
from les_core.base.errors import LesError
from les_core.base.progress import batches
from les_core.base.randomness import derived_seed, isolated
from les_core.data.arrays import as_array, check_range

VALUES_PER_CALL = 1024 * 3 * 32 * 32


@torch.inference_mode(False)
def run_own_attack(
    attack: Callable[..., Any],
    images: np.ndarray,
    labels: np.ndarray | None,
    device: torch.device,
    seed: int,
) -> np.ndarray:
    """It is called with floats in [0, 1], and with labels if it takes a second argument."""
    attacked = np.empty_like(images)
    takes_labels = _accepts(attack, 2) and not (labels is None and _accepts(attack, 1))
    if takes_labels and labels is None:
        raise LesError("it takes labels, so give labels= or classifier=.")
    for rows in batches(len(images), max(1, VALUES_PER_CALL // images[0].size)):
        clean = torch.tensor(images[rows])
        given = [as_unit(clean, device).contiguous()]
        if takes_labels and labels is not None:
            given.append(torch.tensor(labels[rows], device=device))
        with isolated(derived_seed(seed, rows.start)), torch.enable_grad():
            levels = _levels(attack(*given), clean.shape)
        attacked[rows] = within_budget(None, clean, levels - clean)
    return attacked


def _accepts(function: Callable[..., Any], count: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError:
        return False
    return True


def _levels(result: Any, shape: Sequence[int]) -> Tensor:
    values = as_array(result)
    if not isinstance(values, np.ndarray) or values.shape != tuple(shape):
        found = getattr(values, "shape", f"a {type(result).__name__}")
        raise LesError(
            f"it must return only the images, of shape {tuple(shape)}, and gave {found}."
        )
    if values.dtype == np.uint8:
        return torch.tensor(values).float()
    if np.isnan(values).any():
        raise LesError("its images hold NaN.")
    check_range(values, "its result")
    return torch.tensor(values).float() * 255
