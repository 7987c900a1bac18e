"""What a worker does for a training run."""

import shutil
from functools import partial
from pathlib import Path

from les_core.attacks.cache import AttackCache
from les_core.base.progress import Progress
from les_core.base.workspace import Workspace
from les_core.classifiers.classifier import load_classifier
from les_core.detectors.examples import Examples
from les_core.detectors.les import fitting
from les_core.detectors.les.training import train_stage
from les_core.jobs.evaluating import evaluate
from les_core.jobs.runs import Run


def work(workspace: Workspace, folder: Path, progress: Progress, last_stage: int) -> None:
    run, cache = Run(workspace, folder.name), folder / "attacks"
    plan, stages = run.plan, run.stages()
    substitute = load_classifier(plan.substitute, progress, workspace)
    examples = Examples(workspace, plan.data, plan.recipe, substitute, AttackCache(cache), progress)
    for depth in range(len(stages), min(last_stage, len(plan.recipe.stages))):
        watch = partial(run.write_stage, depth, live=True)
        stages.append(train_stage(plan.recipe, examples.pairs, stages, progress, watch))
        run.write_stage(depth, stages[-1])
    if len(stages) < len(plan.recipe.stages):
        return
    detector = fitting.fit(examples, stages)
    # A first detector is worth having even if its evaluation fails; an earlier one is not risked.
    if not run.saved:
        detector.save(run.detector_path)
    evaluation = evaluate(workspace, detector, plan.data, "standard", progress, cache)
    detector.save(run.detector_path)
    run.write_evaluation(evaluation, "standard", plan.data)
    run.saved_marker.touch()
    shutil.rmtree(cache)
