"""What a worker does to evaluate a user's detector."""

import shutil
from pathlib import Path
from typing import Any

from les_core.base.cache import trim_cache
from les_core.base.progress import Progress
from les_core.base.workspace import Workspace
from les_core.data.sources import DATA_NAMES, native_size
from les_core.detectors.detector import Detector
from les_core.detectors.library import load_detector
from les_core.evaluation.results import Suite
from les_core.evaluation.suites import COMPARISON_IMAGES, CONDITIONS
from les_core.jobs.runs import Run
from les_core.workflows.evaluation import evaluate_on_data

TEST_IMAGES = 300  # of 32 pixels; fewer of a larger size
MIN_TEST_IMAGES = 30


def attack_cache(workspace: Workspace, data: str, job_folder: Path) -> Path:
    """Attacks on built-in data serve everyone. Those on a folder stay with their job."""
    return workspace.shared_cache if data in DATA_NAMES else job_folder / "attacks"


def image_count(size: int, suite: Suite) -> int:
    pixels = (COMPARISON_IMAGES if suite == "comparison" else TEST_IMAGES) * 32 * 32
    return max(MIN_TEST_IMAGES, pixels // size**2)


def work(
    workspace: Workspace,
    folder: Path,
    progress: Progress,
    detector: str | Detector,
    data: str,
    suite: Suite,
    **models: Any,
) -> None:
    """A detector that is given whole is saved with its evaluation."""
    loaded = load_detector(detector, workspace) if isinstance(detector, str) else detector
    size = native_size(data) if loaded.suits_any_size and data in DATA_NAMES else loaded.size
    models["cache"], run = attack_cache(workspace, data, folder), Run(workspace, loaded.name)
    evaluation = evaluate_on_data(
        workspace, loaded, data, image_count(size, suite), CONDITIONS[suite], progress, **models
    )
    if loaded is detector:
        loaded.save(run.detector_path)
    run.write_evaluation(evaluation, suite, data)
    shutil.rmtree(folder / "attacks", ignore_errors=True)
    trim_cache(workspace.shared_cache)
