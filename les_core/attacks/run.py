"""The one wrapper around every attack: 8-bit images in, 8-bit images within the budget out."""

import io
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout

import numpy as np
import torch
import torchattacks
from torch import Tensor

from les_core.attacks import victim
from les_core.attacks.adaptive import ScoreLimit
from les_core.attacks.catalogue import MINIMAL, Attack
from les_core.attacks.engines import build_engine, expected_passes
from les_core.attacks.universal import universal_change
from les_core.base.device import as_unit, plain_torch
from les_core.base.errors import LesError
from les_core.base.progress import Progress, batches, silent
from les_core.base.randomness import derived_seed, isolated
from les_core.classifiers.classifier import Classifier

ONE_AT_A_TIME = {"deepfool", "onepixel"}
GROWTH, GROWTH_ROUNDS = 1.3, 20


@plain_torch()
def run_attack(
    attack: Attack,
    model: Classifier,
    images: np.ndarray,
    labels: np.ndarray,
    *,
    seed: int = 0,
    limit: ScoreLimit | None = None,
    progress: Progress = silent,
    batch_size: int | None = None,
) -> np.ndarray:
    """Attack uint8 N×3×H×W images. One that the attack gives up on comes back unchanged."""
    attack = attack.within_limits()
    if images.dtype != np.uint8 or images.shape[1:] != model.input_shape:
        shape = "×".join(map(str, model.input_shape))
        raise LesError(f"{model.name} takes uint8 images of {shape}.")
    if attack.target is not None and attack.target >= len(model.classes):
        raise LesError(f"{model.name} has no class {attack.target}. Choose another target.")
    task = f"{attack.title} through {model.name}"
    if attack.name == "universal":
        change = universal_change(attack, model, images.shape[2:], seed, task, progress)
        return within_budget(attack, torch.tensor(images), change * 255).numpy()
    attacked = np.empty_like(images)
    passes = expected_passes(attack)
    total = len(images) * passes
    for batch in batches(
        len(images), 1 if attack.name in ONE_AT_A_TIME else batch_size or model.batch_size
    ):
        clean = torch.tensor(images[batch], device=model.device)
        marks = iter(range(batch.start * passes, total, len(clean)))
        last = (batch.start + len(clean)) * passes - 1

        def on_pass(marks: Iterator[int] = marks, last: int = last) -> None:
            progress(task, min(next(marks, last), last), total)

        batch_seed = derived_seed(seed, batch.start)
        truth = torch.tensor(labels[batch], device=model.device, dtype=torch.int64)
        # torchattacks draws from the global generators, reseeds them, and needs gradients.
        with isolated(batch_seed), torch.enable_grad():
            attacked[batch] = _attack_batch(
                attack, model, clean, truth, batch_seed, limit, on_pass
            ).cpu()
    progress(task, total, total)
    return attacked


def _attack_batch(
    attack: Attack,
    model: Classifier,
    clean: Tensor,
    labels: Tensor,
    seed: int,
    limit: ScoreLimit | None,
    on_pass: Callable[[], None],
) -> Tensor:
    network = model.rough_network if attack.kind.only_follows_gradients else model.network

    def propose(view: victim.View, rows: Tensor | slice, goal: Tensor, aim: int | None) -> Tensor:
        """The change that the engine asks for, in levels of 255."""
        start = as_unit(clean[rows], model.device).contiguous()
        engine = build_engine(
            attack, victim.Victim(network, view, on_pass), len(model.classes), start, seed, limit
        )
        if aim is not None and isinstance(engine, torchattacks.attack.Attack):
            with redirect_stdout(io.StringIO()):
                engine.set_mode_targeted_by_function(lambda _, y: torch.full_like(y, aim))
        return ((engine(start, goal).detach() - start) * 255).nan_to_num(0, 0, 0)

    view: victim.View
    if attack.kind.family != MINIMAL:
        view = victim.at_least_four if attack.name == "autoattack" else victim.whole
        return within_budget(attack, clean, propose(view, slice(None), labels, attack.target))

    def succeeded(images: Tensor, rows: Tensor) -> Tensor:
        found = model.network(as_unit(images, model.device)).argmax(1)
        return found != labels[rows] if attack.target is None else found == attack.target  # type: ignore[no-any-return]

    rows = torch.arange(len(clean), device=model.device)
    rows = rows[~succeeded(clean, rows)]
    result = clean.clone()
    if not len(rows):
        return result
    goal = torch.zeros_like(rows)
    if attack.target is not None:
        view = victim.rest_against(attack.target)
    elif attack.name == "cw":
        view, goal = victim.lifted, labels[rows]
    else:
        view = victim.top_classes(model.network(as_unit(clean[rows], model.device)))
    change = propose(view, rows, goal, None)
    # These stop a hair past the boundary, where rounding undoes them: stretch until they hold.
    result[rows] = within_budget(attack, clean[rows], change)
    for stretch in GROWTH ** np.arange(GROWTH_ROUNDS):
        on_pass()
        candidates = within_budget(attack, clean[rows], change * stretch)
        held = succeeded(candidates, rows)
        result[rows[held]] = candidates[held]
        rows, change = rows[~held], change[~held]
        if not change.any():
            break
    return result


def within_budget(attack: Attack | None, clean: Tensor, change: Tensor) -> Tensor:
    """Round to 8 bits and enforce the budget, whatever the engine did."""
    limits = attack.settings if attack else {}
    if eps := limits.get("eps"):
        change = change.clamp(-eps, eps)
    if radius := limits.get("radius"):
        while (too_long := change.round().flatten(1).norm(dim=1) > radius * 255).any():
            change[too_long] *= 0.99
    return (clean + change.round()).clamp(0, 255).to(torch.uint8)
