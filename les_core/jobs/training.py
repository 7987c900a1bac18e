"""What a worker does for a training run."""

import shutil
from functools import partial
from pathlib import Path

from les_core.attacks.cache import Attacker
from les_core.classifiers.classifier import load_classifier
from les_core.detector.library import saved_path
from les_core.detector.pipeline import Training
from les_core.detector.training import train_stage
from les_core.evaluation.evaluate import STANDARD_ATTACKS, Bench, conditions_for
from les_core.evaluation.results import evaluation_path
from les_core.jobs.runs import Run
from les_core.progress import Progress

TEST_PIXELS = 300 * 32 * 32
MIN_TEST_IMAGES = 30


def work(folder: Path, progress: Progress, last_stage: str) -> None:
    run, cache = Run(folder), folder / "attacks"
    plan, stages = run.plan, run.stages()
    substitute = load_classifier(plan.substitute, progress)
    training = Training(plan.data, plan.recipe, substitute, Attacker(cache), progress)
    for depth in range(len(stages), min(int(last_stage), len(plan.recipe.stages))):
        watch = partial(run.write_stage, depth, live=True)
        stages.append(train_stage(plan.recipe, training.pairs, stages, progress, watch))
        run.write_stage(depth, stages[-1])
    if len(stages) < len(plan.recipe.stages):
        return
    detector = training.finish(stages)
    detector.save(saved_path(run.name))
    images = max(MIN_TEST_IMAGES, TEST_PIXELS // detector.size**2)
    bench = Bench.load(plan.data, detector.size, images, cache=cache, progress=progress)
    evaluation = bench.evaluate(detector, conditions_for(STANDARD_ATTACKS), progress)
    evaluation.save(evaluation_path(run.name))
    run.saved_marker.touch()
    shutil.rmtree(cache)
