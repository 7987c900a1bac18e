"""What a worker does for a training run."""

import shutil
from functools import partial
from pathlib import Path

from les_core.attacks.cache import Attacker
from les_core.classifiers.classifier import load_classifier
from les_core.detector.library import saved_path
from les_core.detector.pipeline import Training
from les_core.detector.training import train_stage
from les_core.jobs.evaluating import evaluate
from les_core.jobs.runs import Run
from les_core.progress import Progress


def work(folder: Path, progress: Progress, last_stage: int) -> None:
    run, cache = Run(folder), folder / "attacks"
    plan, stages = run.plan, run.stages()
    substitute = load_classifier(plan.substitute, progress)
    training = Training(plan.data, plan.recipe, substitute, Attacker(cache), progress)
    for depth in range(len(stages), min(last_stage, len(plan.recipe.stages))):
        watch = partial(run.write_stage, depth, live=True)
        stages.append(train_stage(plan.recipe, training.pairs, stages, progress, watch))
        run.write_stage(depth, stages[-1])
    if len(stages) < len(plan.recipe.stages):
        return
    detector = training.finish(stages)
    # A first detector is worth having even if its evaluation fails; an earlier one is not risked.
    if not run.saved:
        detector.save(saved_path(run.name))
    evaluation = evaluate(detector, plan.data, "standard", progress, cache)
    detector.save(saved_path(run.name))
    run.write_evaluation(evaluation, "standard", plan.data)
    run.saved_marker.touch()
    shutil.rmtree(cache)
