"""The detector-aware attack: fool the classifier while the energy stays under the threshold."""

from collections.abc import Callable
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn
from torch.nn import functional

RATE = 0.06  # the longest step's length a pixel, as a share of ε
WARM_UP_STEPS = 10  # an easy image then wins with a smaller, quieter change
MOMENTUM = 0.8
BALANCE_RATE = 1.15


@dataclass
class ScoreLimit:
    """A score to keep under. `path` notes the first image's (margin, energy) at each step."""

    score: Callable[[Tensor], Tensor]  # of float pixels, with gradients
    goal: float
    path: list[tuple[float, float]] = field(default_factory=list)


def margin(logits: Tensor, labels: Tensor, target: int | None = None) -> Tensor:
    """How far the true class leads, or the target trails. Below zero, the attack has won."""
    chosen = labels if target is None else torch.full_like(labels, target)
    own = logits.gather(1, chosen[:, None])[:, 0]
    best_other = logits.scatter(1, chosen[:, None], -torch.inf).amax(1)
    return own - best_other if target is None else best_other - own


def slip_past(
    model: nn.Module,
    limit: ScoreLimit,
    images: Tensor,
    labels: Tensor,
    *,
    eps: float,
    steps: int,
    confidence: float,
    target: int | None,
) -> Tensor:
    """Every step is judged on 8-bit pixels, and an image stops as soon as it has won both ways.

    The two gradients differ a thousandfold in length, so each is normalised, and the detector's
    weight rises while the image is flagged and falls while it is not. The classifier's gradient
    is blurred at first, since the detector hears high frequencies best.
    """
    clean = (images * 255).round()
    low, high = (-clean).clamp(min=-eps), (255 - clean).clamp(max=eps)
    change, velocity, best = (torch.zeros_like(clean) for _ in range(3))
    weight = torch.full_like(clean[:, :1, :1, :1], 0.5)
    least_unfooled = torch.full_like(clean[:, 0, 0, 0], torch.inf)
    least_energy = least_unfooled.cpu().double()  # A Mac's GPU has no doubles.
    rows = torch.arange(len(clean), device=clean.device)
    for step in range(steps + 1):
        pixels = ((clean[rows] + change[rows].round()) / 255).requires_grad_()
        margins = margin(model(pixels), labels[rows], target)
        energies = limit.score(pixels)
        if rows[0] == 0:
            limit.path.append((margins[0].item(), energies[0].item()))
        unfooled = (margins.detach() + confidence).relu()
        # Scores are only ever compared, so their sign and scale do not matter.
        scores, scored = energies.detach().cpu().double(), rows.cpu()
        is_loud = (scores > limit.goal).to(rows.device)
        # Where both cannot be had, fooling comes first: it is still an attack.
        is_quieter = (unfooled == 0) & (scores < least_energy[scored]).to(rows.device)
        improved = (unfooled < least_unfooled[rows]) | is_quieter
        best[rows[improved]] = change[rows[improved]].round()
        least_unfooled[rows[improved]] = unfooled[improved]
        least_energy[scored] = scores.where(improved.cpu(), least_energy[scored])
        unfinished = is_loud | (unfooled > 0)
        if step == steps or not unfinished.any():
            break
        (fooling,) = torch.autograd.grad(margins.sum(), pixels)
        (hiding,) = torch.autograd.grad(energies.sum(), pixels)
        weight[rows] *= torch.where(is_loud, BALANCE_RATE, 1 / BALANCE_RATE).view(-1, 1, 1, 1)
        weight.clamp_(0.2, 5)
        elapsed = step / steps
        fooling = _unit(torch.lerp(_blurred(fooling), fooling, 0.5 * elapsed))
        fooling *= torch.where(unfooled > 0, 1, 0.1).view(-1, 1, 1, 1)
        direction = _unit(fooling + weight[rows] * _unit(hiding))
        velocity[rows] = MOMENTUM * velocity[rows] + (1 - MOMENTUM) * direction
        length = RATE * eps * min((step + 1) / WARM_UP_STEPS, 1 - 0.8 * elapsed)
        change[rows] = (change[rows] - length * _unit(velocity[rows])).clamp(low[rows], high[rows])
        rows = rows[unfinished]
    return (clean + best) / 255


def _unit(gradient: Tensor) -> Tensor:
    """Scaled to a root mean square of one in each image."""
    # By its peak first, since the squares of a very small or large gradient leave float32's range.
    peak = gradient.abs().amax((1, 2, 3), keepdim=True)
    gradient = gradient / peak.where(peak > 0, 1)
    return gradient / (gradient.square().mean((1, 2, 3), keepdim=True).sqrt() + 1e-20)


def _blurred(gradient: Tensor) -> Tensor:
    taps = gradient.new_tensor([0.25, 0.5, 0.25])
    kernel = torch.outer(taps, taps).expand(3, 1, 3, 3)
    return functional.conv2d(gradient, kernel, padding=1, groups=3)
