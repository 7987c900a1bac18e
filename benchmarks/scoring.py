"""Scoring speed, as a ratio to plain PyTorch in the same run."""

import multiprocessing
from functools import partial

import torch
from torch import nn

from benchmarks.timing import median_seconds
from les_core import load_detector, read_image
from les_core.data.tiles import bundled_photos


def plain_network(detector):
    modules, network = [], detector.network
    for (kernel, bias), geometry, activation in zip(
        detector.layers, network.geometry, network.activations, strict=True
    ):
        convolution = nn.Conv2d(kernel.shape[1], len(kernel), kernel.shape[2], *geometry)
        convolution.load_state_dict({"weight": torch.tensor(kernel), "bias": torch.tensor(bias)})
        modules += [convolution, activation]
    return nn.Sequential(*modules[:-1]).eval()


@torch.no_grad()
def plainly(network, images):
    return torch.cat([network(batch).abs().mean((1, 2, 3)) for batch in images.split(200)])


def compare(name, count, against_paper):
    """In a process of its own: what ran before decides how much the allocator slows each side."""
    detector = load_detector(name)
    images = torch.rand(count, 3, detector.size, detector.size)
    baseline = plain_network(load_detector("cifar10-paper") if against_paper else detector)
    ours, plain = median_seconds(
        partial(detector.energy, images), partial(plainly, baseline, images), repeats=5
    )
    rival = "the paper's network" if against_paper else "its own layers"
    print(
        f"{name}, {count:,} images: {count / ours:,.0f} a second, {plain / ours:.1f} times {rival}",
        flush=True,
    )


def large_pictures():
    detector, photo = load_detector(), read_image(bundled_photos()[1])
    for size in ((1280, 960), (4000, 3000), (12_640, 9480)):
        (seconds,) = median_seconds(partial(detector.judge, photo.resize(size)), repeats=2)
        print(f"general, one picture of {size[0] * size[1] / 1e6:.1f} megapixels: {seconds:.2f} s")


if __name__ == "__main__":
    cases = [("cifar10", 2000), ("cifar10", 20_000), ("general", 40)]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        pool.starmap(compare, [(*case, paper) for case in cases for paper in (True, False)], 1)
    large_pictures()
