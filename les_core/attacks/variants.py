"""Two of torchattacks' classes, with one thing changed in each."""

import torch
import torchattacks
from torch import Tensor


class GreyPGD(torchattacks.PGD):
    """PGD on a one-channel image of mid-grey, whose change is added to all three colours."""

    def forward(self, images: Tensor, labels: Tensor) -> Tensor:
        self.images = images
        grey: Tensor = super().forward(torch.full_like(images[:, :1], 0.5), labels)
        return images + (grey - 0.5)

    def get_logits(self, grey: Tensor) -> Tensor:
        logits: Tensor = super().get_logits((self.images + (grey - 0.5)).clamp(0, 1))
        return logits


class PortableCW(torchattacks.CW):
    """The library builds its one-hot matrix on the default device, which fails on a GPU."""

    def f(self, outputs: Tensor, labels: Tensor) -> Tensor:
        with outputs.device:
            losses: Tensor = super().f(outputs, labels)
        return losses
