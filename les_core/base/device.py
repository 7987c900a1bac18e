"""The device that networks run on, and the form in which they take pixels."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from les_core.base.errors import LesError


def best_device() -> torch.device:
    """CUDA where present, otherwise the CPU. LES_DEVICE overrides the choice."""
    if chosen := os.environ.get("LES_DEVICE"):
        try:
            device = torch.empty(0, device=chosen).device
        except (RuntimeError, AssertionError) as error:
            raise LesError(
                f"LES_DEVICE={chosen} is not available. Unset it, or use cpu."
            ) from error
    else:
        # Not a Mac's MPS: it is unsafe across threads, and has been wrong with channels last.
        device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if device.type == "cuda":
        # Whitened kernels cancel large terms, which TF32's ten bits cannot do.
        torch.backends.cudnn.allow_tf32 = False
        torch.backends.cudnn.deterministic = True
    return device


def as_unit(images: Tensor, device: torch.device) -> Tensor:
    """Float pixels in [0, 1], in the memory layout in which convolutions are quickest."""
    pixels = images.to(device, torch.float32, memory_format=torch.channels_last)
    return pixels.div_(255) if images.dtype == torch.uint8 else pixels


def has_quick_bfloat16(device: torch.device) -> bool:
    """Elsewhere torch emulates it, many times more slowly."""
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@contextmanager
def plain_torch() -> Iterator[None]:
    """Out of the caller's inference mode, which passes no gradient, and out of their autocast."""
    wants_gradients = torch.is_grad_enabled()
    with (
        torch.inference_mode(False),
        torch.set_grad_enabled(wants_gradients),
        torch.autocast("cpu", enabled=False),
        torch.autocast("cuda", enabled=False),
    ):
        yield


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
