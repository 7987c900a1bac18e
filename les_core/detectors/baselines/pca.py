"""The mean square of an image's weakest whitened principal components."""

import torch
from torch import Tensor
from torch.nn import functional

from les_core.base.device import as_unit
from les_core.data.sources import read_split
from les_core.detectors.baselines.formula import CPU, FormulaDetector, best_of
from les_core.detectors.examples import Examples

PCA_TILE = 32
PCA_TAILS = (32, 64, 128, 256, 572, 1024, 2048)
# It needs more natural tiles than a tile has values, and they cost no attack.
PCA_TILES = 8000


def fit(examples: Examples) -> FormulaDetector:

    def tiles(pixels: Tensor) -> Tensor:
        return functional.unfold(pixels, PCA_TILE, stride=PCA_TILE).transpose(1, 2)

    count = PCA_TILES // (examples.size // PCA_TILE) ** 2
    images = read_split(examples.workspace, examples.data, "train", examples.size, count).images
    natural = images[examples.pairs.probe.shape[1] :]  # The held-out pairs come from the first.
    samples = tiles(as_unit(torch.from_numpy(natural), CPU)).flatten(0, 1).double()
    variances, directions = torch.linalg.eigh(samples.T.cov())
    centre = samples.mean(0).float()
    whitening = (directions * (variances.clamp(min=0) + 1e-9).rsqrt()).float()

    def with_tail(count: int) -> FormulaDetector:
        weakest = whitening[:, :count].contiguous()
        return FormulaDetector(
            name="pca",
            size=examples.size,
            formula=lambda pixels: ((tiles(pixels) - centre) @ weakest).square().mean((1, 2)),
            weights=weakest.numel() + centre.numel(),
        )

    return best_of(examples, [with_tail(count) for count in PCA_TAILS])
