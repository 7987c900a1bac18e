"""What a worker does to download a data set."""

from pathlib import Path

from les_core.base.progress import Progress
from les_core.base.workspace import Workspace
from les_core.data.public import PUBLIC_SETS


def work(workspace: Workspace, folder: Path, progress: Progress, name: str) -> None:
    PUBLIC_SETS[name].download(workspace, progress)
