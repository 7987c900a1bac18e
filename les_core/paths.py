"""Where bundled files and the user's own files live."""

import itertools
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from platformdirs import user_data_path

_PARENT = Path(__file__).resolve().parent.parent
# A wheel keeps the app and its assets in les_lab/, so that they do not litter site-packages.
ROOT = _PARENT / "les_lab" if (_PARENT / "les_lab").is_dir() else _PARENT
ASSETS = ROOT / "assets"
CHECKPOINTS = ROOT / "checkpoints"

# In a class, the server sets this to find the folder of the visitor whose page is being drawn.
visitor_home: Callable[[], Path] | None = None


def typed_path(text: str | Path) -> Path:
    """Path.expanduser would raise on a slip such as ~Pictures."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def owner_home() -> Path:
    chosen = os.environ.get("LES_HOME")
    return typed_path(chosen).absolute() if chosen else user_data_path("les-lab", False)


def home() -> Path:
    """The user's data folder: runs, detectors and classifiers."""
    return visitor_home() if visitor_home else owner_home()


def published() -> Path:
    """What a teacher has handed to the class."""
    return owner_home() / "classroom" / "published"


def data_dir() -> Path:
    chosen = os.environ.get("LES_DATA_DIR")
    return typed_path(chosen).absolute() if chosen else owner_home() / "datasets"


def shelf(kind: str) -> dict[str, Path]:
    """Files of a kind ("detectors" or "classifiers") by name: bundled, own, then published."""
    found: dict[str, Path] = {}
    for root in (CHECKPOINTS, home(), published()):
        for path in sorted((root / kind).glob("*.safetensors"), key=lambda path: path.stem):
            found.setdefault(path.stem, path)
    return found


def numbered(name: str, separator: str = "-") -> Iterator[str]:
    """name, name-2, name-3 and so on, to find one that is free."""
    yield name
    yield from (f"{name}{separator}{number}" for number in itertools.count(2))


def free_file(folder: Path, source: str, ending: str) -> Path:
    """A new file named after an input, such as cat.jpg or set.npy[3]."""
    name, index = re.fullmatch(r"(.*?)(?:\[(\d+)\])?", Path(source).name, re.DOTALL).groups()  # type: ignore[union-attr]
    # Cut in bytes, to leave room for the rest within a file system's 255.
    stem = os.fsencode(Path(name).stem)[:200].decode(errors="ignore")
    names = numbered(f"{stem}-{index}" if index else stem)
    return next(path for name in names if not os.path.lexists(path := folder / f"{name}{ending}"))
