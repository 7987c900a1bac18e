"""A convolution in the form in which it is trained."""

import numpy as np
import torch
from torch import Tensor, nn

from les_core.detectors.les.network import convolve
from les_core.detectors.les.recipe import Recipe

PATCHES = 60_000
MAX_VALUES = 24_000_000
# Added to every variance, as a share of the largest: dead channels must not be magnified.
RIDGE = 1e-7
# Far more where the inputs are being trained too, since a dead channel may wake.
MOVING_RIDGE = 1e-4
# A layer that is clipped starts so loud that a faint attack already nears the limit.
CLIPPED_GAIN = 4


def patch_whitening(
    inputs: Tensor, generator: torch.Generator, ridge: float = RIDGE, side: int = 3
) -> Tensor:
    """C^(−1/2), for the covariance C of the patches of N×channels×H×W inputs.

    A perturbation lies in the weakest directions of C, which plain gradient descent takes
    hundreds of thousands of steps to reach. After whitening, all directions are equally near.
    """
    windows = inputs.unfold(2, side, 1).unfold(3, side, 1)
    count, channels, rows, columns = windows.shape[:4]
    patches = min(PATCHES, MAX_VALUES // (side**2 * channels))
    image, row, column = (
        torch.randint(limit, (patches,), generator=generator) for limit in (count, rows, columns)
    )
    covariance = windows[image, :, row, column].flatten(1).cpu().double().T.cov()
    variances, directions = torch.linalg.eigh(covariance)
    scales = (variances.clamp(min=0) + ridge * variances.max() + 1e-12).rsqrt()
    return ((directions * scales) @ directions.T).float().to(inputs.device)  # type: ignore[no-any-return]


class TrainableLayer(nn.Module):
    """Its kernel is U·C^(−1/2) on centred inputs; without whitening, it is U itself."""

    def __init__(
        self,
        inputs: Tensor,
        depth: int,
        recipe: Recipe,
        generator: torch.Generator,
        ridge: float = RIDGE,
    ) -> None:
        super().__init__()
        stage, is_first = recipe.layers[depth], depth == 0
        channels, width = inputs.shape[1], stage.width
        fan_in = stage.kernel**2 * channels
        if recipe.optimiser == "whitened" or (recipe.optimiser == "soap" and is_first):
            self.centre = inputs.mean((0, 2, 3), keepdim=True)
            self.whitening = patch_whitening(inputs, generator, ridge, stage.kernel)
            self.whitening *= CLIPPED_GAIN if recipe.saturate and is_first else 1
        else:
            self.centre = inputs.new_zeros(1, channels, 1, 1)
            self.whitening = torch.eye(fan_in, device=inputs.device)
        # The range that torch starts any convolution in, drawn from this run's own generator.
        start = (2 * torch.rand(width, fan_in + 1, generator=generator) - 1) / fan_in**0.5
        self.free_kernel = nn.Parameter(start[:, :-1].clone())
        self.bias = nn.Parameter(start[:, -1].clone())
        self.norm = nn.BatchNorm2d(width) if recipe.batch_norm else None
        self.shape = (width, channels, stage.kernel, stage.kernel)
        self.stride, self.padding = stage.stride, recipe.border(stage)
        self.to(inputs.device)

    @torch.no_grad()
    def resume_from(self, kernel: np.ndarray, bias: np.ndarray) -> None:
        """The inverse of folding: start as this plain convolution."""
        weights = torch.tensor(kernel).double()
        self.free_kernel.copy_(weights.flatten(1) @ self.whitening.cpu().double().inverse())
        self.bias.copy_(torch.tensor(bias) + (weights * self.centre.cpu()).sum((1, 2, 3)))
        self.norm = None

    def convolution(self) -> tuple[Tensor, Tensor]:
        """Centring the inputs is the same as shifting the bias, which is far less work."""
        kernel = (self.free_kernel @ self.whitening).view(self.shape)
        return kernel, self.bias - (kernel * self.centre).sum((1, 2, 3))

    def forward(self, inputs: Tensor) -> Tensor:
        output = convolve(inputs, *self.convolution(), self.stride, self.padding)
        return self.norm(output) if self.norm else output

    @torch.no_grad()
    def folded(self) -> tuple[np.ndarray, np.ndarray]:
        """The kernel and bias of the plain convolution that computes the same."""
        kernel, bias = (part.cpu() for part in self.convolution())
        if self.norm:
            norm = {name: value.cpu() for name, value in self.norm.state_dict().items()}
            scale = norm["weight"] * (norm["running_var"] + self.norm.eps).rsqrt()
            kernel = kernel * scale.view(-1, 1, 1, 1)
            bias = (bias - norm["running_mean"]) * scale + norm["bias"]
        return kernel.numpy(), bias.numpy()
