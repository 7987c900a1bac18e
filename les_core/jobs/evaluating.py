"""What a worker does to evaluate a user's detector."""

import shutil
from pathlib import Path
from typing import Any

from les_core.detector.detector import Detector
from les_core.detector.library import load_detector
from les_core.evaluation.evaluate import Bench
from les_core.evaluation.results import Evaluation, Suite
from les_core.evaluation.suites import CONDITIONS
from les_core.jobs.runs import Run
from les_core.progress import Progress

TEST_PIXELS = 300 * 32 * 32
MIN_TEST_IMAGES = 30


def evaluate(
    detector: Detector, data: str, suite: Suite, progress: Progress, cache: Path, **models: Any
) -> Evaluation:
    images = max(MIN_TEST_IMAGES, TEST_PIXELS // detector.size**2)
    bench = Bench.load(data, detector.size, images, cache=cache, progress=progress, **models)
    return bench.evaluate(detector, CONDITIONS[suite], progress)


def work(
    folder: Path, progress: Progress, detector: str, data: str, suite: Suite, **models: Any
) -> None:
    cache = folder / "attacks"
    evaluation = evaluate(load_detector(detector), data, suite, progress, cache, **models)
    Run.named(detector).write_evaluation(evaluation, suite, data)
    shutil.rmtree(cache)
