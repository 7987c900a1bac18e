"""What a worker does to evaluate a user's detector."""

import shutil
from pathlib import Path
from typing import Any

from les_core.base.progress import Progress
from les_core.base.workspace import Workspace
from les_core.detectors.les.detector import LesDetector
from les_core.detectors.library import load_detector
from les_core.evaluation.results import Evaluation, Suite
from les_core.evaluation.suites import CONDITIONS
from les_core.jobs.runs import Run
from les_core.workflows.evaluation import Bench

TEST_PIXELS = 300 * 32 * 32
MIN_TEST_IMAGES = 30


def evaluate(
    workspace: Workspace,
    detector: LesDetector,
    data: str,
    suite: Suite,
    progress: Progress,
    cache: Path,
    **models: Any,
) -> Evaluation:
    images = max(MIN_TEST_IMAGES, TEST_PIXELS // detector.size**2)
    bench = Bench.load(
        workspace, data, detector.size, images, cache=cache, progress=progress, **models
    )
    return bench.evaluate(detector, CONDITIONS[suite], progress)


def work(
    workspace: Workspace,
    folder: Path,
    progress: Progress,
    detector: str,
    data: str,
    suite: Suite,
    **models: Any,
) -> None:
    cache = folder / "attacks"
    evaluation = evaluate(
        workspace, load_detector(detector, workspace), data, suite, progress, cache, **models
    )
    Run(workspace, detector).write_evaluation(evaluation, suite, data)
    shutil.rmtree(cache)
