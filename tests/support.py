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


def app_test(name="start", **link):
    """A page without the server, not yet run."""
    from streamlit.testing.v1 import AppTest

    script = "from les_ui.widgets.shell import show_page; show_page()"
    page = AppTest.from_string(script, default_timeout=120).switch_page(f"{ROOT}/pages/{name}.py")
    page.query_params.update(link)
    return page
