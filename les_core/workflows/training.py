"""From a data set's name to a calibrated detector."""

import time
from pathlib import Path

import numpy as np
import torch
from torch import nn

from les_core.attacks.cache import AttackCache
from les_core.base.progress import Progress, silent
from les_core.base.workspace import Workspace
from les_core.classifiers.library import default_roles
from les_core.classifiers.loading import as_classifier
from les_core.data.sources import native_size
from les_core.detectors.detector import Detector
from les_core.detectors.examples import Examples
from les_core.detectors.les.pairs import Pairs
from les_core.detectors.les.presets import preset
from les_core.detectors.les.recipe import Recipe
from les_core.detectors.les.trace import TrainedStage
from les_core.detectors.les.training import train_stage
from les_core.detectors.registry import find_kind, fit_detector


def train_detector(
    data: str | Path = "photo-tiles",
    recipe: Recipe | str | None = None,
    *,
    kind: str = "les",
    substitute: str | Path | nn.Module | None = None,
    cache: str | Path | None = None,
    progress: Progress = silent,
    workspace: Workspace | None = None,
) -> Detector:
    """Attack, fit and calibrate, at the substitute model's input size.

    For a kind that looks into a classifier, the substitute is that classifier.
    """
    workspace, data, chosen = workspace or Workspace.from_environment(), str(data), find_kind(kind)
    recipe = preset(recipe) if isinstance(recipe, str) else recipe or chosen.recipe
    size = recipe.size or native_size(data)
    given = usual_model(kind, data, recipe) if substitute is None else substitute
    model = as_classifier(given, np.zeros((2, 3, size, size), np.uint8), progress, workspace)
    attacks_made = AttackCache(Path(cache) if cache else None)
    return fit_detector(kind, Examples(workspace, data, recipe, model, attacks_made, progress))


def usual_model(kind: str, data: str, recipe: Recipe) -> str:
    roles = default_roles(data, recipe.size)
    return roles.classifier if find_kind(kind).reads_classifier else roles.substitute


def estimate_seconds(recipe: Recipe, size: int) -> float:
    """The stages' duration on this machine, from a few real steps on random pixels."""
    timed_steps = 8
    short = recipe.with_stages(
        steps=(timed_steps,) * len(recipe.stages), rate=(1e-9,) * len(recipe.stages)
    )
    noise = torch.randint(256, (2, 8, 3, size, size), dtype=torch.uint8)
    stages: list[TrainedStage] = []
    ticks: list[float] = []
    for _ in recipe.stages:
        stages.append(
            train_stage(
                short,
                Pairs(noise, noise[:, :1], torch.ones(8)),
                stages,
                lambda *_: ticks.append(time.monotonic()),
                snapshot_count=2,
            )
        )
    step_seconds = np.median(np.diff(np.reshape(ticks, (-1, timed_steps))), axis=1)
    return float(step_seconds @ [stage.steps for stage in recipe.stages])
