import os
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from support import ROOT, workspace

from les_core import load_detector
from les_core.base.errors import DownloadError
from les_core.classroom.tokens import new_token
from les_core.data.decode import from_pixels
from les_core.data.sources import read_split
from les_core.detectors.les.presets import MIXED

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

sys.modules.setdefault("triton", None)  # As the command does, which some tests run in process.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

REAL_DATA = Path(os.environ.get("LES_DATA_DIR", ROOT.parent / "shared" / "datasets")).absolute()


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="A skipped test fails.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"It may not skip. {report.longrepr[-1]}"
    return report


def pytest_collection_modifyitems(items):
    """The long browser tests go first, so that the workers end together."""
    items.sort(key=lambda item: "browser" not in item.path.parts)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test starts as a new user, with no data downloaded."""
    monkeypatch.setenv("LES_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("LES_DATA_DIR", raising=False)
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def owner_cookie(request, monkeypatch):
    """AppTest sends no cookies. Its pages are the owner's."""
    if request.path.parent == ROOT / "tests" / "ui":
        from les_ui.session import internals, visitor

        token = cache(lambda: visitor.classroom().admit_owner(new_token()).token)
        monkeypatch.setattr(visitor, "_held_token", token)
        monkeypatch.setattr(internals, "is_connected", lambda session: True)


@pytest.fixture
def real_data(monkeypatch):
    if not (REAL_DATA / "cifar10").is_dir():
        pytest.skip("needs the real data sets: set LES_DATA_DIR")
    monkeypatch.setenv("LES_DATA_DIR", str(REAL_DATA))
    return REAL_DATA


@pytest.fixture(scope="session")
def resnet18():
    from les_core import load_classifier

    try:
        return load_classifier("resnet18")
    except DownloadError:
        pytest.skip("needs ResNet-18, which could not be downloaded")


@pytest.fixture(scope="session")
def tiles():
    return read_split(workspace(), "photo-tiles", "test", 32, 200).images


@pytest.fixture(scope="session")
def detector():
    return load_detector("cifar10")


@pytest.fixture(scope="session")
def short_recipe():
    return MIXED.with_stages(steps=(40, 30, 30)).changed(images=96, epsilons=(8,))


@pytest.fixture
def tile_folder(tmp_path, tiles):
    folder = tmp_path / "my tiles é"
    folder.mkdir()
    for number, pixels in enumerate(np.unique(tiles, axis=0)[:80]):
        from_pixels(pixels).save(folder / f"{number:02}.png")
    return folder


@pytest.fixture
def les(monkeypatch, capsys):
    """Runs the command in this process, and gives (status, output, messages)."""
    from les_core.cli.main import main

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["les", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run
