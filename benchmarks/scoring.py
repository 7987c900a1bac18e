"""Scoring speed, as a ratio to plain PyTorch in the same run."""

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


for name, count in (("cifar10", 200), ("cifar10", 2000), ("cifar10", 20_000), ("photo", 40)):
    detector = load_detector(name)
    images = torch.rand(count, 3, detector.size, detector.size)
    ours, paper, own = median_seconds(
        partial(detector.energy, images),
        partial(plainly, plain_network(load_detector("cifar10").layers, 1), images),
        partial(plainly, plain_network(detector.layers, 0), images),
    )
    print(
        f"{name}, {count:,} images: {count / ours:,.0f} a second; {paper / ours:.1f} times the "
        f"paper's network, {own / ours:.1f} times its own layers"
    )
