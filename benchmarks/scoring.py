"""Scoring speed, as a ratio to plain PyTorch in the same run."""

import multiprocessing
from functools import partial

import torch
from torch import nn

from benchmarks.timing import median_seconds
from les_core import load_detector


def plain_network(layers, padding):
    modules = []
    for kernel, bias in layers:
        convolution = nn.Conv2d(kernel.shape[1], len(kernel), 3, padding=padding)
        convolution.load_state_dict({"weight": torch.tensor(kernel), "bias": torch.tensor(bias)})
        modules += [convolution, nn.ReLU()]
    return nn.Sequential(*modules[:-1]).eval()


@torch.no_grad()
def plainly(network, images):
    return torch.cat([network(batch).abs().mean((1, 2, 3)) for batch in images.split(200)])


def compare(name, count, padding):
    """In a process of its own: what ran before decides how much the allocator slows each side."""
    detector = load_detector(name)
    images = torch.rand(count, 3, detector.size, detector.size)
    baseline = plain_network((load_detector("cifar10") if padding else detector).layers, padding)
    ours, plain = median_seconds(
        partial(detector.energy, images), partial(plainly, baseline, images), repeats=5
    )
    rival = "the paper's network" if padding else "its own layers"
    print(
        f"{name}, {count:,} images: {count / ours:,.0f} a second, {plain / ours:.1f} times {rival}",
        flush=True,
    )


if __name__ == "__main__":
    cases = [("cifar10", 2000), ("cifar10", 20_000), ("photo", 40)]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        pool.starmap(compare, [(*case, padding) for case in cases for padding in (1, 0)], 1)
