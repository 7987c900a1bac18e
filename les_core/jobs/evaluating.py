"""What a worker does to evaluate a user's detector."""

import shutil
from pathlib import Path
from typing import Any

from les_core.detector.detector import Detector
from les_core.detector.library import load_detector
from les_core.evaluation.evaluate import Bench
from les_core.evaluation.results import Suite, evaluation_path
from les_core.evaluation.suites import CONDITIONS
from les_core.progress import Progress

TEST_PIXELS = 300 * 32 * 32
MIN_TEST_IMAGES = 30


def evaluate_and_store(
    detector: Detector, data: str, suite: Suite, progress: Progress, cache: Path, **models: Any
) -> None:
    images = max(MIN_TEST_IMAGES, TEST_PIXELS // detector.size**2)
    bench = Bench.load(data, detector.size, images, cache=cache, progress=progress, **models)
    bench.evaluate(detector, CONDITIONS[suite], progress).save(
        evaluation_path(detector.name, suite)
    )


def work(
    folder: Path, progress: Progress, detector: str, data: str, suite: Suite, **models: Any
) -> None:
    evaluate_and_store(load_detector(detector), data, suite, progress, folder / "attacks", **models)
    shutil.rmtree(folder / "attacks")
