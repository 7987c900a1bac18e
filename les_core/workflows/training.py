"""From a data set's name to a calibrated detector."""

import time
from pathlib import Path

import numpy as np
import torch

from les_core.attacks.cache import AttackCache
from les_core.base.progress import Progress, silent
from les_core.base.workspace import Workspace
from les_core.classifiers.classifier import load_classifier
from les_core.classifiers.library import default_roles
from les_core.detectors.examples import Examples
from les_core.detectors.les import fitting
from les_core.detectors.les.detector import LesDetector
from les_core.detectors.les.pairs import Pairs
from les_core.detectors.les.presets import preset
from les_core.detectors.les.recipe import Recipe
from les_core.detectors.les.trace import TrainedStage
from les_core.detectors.les.training import train_stage


def train_detector(
    data: str | Path = "photo-tiles",
    recipe: Recipe | str = "fast",
    *,
    substitute: str | Path | None = None,
    cache: str | Path | None = None,
    progress: Progress = silent,
    workspace: Workspace | None = None,
) -> LesDetector:
    """Attack, train every stage and calibrate, at the substitute model's input size."""
    workspace = workspace or Workspace.from_environment()
    recipe = preset(recipe) if isinstance(recipe, str) else recipe
    substitute = substitute or default_roles(str(data), recipe.size).substitute
    model = load_classifier(substitute, progress, workspace)
    attacks_made = AttackCache(Path(cache) if cache else None)
    return fitting.fit(Examples(workspace, str(data), recipe, model, attacks_made, progress))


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
