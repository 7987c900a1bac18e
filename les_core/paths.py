"""Where bundled files and the user's own files live."""

import os
from pathlib import Path

from platformdirs import user_data_path

_PARENT = Path(__file__).resolve().parent.parent
# A wheel keeps the app and its assets in les_lab/, so that they do not litter site-packages.
ROOT = _PARENT / "les_lab" if (_PARENT / "les_lab").is_dir() else _PARENT
ASSETS = ROOT / "assets"
CHECKPOINTS = ROOT / "checkpoints"


def home() -> Path:
    """The user's data folder: runs, detectors and classifiers."""
    chosen = os.environ.get("LES_HOME")
    return Path(chosen).expanduser().absolute() if chosen else user_data_path("les-lab", False)


def data_dir() -> Path:
    chosen = os.environ.get("LES_DATA_DIR")
    return Path(chosen).expanduser().absolute() if chosen else home() / "datasets"


def shelf(kind: str) -> dict[str, Path]:
    """Bundled files of a kind ("detectors" or "classifiers") by name, then the user's."""
    found: dict[str, Path] = {}
    for root in (CHECKPOINTS, home()):
        for path in sorted((root / kind).glob("*.safetensors"), key=lambda path: path.stem):
            found.setdefault(path.stem, path)
    return found
