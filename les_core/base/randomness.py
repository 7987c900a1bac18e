"""Seeded use of the global generators, for libraries that know no other."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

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
