"""Natural images beside their attacked copies: what a detector learns from."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from les_core.attacks.cache import AttackCache
from les_core.base.errors import LesError
from les_core.base.progress import Progress, portion, silent
from les_core.classifiers.classifier import Classifier
from les_core.data.dataset import ImageSet
from les_core.detectors.les.recipe import Recipe

MIN_PAIRS = 8
# Not the recipe's seed, so that runs which differ only in theirs share their attacked images.
ATTACK_SEED = 0
MAX_PROBE_IMAGES = 160


@dataclass(frozen=True)
class Pairs:
    training: Tensor  # uint8, 2×N×3×H×W: natural, then attacked
    probe: Tensor  # likewise, from images that no step trains on
    false_alarm_weight: Tensor  # the weight of each training pair's natural image

    @property
    def size(self) -> int:
        return self.training.shape[-1]

    def draw(
        self, count: int, crop: int | None, generator: torch.Generator
    ) -> tuple[Tensor, Tensor]:
        """Random pairs, 2×count×3×H×W, and their images' weights. A pair is cropped alike."""
        rows = torch.randint(self.training.shape[1], (count,), generator=generator)
        weights = torch.stack([self.false_alarm_weight[rows], torch.ones(count)])
        if crop is None or crop >= self.size:
            return self.training[:, rows], weights
        tops, lefts = torch.randint(self.size - crop + 1, (2, count), generator=generator)
        windows = self.training.unfold(3, crop, 1).unfold(4, crop, 1).permute(0, 1, 3, 4, 2, 5, 6)
        return windows[:, rows, tops, lefts], weights


def make_pairs(
    part: ImageSet,
    substitute: Classifier,
    recipe: Recipe,
    attacks_made: AttackCache,
    progress: Progress = silent,
) -> Pairs:
    """Images take the recipe's attacks in turn; too few images each take several."""
    attacks = recipe.attacks
    slots = np.arange(min(recipe.images, len(part) * len(attacks)))
    rounds, sources = np.divmod(slots, len(part))
    natural, labels = part.images[sources], substitute.labels_for(part)[sources]
    turns = (sources + rounds) % len(attacks)
    attacked = np.empty_like(natural)
    for index, attack in enumerate(attacks):
        rows = turns == index
        report = portion(progress, "Attacking the training images", index, len(attacks))
        attacked[rows] = attacks_made(
            attack, substitute, natural[rows], labels[rows], ATTACK_SEED, report
        )
    # An image that came back unchanged is no adversarial example.
    changed = (attacked != natural).any((1, 2, 3))
    held_out = sources < min(MAX_PROBE_IMAGES, len(part) // 8)
    training, probe = changed & ~held_out, changed & held_out
    if training.sum() < MIN_PAIRS or not probe.any():
        raise LesError(
            f"{recipe.attack.kind.title} changed only {changed.sum()} of {len(slots)} images, "
            "too few to train on. Choose a stronger attack, or more images."
        )
    both = np.stack([natural, attacked])
    last = turns == len(attacks) - 1

    def with_copies(chosen: np.ndarray) -> Tensor:
        copies = [
            np.stack([copy.change(side, seed) for side in both[:, chosen & last]])
            for seed, copy in enumerate(recipe.copies)
        ]
        return torch.from_numpy(np.concatenate([both[:, chosen], *copies], 1))

    weights = torch.tensor([1.0, *(copy.false_alarm_weight for copy in recipe.copies)])
    counts = torch.tensor([training.sum(), *[(training & last).sum()] * len(recipe.copies)])
    return Pairs(with_copies(training), with_copies(probe), weights.repeat_interleave(counts))
