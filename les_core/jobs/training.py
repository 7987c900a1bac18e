"""What a worker does for a training run."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from les_core.attacks.cache import AttackCache
from les_core.base.device import torch_threads
from les_core.base.progress import Progress
from les_core.base.workspace import Workspace
from les_core.classifiers.library import default_roles
from les_core.classifiers.loading import load_classifier
from les_core.data.sources import PHOTO_TILES
from les_core.detectors.examples import Examples
from les_core.detectors.les import fitting
from les_core.detectors.les.presets import preset
from les_core.detectors.les.training import train_stage
from les_core.evaluation.suites import CONDITIONS
from les_core.jobs import evaluating
from les_core.jobs.evaluating import attack_cache, image_count
from les_core.jobs.runs import Run
from les_core.workflows.evaluation import Bench


def work(workspace: Workspace, folder: Path, progress: Progress, last_stage: int) -> None:
    run = Run(workspace, folder.name)
    plan, stages, cache = run.plan, run.stages(), attack_cache(workspace, run.plan.data, folder)
    substitute = load_classifier(plan.substitute, progress, workspace)
    examples = Examples(workspace, plan.data, plan.recipe, substitute, AttackCache(cache), progress)
    for depth in range(len(stages), min(last_stage, len(plan.recipe.stages))):
        watch = partial(run.write_stage, depth, live=True)
        stages.append(train_stage(plan.recipe, examples.pairs, stages, progress, watch))
        run.write_stage(depth, stages[-1])
    if len(stages) < len(plan.recipe.stages):
        return
    detector = replace(fitting.fit(examples, stages), name=run.name)
    # A first detector is worth having even if its evaluation fails; an earlier one is not risked.
    if not run.saved:
        detector.save(run.detector_path)
    evaluating.work(workspace, folder, progress, detector, plan.data, "standard")
    run.saved_marker.touch()


def warm_up(workspace: Workspace, progress: Progress) -> None:
    """What a run with the default settings needs: its imports, its pairs and its test attacks."""
    recipe, cache = preset("fast"), workspace.shared_cache
    substitute = load_classifier(default_roles(PHOTO_TILES).substitute, progress, workspace)
    examples = Examples(workspace, PHOTO_TILES, recipe, substitute, AttackCache(cache), progress)
    train_stage(
        recipe.with_stages(steps=[1] * len(recipe.stages)), examples.pairs, [], snapshot_count=2
    )
    count = image_count(examples.size, "standard")
    bench = Bench.load(workspace, PHOTO_TILES, examples.size, count, cache=cache, progress=progress)
    with torch_threads(1):  # Nobody waits for this yet, and someone may be waiting for a page.
        for condition in CONDITIONS["standard"]:
            bench.classifier.predict(bench.attacked(condition, progress=progress))
