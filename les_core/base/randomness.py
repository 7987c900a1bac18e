"""Seeded use of the global generators, for libraries that know no other."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

_generators = threading.RLock()


def derived_seed(*parts: int) -> int:
    return int(np.random.SeedSequence(parts).generate_state(1)[0])


@contextmanager
def isolated(seed: int) -> Iterator[None]:
    """One user at a time, and the generators are left as they were found."""
    with _generators, torch.random.fork_rng():
        numpy_state = np.random.get_state()
        np.random.seed(seed)
        torch.manual_seed(seed)
        try:
            yield
        finally:
            np.random.set_state(numpy_state)


class SameDraws(TorchFunctionMode):
    """Every image of a batch gets the random start that it would get alone."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func.__name__ not in ("uniform_", "normal_", "randn_like"):
            return func(*args, **(kwargs or {}))
        first = func(args[0][:1].clone(), *args[1:], **(kwargs or {}))
        return (args[0] if func.__name__.endswith("_") else args[0].clone()).copy_(first)
