"""The one training loop. A stage trains a new layer on the frozen ones, or tunes them all."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from les_core.base.device import as_unit, plain_torch
from les_core.base.errors import LesError
from les_core.base.progress import Progress, silent
from les_core.base.randomness import derived_seed
from les_core.detectors.les.layer import MOVING_RIDGE, RIDGE, TrainableLayer
from les_core.detectors.les.losses import LOSSES
from les_core.detectors.les.network import EnergyNetwork, activations, energy
from les_core.detectors.les.pairs import Pairs
from les_core.detectors.les.recipe import Recipe, Stage
from les_core.detectors.les.runtime import OnnxEngine
from les_core.detectors.les.scoring import Scorer
from les_core.detectors.les.trace import Layers, Trace, TrainedStage

SNAPSHOTS = 20
MAX_JOINT_GRADIENT = 1.0
WHITENING_PIXELS = 256 * 32 * 32


@plain_torch()
@torch.enable_grad()
def train_stage(
    recipe: Recipe,
    pairs: Pairs,
    earlier: Sequence[TrainedStage],
    progress: Progress = silent,
    watch: Callable[[TrainedStage], None] = lambda snapshot: None,
    snapshot_count: int = SNAPSHOTS,
) -> TrainedStage:
    """Train the stage after `earlier`. It draws on its own seed, so a resumed run ends the same."""
    index = len(earlier)
    stage = recipe.stages[index]
    generator = torch.Generator().manual_seed(derived_seed(recipe.seed, index))
    so_far = earlier[-1].layers if earlier else ()
    kept = so_far if stage.width else ()
    frozen = EnergyNetwork(kept, recipe)

    def inputs_for(pixel_pairs: Tensor) -> Tensor:
        pixels = as_unit(pixel_pairs.flatten(0, 1), frozen.device)
        return frozen.activations[len(kept) - 1](frozen.last_output(pixels)) if kept else pixels

    def losses_of(energies: Tensor, attacked: Tensor, target: float = stage.target) -> Tensor:
        return LOSSES[recipe.loss](energies, attacked, recipe.natural_target, target)

    side = min(recipe.crop or pairs.size, pairs.size)
    sample, _ = pairs.draw(max(1, WHITENING_PIXELS // side**2), recipe.crop, generator)
    learning = _trainable(stage, so_far, inputs_for(sample), recipe, generator)
    optimiser, schedule = _optimiser(recipe, stage, learning)
    kinds = torch.tensor([[False], [True]], device=frozen.device)
    # Denser at the start, where the histograms move most.
    marks = np.unique((np.linspace(0, 1, snapshot_count) ** 2 * stage.steps).astype(np.int32))
    losses: list[float] = []
    snapshots: list[np.ndarray] = []

    def snapshot() -> TrainedStage:
        layers = (*kept, *(part.folded() for part in learning if isinstance(part, TrainableLayer)))
        energies = torch.from_numpy(
            Scorer(recipe, OnnxEngine(layers, recipe)).score(pairs.probe.flatten(0, 1))
        ).view(2, -1)
        losses.append(float(_finite(losses_of(energies, kinds.cpu()).mean(), index)))
        snapshots.append(energies.numpy())
        trace = Trace(marks[: len(losses)], np.array(losses, np.float32), np.stack(snapshots))
        return TrainedStage(layers, trace)

    for step in range(stage.steps):
        if step == marks[len(losses)]:
            watch(snapshot())
        # The authors' SGD takes one class a batch and sums its loss.
        classes = slice(step % 2, step % 2 + 1) if recipe.optimiser == "sgd" else slice(None)
        images, weights = (
            part[classes] for part in pairs.draw(recipe.batch, recipe.crop, generator)
        )
        each = weights.to(frozen.device) * sum(
            share * losses_of(energies.view(len(images), -1), kinds[classes], target)
            for energies, target, share in _judged(learning, inputs_for(images), recipe, stage)
        )
        optimiser.zero_grad()
        _finite(each.sum() if recipe.optimiser == "sgd" else each.mean(), index).backward()
        if not stage.width:
            # One outlying batch could otherwise silence every ReLU for good.
            nn.utils.clip_grad_norm_(learning.parameters(), MAX_JOINT_GRADIENT)
        optimiser.step()
        schedule.step()
        progress(f"Training stage {index + 1} of {len(recipe.stages)}", step + 1, stage.steps)
    return snapshot()


def _judged(
    learning: nn.Sequential, values: Tensor, recipe: Recipe, stage: Stage
) -> Iterator[tuple[Tensor, float, float]]:
    """The energies that the loss looks at, each with its target λa and its weight."""
    for place, part in enumerate(learning):
        values = part(values)
        if part is learning[-1]:
            yield energy(values), stage.target, 1
        elif recipe.earlier_weight and isinstance(part, TrainableLayer):
            yield energy(values), recipe.layers[place // 2].target, recipe.earlier_weight
            values = values.clone()  # The activation would overwrite what the gradient needs.


def _trainable(
    stage: Stage, so_far: Layers, sample: Tensor, recipe: Recipe, generator: torch.Generator
) -> nn.Sequential:
    if stage.width:
        return nn.Sequential(TrainableLayer(sample, len(so_far), recipe, generator))
    parts: list[nn.Module] = []
    for depth, (weights, activation) in enumerate(zip(so_far, activations(recipe), strict=False)):
        layer = TrainableLayer(sample, depth, recipe, generator, MOVING_RIDGE if parts else RIDGE)
        layer.resume_from(*weights)
        with torch.no_grad():
            sample = activation(layer(sample))
        parts += [layer, activation]
    return nn.Sequential(*parts[:-1])


def _optimiser(
    recipe: Recipe, stage: Stage, learning: nn.Module
) -> tuple[torch.optim.Optimizer, torch.optim.lr_scheduler.LRScheduler]:
    optimiser: torch.optim.Optimizer
    weights = list(learning.parameters())
    if recipe.optimiser == "sgd":
        optimiser = torch.optim.SGD(weights, stage.rate, momentum=0.6, weight_decay=5e-4)
        return optimiser, torch.optim.lr_scheduler.ConstantLR(optimiser, 1)
    if recipe.optimiser == "soap":
        from pytorch_optimizer import SOAP

        optimiser = SOAP(
            weights, stage.rate, (0.9, 0.99), weight_decay=0.02, precondition_frequency=25
        )
        rise, fall = 0.05 * stage.steps, 0.7 * stage.steps
        return optimiser, torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / rise, 1, (stage.steps - step) / fall)
        )
    optimiser = torch.optim.Adam(weights, stage.rate)
    return optimiser, torch.optim.lr_scheduler.OneCycleLR(optimiser, stage.rate, stage.steps + 1)


def _finite(loss: Tensor, index: int) -> Tensor:
    if not loss.isfinite():
        raise LesError(f"Training diverged in stage {index + 1}. Lower that stage's learning rate.")
    return loss
