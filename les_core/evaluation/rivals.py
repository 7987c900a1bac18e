"""Other detectors that see only the image. Each chooses its settings on the held-out pairs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.flop_counter import FlopCounterMode

from les_core.detector.layer import patch_whitening
from les_core.detector.pairs import Pairs
from les_core.device import as_unit
from les_core.evaluation.metrics import roc_auc
from les_core.progress import batches
from les_core.randomness import isolated

CPU = torch.device("cpu")
PCA_TILE = 32
PCA_TAILS = (32, 64, 128, 256, 572, 1024, 2048)
PENALTIES = (1e-4, 1e-3, 1e-2, 1e-1)
CNN_RATE = 0.01


@dataclass(frozen=True)
class Rival:
    forward: Callable[[Tensor], Tensor]  # float pixels to scores; higher is more suspect
    parameters: int
    uncounted_operations: int = 0  # those that torch's counter does not see

    @torch.no_grad()
    def score(self, images: np.ndarray | Tensor) -> np.ndarray:
        pixels = torch.as_tensor(images)
        scores = [self.forward(as_unit(pixels[batch], CPU)) for batch in batches(len(pixels), 64)]
        return torch.cat(scores).numpy()


def count_operations(score: Callable[[np.ndarray], object], size: int) -> int:
    """Multiply-adds of convolutions and matrix products, for one image."""
    with FlopCounterMode(display=False) as counter:
        score(np.zeros((1, 3, size, size), np.uint8))
    return int(counter.get_total_flops() // 2)


def _best(candidates: list[Rival], pairs: Pairs) -> Rival:
    """The first, which is the cheapest, among equals."""
    return max(candidates, key=lambda rival: roc_auc(*map(rival.score, pairs.probe)))


def fit_pca(natural: np.ndarray, pairs: Pairs) -> Rival:
    """The mean square of an image's weakest whitened principal components."""

    def tiles(pixels: Tensor) -> Tensor:
        return functional.unfold(pixels, PCA_TILE, stride=PCA_TILE).transpose(1, 2)

    samples = tiles(as_unit(torch.from_numpy(natural), CPU)).flatten(0, 1).double()
    variances, directions = torch.linalg.eigh(samples.T.cov())
    centre = samples.mean(0).float()
    whitening = (directions * (variances.clamp(min=0) + 1e-9).rsqrt()).float()

    def with_tail(count: int) -> Rival:
        weakest = whitening[:, :count].contiguous()
        return Rival(
            lambda pixels: ((tiles(pixels) - centre) @ weakest).square().mean((1, 2)),
            weakest.numel() + centre.numel(),
        )

    return _best([with_tail(count) for count in PCA_TAILS], pairs)


def fit_fourier(pairs: Pairs) -> Rival:
    """Logistic regression on the log magnitudes of each colour's spectrum."""

    def features(pixels: Tensor) -> Tensor:
        return (torch.fft.rfft2(pixels).abs() + 1e-2).log().flatten(1)  # type: ignore[no-any-return]

    samples = features(as_unit(pairs.training.flatten(0, 1), CPU)).numpy()
    scaler = StandardScaler().fit(samples)
    samples, kinds = scaler.transform(samples), np.repeat([0, 1], len(samples) // 2)
    points = pairs.size**2

    def with_penalty(inverse_strength: float) -> Rival:
        model = LogisticRegression(C=inverse_strength, max_iter=500).fit(samples, kinds)
        weights = torch.tensor(model.coef_.T / scaler.scale_[:, None], dtype=torch.float32)
        transform = round(3 * points * np.log2(points))
        return Rival(lambda pixels: (features(pixels) @ weights)[:, 0], len(weights) + 1, transform)

    return _best([with_penalty(penalty) for penalty in PENALTIES], pairs)


def fit_cnn(pairs: Pairs, steps: int, batch: int, seed: int) -> Rival:
    """A binary classifier trained end to end. Its input is whitened too, or it would stall."""
    generator = torch.Generator().manual_seed(seed)
    sample = as_unit(pairs.draw(256, None, generator)[0].flatten(0, 1), CPU)
    with isolated(seed):
        layers: list[nn.Module] = [whiten := nn.Conv2d(3, 27, 3, bias=False)]
        for inputs, outputs, kernel, stride in ((27, 16, 1, 1), (16, 32, 3, 2), (32, 32, 3, 2)):
            layers += [
                nn.Conv2d(inputs, outputs, kernel, stride, bias=False),
                nn.BatchNorm2d(outputs),
                nn.ReLU(inplace=True),
            ]
        network = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(32, 1))
    whiten.weight.requires_grad_(False).copy_(patch_whitening(sample, generator).view(27, 3, 3, 3))
    optimiser = torch.optim.Adam(network[1:].parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, CNN_RATE, steps + 1)
    kinds = torch.tensor([0.0, 1.0]).repeat_interleave(batch)
    for _ in range(steps):
        images = as_unit(pairs.draw(batch, None, generator)[0].flatten(0, 1), CPU)
        optimiser.zero_grad()
        functional.binary_cross_entropy_with_logits(network(images)[:, 0], kinds).backward()
        optimiser.step()
        schedule.step()
    network.eval()
    return Rival(lambda pixels: network(pixels)[:, 0], sum(p.numel() for p in network.parameters()))
