"""From a data set's name to a calibrated detector."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from les_core.attacks.cache import Attacker
from les_core.classifiers.classifier import Classifier, load_classifier
from les_core.classifiers.library import default_roles
from les_core.data.dataset import Part, PartName
from les_core.data.sources import data_label, read_part
from les_core.detector.calibration import Calibration
from les_core.detector.detector import Detector, DetectorHeader, Provenance
from les_core.detector.mixture import MODELS, calibrate_by_size, make_mixture
from les_core.detector.pairs import Pairs, make_pairs
from les_core.detector.photo_pool import PhotoPool, read_pool
from les_core.detector.presets import preset
from les_core.detector.recipe import Recipe
from les_core.detector.trace import TrainedStage
from les_core.detector.training import SNAPSHOTS, train_stage
from les_core.errors import LesError
from les_core.progress import Progress, silent
from les_core.storage import versions


@dataclass
class Training:
    """The steps of a run, for callers that stop between them."""

    data: str
    recipe: Recipe
    substitute: Classifier
    attacker: Attacker
    progress: Progress = silent
    parts: Mapping[PartName, Part] = field(default_factory=dict)  # instead of the data's own
    snapshots: int = SNAPSHOTS

    def __post_init__(self) -> None:
        side = min(self.substitute.size, self.recipe.crop or self.substitute.size)
        if side < self.recipe.smallest_image:
            raise LesError(f"{side} pixels are too few for so many layers. Turn padding on.")

    def part(self, name: PartName, limit: int | None = None) -> Part:
        if name in self.parts:
            return self.parts[name][:limit]
        return read_part(self.data, name, self.substitute.size, limit, self.progress)

    @cached_property
    def pool(self) -> PhotoPool:
        return read_pool(self.data, self.substitute.size, self.progress)

    @cached_property
    def pairs(self) -> Pairs:
        if self.recipe.any_picture:
            return make_mixture(self.pool, self.recipe, self.attacker, self.progress)
        part = self.part("train", self.recipe.images)
        return make_pairs(part, self.substitute, self.recipe, self.attacker, self.progress)

    def finish(self, earlier: Sequence[TrainedStage] = ()) -> Detector:
        """Train the stages that are left, and calibrate."""
        stages = list(earlier)
        while len(stages) < len(self.recipe.stages):
            stages.append(
                train_stage(
                    self.recipe, self.pairs, stages, self.progress, snapshot_count=self.snapshots
                )
            )
        label, size = data_label(self.data), self.substitute.size
        provenance = Provenance(
            data=label,
            substitute=", ".join(MODELS) if self.recipe.any_picture else self.substitute.name,
            pairs=self.pairs.training.shape[1],
            versions=versions(),
        )
        header = DetectorHeader(
            recipe=self.recipe,
            provenance=provenance,
            calibrated_on=label,
            size=size,
            sides=(size,),
            span=None,
        )
        traces = tuple(stage.trace for stage in stages)
        nothing = Calibration((size,), np.empty((1, 0)))
        detector = Detector(self.recipe.name, header, stages[-1].layers, traces, nothing)
        if self.recipe.any_picture:
            by_size = calibrate_by_size(detector.network, self.pool, self.progress)
            return replace(detector, header=header.changed(sides=by_size.sides), by_size=by_size)
        return detector.recalibrated(self.part("calibration").images, label)


def train_detector(
    data: str | Path = "photo-tiles",
    recipe: Recipe | str = "fast",
    *,
    substitute: str | Path | None = None,
    cache: str | Path | None = None,
    progress: Progress = silent,
) -> Detector:
    """Attack, train every stage and calibrate, at the substitute model's input size."""
    data, attacker = str(data), Attacker(Path(cache) if cache else None)
    recipe = preset(recipe) if isinstance(recipe, str) else recipe
    model = load_classifier(substitute or default_roles(data, recipe.size).substitute, progress)
    return Training(data, recipe, model, attacker, progress).finish()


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
