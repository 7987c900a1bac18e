import io
import time
from pathlib import Path

from les_core.base.workspace import Workspace
from les_core.detectors.library import find_detector
from les_core.evaluation.results import Evaluation, evaluation_path

ROOT = Path(__file__).parents[1]


def encoded(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


def workspace():
    return Workspace.from_environment()


def stored_evaluation(name, suite="standard"):
    return Evaluation.read(evaluation_path(find_detector(workspace(), name), suite))
