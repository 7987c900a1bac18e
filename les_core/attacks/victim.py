"""A classifier as torchattacks needs to see it."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

View = Callable[[Tensor], Tensor]

RIVAL_CLASSES = 4


class Victim(nn.Module):
    """Shows a view of the logits, and reports each pass, which lets a listener cancel."""

    def __init__(self, network: nn.Module, view: View, on_pass: Callable[[], None]) -> None:
        super().__init__()
        self.network = network
        self.view = view
        self.on_pass = on_pass
        self.eval()

    def forward(self, images: Tensor) -> Tensor:
        self.on_pass()
        pixels = images.clone(memory_format=torch.channels_last)
        if pixels.requires_grad:
            # PGD-L2 calls view() on the gradient, which must therefore be contiguous.
            pixels.register_hook(Tensor.contiguous)
        return self.view(self.network(pixels))


def whole(logits: Tensor) -> Tensor:
    return logits


def lifted(logits: Tensor) -> Tensor:
    """C&W masks a class by zeroing it, which goes wrong when the others are negative."""
    return logits - logits.detach().amin(1, keepdim=True) + 1


def at_least_four(logits: Tensor) -> Tensor:
    """AutoAttack's loss reads the fourth logit, so add classes that never win."""
    never = logits.detach().amin(1, keepdim=True) - 10
    return torch.cat([logits, never.expand(-1, max(0, 4 - logits.shape[1]))], 1)


def top_classes(clean_logits: Tensor) -> View:
    """DeepFool and FAB take a backward pass a class. The clean prediction becomes class 0."""
    classes = clean_logits.topk(min(RIVAL_CLASSES, clean_logits.shape[1])).indices
    return lambda logits: logits.gather(1, classes)


def rest_against(target: int) -> View:
    """Leaving class 0 of this view means reaching the target, not just any wrong class."""

    def view(logits: Tensor) -> Tensor:
        rest = torch.cat([logits[:, :target], logits[:, target + 1 :]], 1)
        return lifted(torch.stack([rest.amax(1), logits[:, target]], 1))

    return view
