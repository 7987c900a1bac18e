"""What a worker does to download a data set."""

from pathlib import Path

from les_core.data.public import PUBLIC_SETS
from les_core.progress import Progress


def work(folder: Path, progress: Progress, name: str) -> None:
    PUBLIC_SETS[name].download(progress)
