import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from support import ROOT

from les_core import load_detector, preset
from les_core.data.decode import from_pixels
from les_core.data.sources import read_part
from les_core.errors import DownloadError

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

REAL_DATA = Path(os.environ.get("LES_DATA_DIR", ROOT.parent / "shared" / "datasets")).absolute()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test starts as a new user, with no data downloaded."""
    monkeypatch.setenv("LES_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("LES_DATA_DIR", raising=False)
    return tmp_path / "home"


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
    return read_part("photo-tiles", "test", 32, 200).images


@pytest.fixture(scope="session")
def detector():
    return load_detector("cifar10")


@pytest.fixture(scope="session")
def short_recipe():
    return preset("fast").with_stages(steps=(40, 30, 30)).changed(images=96, epsilons=(8,))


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
